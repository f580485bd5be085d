#include "Calls.h"

#include "Sandbox.h"

namespace kalua::backend::test {

std::vector<Value> Calls::values(std::span<const Type> types, int depth) {
    std::vector<Value> made;
    for (const Type type : types)
        made.push_back(code_.make(type, depth));
    return made;
}

std::vector<Value> Calls::argumentsFor(std::span<const Type> parameters) {
    std::vector<Value> arguments = values(parameters, 0);
    arguments[0] = code_.memoryBase();
    return arguments;
}

void Calls::callHelper() {
    using enum Type;
    const VariableId result = code_.pool[1];
    const std::array argument = {code_.make(I64, 1)};
    switch (random_.below(function_.isManaged() ? 7 : 5)) {
    case 0: return code_.set(result, builder_.callC(I64, builder_.address(observe), argument, 0));
    case 1:
        return code_.set(result,
                         builder_.callC(I64, builder_.address(scribble), argument, aliasSet(0)));
    case 2:
        return code_.set(result,
                         builder_.callPure(I64, builder_.address(mixPure),
                                           std::array{code_.get(result), code_.make(F64, 0)}));
    case 3: return recurse();
    case 4: {
        if (function_.isManaged())
            return builder_.coldCall(kPollHelper, code_.site(0));
        constexpr std::array kTypes = {I32, F64, I64, F32, I64, F64, I32, F32, I64, F64,
                                       I64, F64, I32, F32, I64, F64, I64, F32, I32, F64};
        const Value sum =
            builder_.callC(F64, builder_.address(manyArguments), values(kTypes, 0), 0);
        return code_.set(result, builder_.bitcast(I64, sum));
    }
    case 5: return builder_.coldCall(kScribbleHelper, code_.site(aliasSet(0)));
    default:
        code_.set(result, builder_.callRuntime(I64, builder_.address(collect),
                                               std::array{builder_.context(), argument[0]},
                                               code_.site(aliasSet(0))));
    }
}

/// The function itself, a choice between it and one of its signature, or either from memory.
Value Calls::targetFor(uint32_t callee) {
    const Declaration& wanted = (*function_.module)[callee];
    Value target = builder_.symbol(callee);
    for (const uint32_t other : callees_) {
        const Declaration& twin = (*function_.module)[other];
        if (twin.convention == wanted.convention && twin.parameters == wanted.parameters &&
            twin.results == wanted.results && random_.oneIn(4))
            target = builder_.select(code_.condition(0), builder_.symbol(other), target);
    }
    if (!random_.oneIn(4))
        return target;
    Memory word{code_.memoryBase(), kHiddenWord, kRegionCount};
    word.isVolatile = random_.oneIn(2);
    builder_.store(word, target);
    word.isVolatile = false;
    word.mayTrap = code_.traps && random_.oneIn(2);
    return builder_.load(Type::I64, word);
}

/// Each result goes to a variable or to memory, or is not used.
void Calls::call(Convention convention, Value target, std::span<const Value> arguments,
                 std::span<const Type> results) {
    const Type first = results.empty() ? Type::Void : results[0];
    std::vector<Value> given;
    if (convention == Convention::Managed) {
        given = {builder_.callManaged(target, arguments[0], arguments[1], kCalleeOffset,
                                      code_.site(kAllAliases))};
    } else {
        given = {convention == Convention::C ? builder_.callC(first, target, arguments)
                                             : builder_.callInternal(first, target, arguments)};
    }
    while (given.size() < results.size())
        given.push_back(builder_.result(results[given.size()]));
    for (size_t index = 0; index < results.size(); ++index) {
        const VariableId variable = code_.anyVariable();
        if (code_.variables.typeOf(variable) == results[index]) {
            code_.set(variable, given[index]);
        } else if (random_.oneIn(2)) {
            builder_.store(code_.place(results[index], true), given[index]);
        } else if (!random_.oneIn(3)) {
            const bool isNarrow = byteSize(results[index]) == 4;
            const VariableId sum = code_.pool[isNarrow ? 0 : 1];
            const Value bits = builder_.bitcast(isNarrow ? Type::I32 : Type::I64, given[index]);
            code_.set(sum, builder_.binary(Op::Sub, bits, code_.get(sum)));
        }
    }
}

void Calls::callWithinModule() {
    if (callees_.empty() || callsLeft_ == 0)
        return;
    --callsLeft_;
    const uint32_t symbol = callees_[random_.oneIn(2) ? 0 : random_.below(callees_.size())];
    const Declaration& callee = (*function_.module)[symbol];
    const std::vector<Value> arguments = argumentsFor(callee.parameters);
    call(callee.convention, targetFor(symbol), arguments, callee.results);
}

void Calls::recurse() {
    const BlockId deeper = builder_.newBlock();
    const BlockId after = builder_.newBlock();
    builder_.branch(
        builder_.compare(Condition::TestNonZero, builder_.parameter(1), builder_.i64(1)), deeper,
        after);
    builder_.setBlock(deeper);
    std::vector<Value> arguments = argumentsFor(function_.parameters);
    arguments[1] = builder_.binary(Op::And, arguments[1], builder_.i64(-2));
    const Value target = function_.module != nullptr && random_.oneIn(2)
                             ? builder_.symbol(function_.symbol)
                             : builder_.self();
    if (canBeReplaced() && random_.oneIn(3)) {
        builder_.tailCall(target, arguments);
    } else {
        call(function_.convention, target, arguments, function_.results());
        builder_.jump(after);
    }
    builder_.setBlock(after);
}

void Calls::leave() {
    const std::vector<Type> results = function_.results();
    for (const uint32_t symbol : callees_) {
        const Declaration& callee = (*function_.module)[symbol];
        if (canBeReplaced() && callee.convention == Convention::Internal &&
            callee.results == results && !random_.oneIn(3)) {
            const std::vector<Value> arguments = argumentsFor(callee.parameters);
            return builder_.tailCall(targetFor(symbol), arguments);
        }
    }
    // Or much of a module would never run.
    if (!canBeReplaced() || random_.oneIn(2))
        callWithinModule();
    builder_.retAll(values(results, results.size() > 1 ? 0 : 1));
}

} // namespace kalua::backend::test
