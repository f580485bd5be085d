// Random statements and control flow: branches, counted loops, affine nests, chains of checks with
// cold fallbacks, and tangles of jumps, which are often irreducible and end when their fuel does.
#include "Generator.h"

#include "Expressions.h"
#include "Nests.h"
#include "Sandbox.h"

namespace kalua::backend::test {
namespace {

constexpr int kExpressionDepth = 2;
constexpr int32_t kCalleeOffset = 16;

class Generator : Expressions {
public:
    Generator(Function& function, uint64_t seed)
        : Expressions(function, seed), function_(function),
          isManaged_(function.convention == Convention::Managed) {}

    /// Small enough to be inlined into itself.
    void runSmall() {
        for (const Value initial :
             {builder.unary(Op::Truncate, Type::I32, builder.parameter(1)), builder.parameter(1)})
            declare(initial);
        usesFrame = false;
        for (uint32_t count = 1 + random.below(2); count > 0; --count)
            recurse();
        builder.ret(function_.result == Type::Void ? Value() : make(function_.result, 0));
        variables.finish();
    }

    void run() {
        declareVariables();
        remaining_ = static_cast<int>(4 + random.below(14));
        while (remaining_ > 0)
            statement(3);
        for (size_t index = 0; index < pool.size(); ++index) {
            constexpr AliasClass kResults = kRegionCount - 1;
            const auto offset = static_cast<int32_t>(kResults * kRegionBytes + index * 8 % 240);
            if (!random.oneIn(5))
                keep({builder.parameter(0), offset, kResults}, get(pool[index]));
        }
        leave();
        variables.finish();
    }

private:
    Type anyType() {
        return random.pick({Type::I32, Type::I32, Type::I64, Type::I64, Type::Tagged, Type::Ref,
                            Type::F64, Type::F64, Type::F32, Type::V128});
    }
    VariableId anyVariable() { return pool[random.below(pool.size())]; }

    /// Adds to memory, so that results which overlap there are all seen.
    void keep(const Memory& memory, Value value) {
        const Type type = builder.typeOf(value);
        if (pool.size() < 30 && type != Type::V128) {
            builder.store(memory, value);
            return;
        }
        const Value lanes = type == Type::V128 ? value
                            : byteSize(type) == 4
                                ? builder.splat(Lanes::I32x4, builder.bitcast(Type::I32, value))
                                : builder.splat(Lanes::F64x2, builder.bitcast(Type::F64, value));
        builder.store(memory, builder.vectorBinary(Op::VectorAdd, Lanes::I32x4, lanes,
                                                   builder.load(Type::V128, memory)));
    }

    void declare(Value initial) {
        pool.push_back(variables.declare(builder.typeOf(initial)));
        set(pool.back(), initial);
    }

    void declareVariables() {
        function_.reservedBytes = kReservedBytes;
        for (int32_t offset = 0; offset < kReservedBytes; offset += 8)
            builder.store({builder.frame(), offset, kFrameClass}, builder.parameter(1));
        // The first two serve as indices.
        declare(builder.unary(Op::Truncate, Type::I32, builder.parameter(1)));
        for (uint32_t index = 1; index < function_.parameters.size(); ++index)
            declare(builder.parameter(index));
        if (isManaged_)
            declare(builder.frameSlot(Type::Tagged, kReservedBytes - 8));
        const bool isCrowded = random.oneIn(6);
        const Type favourite = anyType();
        for (uint32_t count = isCrowded ? 12 + random.below(36) : random.below(7); count > 0;
             --count) {
            const Type type = random.oneIn(2) ? favourite : anyType();
            const auto offset = static_cast<int32_t>(kImmutableRegion + count * 4);
            declare(type == Type::Ref || !isCrowded
                        ? make(type, 1)
                        : builder.load(type, {builder.parameter(0), offset, kImmutable}));
        }
    }

    void leave() {
        builder.ret(function_.result == Type::Void ? Value() : make(function_.result, 1));
    }

