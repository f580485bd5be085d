#include "reference/Interpreter.h"

#include "ir/Semantics.h"
#include "reference/NativeCall.h"
#include "support/Text.h"

#include <cstring>

namespace kalua::backend {
namespace {

constexpr uint32_t kDeepestRecursion = 1000;

/// Unwinds the interpreted frames of managed functions.
struct Exit {
    uint64_t result;
};

template <class T>
T* pointerTo(uint64_t bits) {
    return reinterpret_cast<T*>(bits);
}

uint64_t bitsOf(const void* pointer) {
    return reinterpret_cast<uintptr_t>(pointer);
}

using Words = std::vector<uint64_t>;

/// A call that is yet to be made.
struct Call {
    const Function* function;
    Words arguments;
    uint64_t frame;
    uint64_t context;
    uint64_t global;
};

Words perform(Call call, const Environment& environment, uint32_t depth);

/// One call of a function.
class Invocation {
public:
    Invocation(const Call& call, const Environment& environment, uint32_t depth)
        : function_(*call.function), environment_(environment), call_(call), depth_(depth),
          values_(function_.instructions.size()) {
        if (depth == kDeepestRecursion) {
            throw InterpreterError("the interpreter allows " + toChars(kDeepestRecursion) +
                                   " nested calls");
        }
        if (!function_.isManaged()) {
            ownFrame_.resize(function_.reservedBytes);
            call_.frame = bitsOf(ownFrame_.data());
        }
        if (function_.pinsParameters) {
            call_.context = call.arguments[0];
            call_.global = function_.pinnedRegisters == 2 ? call.arguments[1] : call.global;
        }
    }

    /// Gives the results, unless it ends in a tail call.
    Words run(std::optional<Call>& tailCall) {
        for (BlockId block = Function::kEntry; !results_;) {
            for (const Value value : function_[block].instructions)
                if (!results_ && function_[value].op != Op::Phi)
                    values_[value] = execute(value);
            if (!results_)
                block = takeEdge(block);
        }
        tailCall = std::move(tailCall_);
        const std::vector<Type> types = function_.results();
        results_->resize(types.size());
        for (size_t index = 0; index < types.size(); ++index)
            (*results_)[index] &= bitMask(types[index]);
        return std::move(*results_);
    }

private:
    uint64_t outgoing() const { return call_.frame + function_.reservedBytes; }

    Bits read(Value value) const {
        switch (function_[value].op) {
        case Op::Constant:
        case Op::Address: return constantBits(function_[value]);
        case Op::Self: return {bitsOf(&function_)};
        case Op::Symbol: return {bitsOf(&definitionOf(value))};
        case Op::Stack: return {bitsOf(this)};
        case Op::Frame: return {call_.frame};
        case Op::Outgoing: return {outgoing()};
        case Op::Context: return {call_.context};
        case Op::Global: return {call_.global};
        default: return values_[value];
        }
    }
    const Function& definitionOf(Value symbol) const {
        const auto number = static_cast<size_t>(function_[symbol].immediate);
        if (number == function_.symbol)
            return function_;
        if (number >= environment_.module.size() || environment_.module[number] == nullptr)
            fail(symbol, "is not defined");
        return *environment_.module[number];
    }
    Words words(std::span<const Value> values) const {
        Words bits(values.size());
        std::ranges::transform(values, bits.begin(), [&](Value value) { return read(value).low; });
        return bits;
    }
    uint64_t word(const Instruction& instruction, uint32_t index) const {
        return index < instruction.operands.size() ? read(instruction.operands[index]).low : 0;
    }

    BlockId takeEdge(BlockId from) {
        const Instruction& terminator = function_[function_.terminator(from)];
        const uint32_t arm =
            terminator.op == Op::Jump ? 0 : function_.successorFor(terminator, word(terminator, 0));
        const BlockId to = function_[from].successors[arm];
        const uint32_t edge = function_.predecessorIndex(from, arm);
        // The phis of a block all change at once.
        const std::span<const Value> phis = function_.phis(to);
        incoming_.clear();
        for (const Value phi : phis)
            incoming_.push_back(read(function_[phi].operands[edge]));
        for (size_t index = 0; index < phis.size(); ++index)
            values_[phis[index]] = incoming_[index];
        return to;
    }

    [[noreturn]] void fail(Value value, const char* reason) const {
        throw InterpreterError('`' + print(function_, value) + "`: " + reason);
    }

    [[noreturn]] void trap(Value value, const char* reason) const {
        throw Trapped('`' + print(function_, value) + "`: " + reason, function_, function_[value]);
    }

    Bits execute(Value value) {
        const Instruction& instruction = function_[value];
        const auto immediate = static_cast<uint64_t>(instruction.immediate);
        switch (instruction.op) {
        case Op::Nop:
        case Op::EndWideVectors:
        case Op::Jump:
        case Op::Branch:
        case Op::Switch: return {};
        case Op::Parameter:
            return {immediate < call_.arguments.size()
                        ? call_.arguments[immediate] & bitMask(instruction.type)
                        : 0};
        case Op::FrameSlot: return {*pointerTo<uint64_t>(call_.frame + immediate)};
        case Op::Result: return nextResult(value);
        case Op::Load: return readMemory(addressOf(value, 0), instruction.access, instruction.type);
        case Op::Store:
            writeMemory(addressOf(value, 1), instruction.access,
                        function_[instruction.operands[0]].type, read(instruction.operands[0]));
            return {};
        case Op::CheckedAdd:
        case Op::CheckedSub:
        case Op::CheckedMul: {
            const std::optional<uint64_t> result = evaluateChecked(
                instruction.op, instruction.type, word(instruction, 0), word(instruction, 1));
            return result ? Bits{*result} : leave(value);
        }
        case Op::Guard: return word(instruction, 0) != 0 ? Bits{} : leave(value);
        case Op::CallC:
        case Op::Call: return call(value);
        case Op::CopyMemory:
            std::memmove(pointerTo<void>(word(instruction, 0)),
                         pointerTo<void>(word(instruction, 1)), word(instruction, 2));
            return {};
        case Op::FillMemory:
            std::memset(pointerTo<void>(word(instruction, 0)),
                        static_cast<uint8_t>(word(instruction, 1)), word(instruction, 2));
            return {};
        case Op::ColdCall:
            observe(instruction);
            (*pointerTo<void (*)(void*)>(call_.global + immediate))(environment_.context);
            return {};
        case Op::CallManaged: return {callManaged(value, outgoing() + immediate)};
        case Op::TailJump: results_ = Words{callManaged(value, call_.frame)}; return {};
        case Op::TailCall:
            tailCall_ = prepare(value);
            results_.emplace();
            return {};
        case Op::CallRoutine:
        case Op::HandOver: fail(value, "the interpreter runs no routine");
        case Op::Return: results_ = words(instruction.operands); return {};
        case Op::Unreachable: trap(value, "was reached");
        default: {
            std::array<Bits, 3> inputs;
            std::ranges::transform(instruction.operands, inputs.begin(),
                                   [&](Value operand) { return read(operand); });
            return evaluate(instruction, function_[instruction.operands[0]].type, inputs);
        }
        }
    }

    void* addressOf(Value value, uint32_t baseAt) const {
        const Instruction& access = function_[value];
        const uint64_t address = word(access, baseAt) + (word(access, baseAt + 1) << access.scale) +
                                 static_cast<uint64_t>(access.immediate);
        const std::span<const uint8_t> forbidden = environment_.protectedMemory;
        const Type type = access.op == Op::Store ? function_[access.operands[0]].type : access.type;
        if (access.mayTrap && address + byteSize(access.access, type) > bitsOf(forbidden.data()) &&
            address < bitsOf(forbidden.data()) + forbidden.size())
            trap(value, "faulted");
        return pointerTo<void>(address);
    }

    uint64_t report(ExitHandler handler, const Instruction& instruction) const {
        std::vector<uint64_t> words;
        function_.forEachStateValue(instruction.state, [&](Value value) {
            words.push_back(read(value).low);
            if (function_[value].type == Type::V128)
                words.push_back(read(value).high);
        });
        return handler(environment_.exitData, instruction.safepoint, words.data(),
                       static_cast<uint32_t>(words.size()));
    }