    StateId state() {
        std::vector<Value> values(random.below(5));
        std::ranges::generate(values, [&] { return get(anyVariable()); });
        const StateId parent = random.oneIn(4) ? state() : StateId();
        return builder.state(values, parent);
    }
    CallInfo site(AliasSet writes) { return {++lastId_, state(), writes}; }

    void statements(int depth) {
        for (uint32_t count = 1 + random.below(3); count > 0; --count)
            statement(depth);
    }

    void statement(int depth) {
        --remaining_;
        switch (random.below(depth > 0 && remaining_ > 0 ? 20 : 10)) {
        case 0:
        case 1: store(); break;
        case 2: call(); break;
        case 3: random.oneIn(2) ? guard() : shuffleVariables(); break;
        case 10:
        case 11: choice(depth - 1); break;
        case 12:
        case 13: loop(depth - 1); break;
        case 14: tangle(depth - 1); break;
        case 18:
        case 19: writeAffineNest(*this, [&] { return site(kAllAliases); }); break;
        case 15:
        case 16:
        case 17: chain(); break;
        default: assign();
        }
    }

    void assign() {
        const VariableId variable = anyVariable();
        const Type type = variables.typeOf(variable);
        set(variable, mayRepeat(expressions_, [&] { return make(type, kExpressionDepth + 1); }));
    }

    /// In a loop this makes the cycles that parallel moves must break.
    void shuffleVariables() {
        const VariableId first = anyVariable();
        for (const VariableId other : pool) {
            if (variables.typeOf(other) == variables.typeOf(first) && random.oneIn(2)) {
                const Value held = get(first);
                set(first, get(other));
                set(other, held);
            }
        }
    }

    void store() {
        const Type type = anyType();
        const Value value = make(type, kExpressionDepth);
        builder.store(place(type, true), value);
    }

    /// Rarely fails, since that ends the run.
    void guard() {
        if (random.oneIn(2)) {
            const Value rare =
                builder.compare(Condition::TestNonZero, get(pool[0]), builder.i32(7));
            const Value test = condition(1);
            builder.guard(random.oneIn(3) ? test : builder.binary(Op::Or, test, rare), ++lastId_,
                          state());
            return;
        }
        const Value a = builder.binary(Op::ShiftRightSigned, get(pool[0]),
                                       builder.i32(random.pick({0, 8, 20})));
        const Value b = make(Type::I32, 0);
        const Op op = random.pick({Op::CheckedAdd, Op::CheckedSub, Op::CheckedMul});
        set(pool[0], builder.checked(op, a, b, ++lastId_, state()));
    }

    std::vector<Value> arguments(std::span<const Type> types) {
        std::vector<Value> values;
        for (const Type type : types)
            values.push_back(make(type, 0));
        return values;
    }

    void call() {
        using enum Type;
        const std::array argument = {make(I64, 1)};
        switch (random.below(isManaged_ ? 7 : 5)) {
        case 0: set(pool[1], builder.callC(I64, builder.address(observe), argument, 0)); break;
        case 1:
            set(pool[1], builder.callC(I64, builder.address(scribble), argument, aliasSet(0)));
            break;
        case 2:
            set(pool[1], builder.callPure(I64, builder.address(mixPure),
                                          std::array{get(pool[1]), make(F64, 0)}));
            break;
        case 3: recurse(); break;
        case 4:
            if (!isManaged_) {
                constexpr std::array kTypes = {I32, F64, I64, F32, I64, F64, I32, F32, I64, F64,
                                               I64, F64, I32, F32, I64, F64, I64, F32, I32, F64};
                const Value result =
                    builder.callC(F64, builder.address(manyArguments), arguments(kTypes), 0);
                set(pool[1], builder.bitcast(I64, result));
                break;
            }
            builder.coldCall(kPollHelper, site(0));
            break;
        case 5: builder.coldCall(kScribbleHelper, site(aliasSet(0))); break;
        default:
            set(pool[1],
                builder.callRuntime(I64, builder.address(collect),
                                    std::array{builder.context(), argument[0]}, site(aliasSet(0))));
        }
    }