    void observe(const Instruction& instruction) const {
        if (instruction.isSafepoint() && environment_.safepointObserver != nullptr)
            report(environment_.safepointObserver, instruction);
    }

    Bits leave(Value value) {
        if (function_[value].mayTrap)
            trap(value, "trapped");
        if (environment_.exitHandler == nullptr)
            fail(value, "failed, and there is no exit handler");
        results_ = Words{report(environment_.exitHandler, function_[value])};
        if (function_.convention == Convention::Managed)
            throw Exit{results_->front()};
        return {};
    }

    /// Null if the target is native code.
    const Function* calleeOf(const Instruction& call) const {
        const auto* callee = pointerTo<const Function>(word(call, 0));
        const bool isKnown = callee == &function_ || function_[call.operands[0]].op == Op::Symbol ||
                             (callee != nullptr && std::ranges::find(environment_.module, callee) !=
                                                       environment_.module.end());
        return isKnown ? callee : nullptr;
    }

    Call prepare(Value value) const {
        const Instruction& call = function_[value];
        const Function* callee = calleeOf(call);
        if (callee == nullptr)
            fail(value, "the interpreter can enter no internal function outside its module");
        if (callee->parameters.size() != call.operands.size() - 1)
            fail(value, "the arguments are not the callee's parameters");
        return {callee, words(std::span(call.operands).subspan(1)), 0, call_.context, call_.global};
    }

    Bits call(Value value) {
        const Instruction& call = function_[value];
        observe(call);
        if (call.op == Op::Call || calleeOf(call) != nullptr) {
            pendingResults_ = perform(prepare(value), environment_, depth_ + 1);
            std::ranges::reverse(pendingResults_);
            return call.type != Type::Void ? nextResult(value) : Bits{};
        }
        const std::span<const Value> arguments = std::span(call.operands).subspan(1);
        std::vector<Type> types;
        for (const Value argument : arguments)
            types.push_back(function_[argument].type);
        return {callNative(word(call, 0), types, words(arguments), call.type)};
    }

    Bits nextResult(Value value) {
        if (pendingResults_.empty())
            fail(value, "the callee gave no such result");
        const uint64_t bits = pendingResults_.back();
        pendingResults_.pop_back();
        return {bits};
    }

    uint64_t callManaged(Value value, uint64_t calleeFrame) const {
        const Instruction& call = function_[value];
        if (word(call, 0) != bitsOf(&function_))
            fail(value, "the interpreter can enter no managed function but this one");
        return perform({&function_,
                        {word(call, 1), word(call, 2)},
                        calleeFrame,
                        call_.context,
                        call_.global},
                       environment_, depth_ + 1)
            .front();
    }

    const Function& function_;
    const Environment& environment_;
    Call call_;
    uint32_t depth_;
    std::vector<uint8_t> ownFrame_;
    std::vector<Bits> values_;
    std::vector<Bits> incoming_;
    /// Of the latest call, last first.
    Words pendingResults_;
    std::optional<Words> results_;
    std::optional<Call> tailCall_;
};

Words perform(Call call, const Environment& environment, uint32_t depth) {
    Words results;
    for (std::optional<Call> next = std::move(call); next;)
        results = Invocation(*next, environment, depth).run(next);
    return results;
}

} // namespace

std::vector<uint64_t> interpretAll(const Function& function, std::span<const uint64_t> arguments,
                                   const Environment& environment) {
    try {
        return perform({&function,
                        {arguments.begin(), arguments.end()},
                        bitsOf(environment.frame),
                        bitsOf(environment.context),
                        bitsOf(environment.global)},
                       environment, 0);
    } catch (const Exit& exit) {
        return {exit.result};
    }
}

uint64_t interpret(const Function& function, std::span<const uint64_t> arguments,
                   const Environment& environment) {
    const std::vector<uint64_t> results = interpretAll(function, arguments, environment);
    return results.empty() ? 0 : results[0];
}

} // namespace kalua::backend