    /// Only a call whose second parameter is odd recurses, and it passes an even one.
    void recurse() {
        const BlockId deeper = builder.newBlock();
        const BlockId after = builder.newBlock();
        builder.branch(
            builder.compare(Condition::TestNonZero, builder.parameter(1), builder.i64(1)), deeper,
            after);
        builder.setBlock(deeper);
        std::vector<Value> values = arguments(function_.parameters);
        values[0] = builder.parameter(0);
        values[1] = builder.binary(Op::And, values[1], builder.i64(-2));
        const Value result = isManaged_ ? builder.callManaged(builder.self(), values[0], values[1],
                                                              kCalleeOffset, site(kAllAliases))
                                        : builder.callC(function_.result, builder.self(), values);
        if (function_.result != Type::Void)
            builder.store(place(function_.result, true), result);
        continueAt(after);
    }

    void continueAt(BlockId block) {
        if (!builder.isTerminated())
            builder.jump(block);
        builder.setBlock(block);
    }

    /// Now and then an arm returns, or leaves or restarts the loop around it.
    void arm(BlockId block, BlockId after, int depth) {
        builder.setBlock(block);
        if (!random.oneIn(6))
            statements(depth);
        if (random.oneIn(24)) {
            leave();
        } else {
            builder.jump(!escapes_.empty() && random.oneIn(6)
                             ? escapes_[random.below(escapes_.size())]
                             : after);
        }
    }

    /// Passes the outcome through a variable, as `a and b` does.
    Value threadedCondition() {
        const Type type = random.pick({Type::I32, Type::I32, Type::Tagged});
        const VariableId outcome = variables.declare(type);
        const std::array arms = {builder.newBlock(), builder.newBlock()};
        const BlockId after = builder.newBlock();
        builder.branch(condition(1), arms[0], arms[1]);
        for (const BlockId block : arms) {
            builder.setBlock(block);
            set(outcome, type == Type::I32 && random.oneIn(2)
                             ? condition(1)
                             : builder.constant(type, random.below(3)));
            builder.jump(after);
        }
        builder.setBlock(after);
        return type == Type::I32 && random.oneIn(2)
                   ? get(outcome)
                   : builder.compare(Condition::Above, get(outcome), builder.constant(type, 1));
    }

    void choice(int depth) {
        const Value test = random.oneIn(4) ? threadedCondition() : condition(1);
        const BlockId after = builder.newBlock();
        std::array<BlockId, 2> arms;
        for (BlockId& block : arms)
            block = random.oneIn(5) ? after : function_.addBlock(random.oneIn(6));
        builder.branch(test, arms[0], arms[1]);
        for (const BlockId block : arms)
            if (block != after)
                arm(block, after, depth);
        builder.setBlock(after);
    }

    /// Counts a variable down, and tells whether it is still positive.
    Value countDown(VariableId counter) {
        set(counter, builder.binary(Op::Sub, get(counter), builder.i32(1)));
        return builder.compare(Condition::Greater, get(counter), builder.i32(0));
    }

    /// The arithmetic of indexing a matrix, which is what strength reduction is for.
    void strideBy(VariableId counter, Value stride) {
        const Value product = builder.binary(Op::Mul, get(counter), stride);
        set(pool[0], random.oneIn(2) ? product : builder.binary(Op::Add, stride, product));
        const Value row = builder.binary(Op::And, builder.parameter(1), builder.i64(7));
        const Value column = builder.unary(Op::ZeroExtend, Type::I64, get(counter));
        builder.store({.base = builder.parameter(0),
                       .index = builder.binary(Op::Add, row, column),
                       .scale = static_cast<uint8_t>(random.below(4))},
                      get(pool[0]));
    }

    void loop(int depth) {
        const VariableId counter = variables.declare(Type::I32);
        set(counter, builder.i32(static_cast<int32_t>(1 + random.below(5))));
        const Value stride = get(pool[0]);
        const BlockId body = builder.newBlock();
        const BlockId test = builder.newBlock();
        const BlockId after = builder.newBlock();
        const BlockId first = random.oneIn(2) ? body : test;
        random.oneIn(3) ? builder.branch(condition(0), first, after) : builder.jump(first);
        builder.setBlock(body);
        escapes_.insert(escapes_.end(), {test, after});
        statements(depth);
        escapes_.resize(escapes_.size() - 2);
        random.oneIn(3) ? strideBy(counter, stride)
                        : set(pool[0], builder.binary(Op::Add, get(pool[0]), get(counter)));
        continueAt(test);
        builder.branch(countDown(counter), body, after);
        builder.setBlock(after);
    }

    void tangle(int depth) {
        const VariableId fuel = variables.declare(Type::I32);
        set(fuel, builder.i32(8));
        std::vector<BlockId> nodes(2 + random.below(3));
        std::ranges::generate(nodes, [&] { return function_.addBlock(random.oneIn(8)); });
        const BlockId after = builder.newBlock();
        const auto goAnywhere = [&] {
            const BlockId first = nodes[random.below(nodes.size())];
            const BlockId second = nodes[random.below(nodes.size())];
            builder.branch(condition(1), first, second);
        };
        goAnywhere();
        for (const BlockId node : nodes) {
            builder.setBlock(node);
            statement(depth);
            const BlockId onward = builder.newBlock();
            builder.branch(countDown(fuel), onward, after);
            builder.setBlock(onward);
            goAnywhere();
        }
        builder.setBlock(after);
    }

    /// Fast paths with cold fallbacks, which is what block linearization is for.
    void chain() {
        for (uint32_t count = 2 + random.below(3); count > 0; --count) {
            const VariableId result = anyVariable();
            const Type type = variables.typeOf(result);
            const BlockId slow = builder.newColdBlock();
            const BlockId after = builder.newBlock();
            set(result, mayRepeat(fastPaths_, [&] {
                    for (uint32_t checks = 1 + random.below(2); checks > 0; --checks) {
                        const BlockId next = builder.newBlock();
                        const Value test = condition(0);
                        random.oneIn(2) ? builder.branch(test, next, slow)
                                        : builder.branch(test, slow, next);
                        builder.setBlock(next);
                    }
                    return make(type, 1);
                }));
            if (random.oneIn(3))
                random.oneIn(2) ? statement(0) : choice(0);
            builder.jump(after);

            builder.setBlock(slow);
            if (isManaged_)
                builder.coldCall(kScribbleHelper, site(kAllAliases));
            else
                builder.callC(Type::I64, builder.address(scribble), std::array{get(pool[1])});
            set(result, make(type, 0));
            continueAt(after);
        }
    }

    Function& function_;
    bool isManaged_;
    int remaining_ = 0;
    uint32_t lastId_ = 0;
    std::vector<BlockId> escapes_;
    std::vector<uint64_t> expressions_;
    std::vector<uint64_t> fastPaths_;
};

} // namespace

std::unique_ptr<Function> generateFunction(uint64_t seed) {
    Random random{seed};
    const bool isManaged = random.oneIn(2);
    const auto scalar = [&] { return random.pick({Type::I32, Type::I64, Type::F32, Type::F64}); };
    std::vector<Type> parameters = {Type::I64, Type::I64};
    Type result = Type::Tagged;
    if (!isManaged) {
        parameters.resize(2 + random.below(random.oneIn(6) ? 24 : 4));
        std::generate(parameters.begin() + 2, parameters.end(), scalar);
        result = random.oneIn(10) ? Type::Void : scalar();
    }
    auto function = std::make_unique<Function>(
        "random", isManaged ? Convention::Managed : Convention::C, parameters, result);
    if (isManaged) {
        function->outgoingBytes = kCalleeOffset;
        function->stackCheck = random.oneIn(2) ? std::optional(0U) : std::nullopt;
    }
    Generator generator(*function, random.next());
    !isManaged&& random.oneIn(25) ? generator.runSmall() : generator.run();
    return function;
}

} // namespace kalua::backend::test
