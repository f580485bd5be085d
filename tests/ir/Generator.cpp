// Random statements and control flow: branches, switches, counted loops, affine nests, chains of
// checks with cold fallbacks, and tangles of jumps, which are often irreducible and end when their
// fuel does.
#include "Generator.h"

#include "Calls.h"
#include "Checks.h"
#include "Nests.h"
#include "Sandbox.h"
#include "api/Switches.h"

namespace kalua::backend::test {
namespace {

constexpr int kExpressionDepth = 2;

class Generator : Expressions {
public:
    Generator(Function& function, std::span<const uint32_t> callees, uint64_t seed)
        : Expressions(function, seed), function_(function), calls_(*this, callees),
          isManaged_(function.isManaged()) {}

    void run() {
        traps = !isManaged_ && random.oneIn(2);
        usesFrame = false;
        // The first two serve as indices.
        declare(builder.unary(Op::Truncate, Type::I32, builder.parameter(1)));
        for (uint32_t index = 1; index < function_.parameters.size(); ++index)
            declare(builder.parameter(index));
        if (!isManaged_ && random.oneIn(4))
            returnEarly();
        !isManaged_&& random.oneIn(isInModule() ? 6 : 25) ? writeSmall() : writeFull();
        calls_.leave();
        variables.finish();
    }

private:
    bool isInModule() const { return function_.module != nullptr; }

    /// A path that needs no frame.
    void returnEarly() {
        const BlockId early = builder.newBlock();
        const BlockId rest = builder.newBlock();
        builder.branch(random.oneIn(2) ? rareCondition() : condition(0), early, rest);
        builder.setBlock(early);
        calls_.leave();
        builder.setBlock(rest);
    }

    /// Small enough to be inlined into itself, or does nothing but pass on its parameters.
    void writeSmall() {
        if (random.oneIn(3))
            random.oneIn(2) ? statement(0) : multiway(0);
        for (uint32_t count = random.below(3); count > 0; --count)
            calls_.recurse();
    }

    void writeFull() {
        declareVariables();
        remaining_ = static_cast<int>(isInModule() ? 1 + random.below(8) : 4 + random.below(14));
        while (remaining_ > 0)
            statement(3);
        for (size_t index = 0; index < pool.size(); ++index) {
            constexpr AliasClass kResults = kRegionCount - 1;
            const auto offset = static_cast<int32_t>(kResults * kRegionBytes + index * 8 % 240);
            if (!random.oneIn(5))
                keep({builder.parameter(0), offset, kResults}, get(pool[index]));
        }
    }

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
        usesFrame = isManaged_ || !random.oneIn(3);
        function_.reservedBytes = usesFrame ? kReservedBytes : 0;
        for (int32_t offset = 0; usesFrame && offset < kReservedBytes; offset += 8)
            builder.store({builder.frame(), offset, kFrameClass}, builder.parameter(1));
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

    void statements(int depth) {
        for (uint32_t count = 1 + random.below(3); count > 0; --count)
            statement(depth);
    }

    void statement(int depth) {
        --remaining_;
        if (isInModule() && random.oneIn(4))
            return calls_.callWithinModule();
        switch (random.below(depth > 0 && remaining_ > 0 ? 22 : 10)) {
        case 0:
        case 1: store(); break;
        case 2: calls_.callHelper(); break;
        case 3: random.oneIn(2) ? writeCheck(*this) : shuffleVariables(); break;
        case 4: random.oneIn(2) ? update() : copyOrFill(); break;
        case 5: random.oneIn(2) ? writeCheckedDivision(*this) : assign(); break;
        case 20: random.oneIn(3) ? chainOfTests() : multiway(depth - 1); break;
        case 21: multiway(depth - 1); break;
        case 10:
        case 11: choice(depth - 1); break;
        case 12:
        case 13: loop(depth - 1); break;
        case 14: tangle(depth - 1); break;
        case 18:
        case 19: writeAffineNest(*this); break;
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

    /// As a language updates a field, which x64 does in one instruction.
    void update() {
        const Type type = random.pick({Type::I32, Type::I64});
        const Value change = make(type, 1);
        const Memory memory = place(type, true);
        const Value old = builder.load(type, memory);
        if (random.oneIn(4))
            writeCheck(*this);
        const Op op = random.pick({Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor});
        builder.store(memory, builder.binary(op, old, change));
    }

    void copyOrFill() {
        const auto within = [&](uint32_t region) {
            const int64_t offset = int64_t{region} * kRegionBytes + random.pick({0, 3, 8, 16, 64});
            return builder.binary(Op::Add, memoryBase(), builder.i64(offset));
        };
        const auto region = static_cast<AliasClass>(random.below(kRegionCount - 1));
        const Value to = within(region);
        const Value bytes = builder.binary(Op::And, make(Type::I64, 0), builder.i64(127));
        if (random.oneIn(2))
            builder.copyMemory(to, within(random.below(kRegionCount + 1)), bytes, aliasSet(region));
        else
            builder.fillMemory(to, make(Type::I32, 1), bytes, aliasSet(region));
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
        if (traps && random.oneIn(40)) {
            startLine();
            builder.unreachable(random.below(3));
        } else if (random.oneIn(24)) {
            calls_.leave();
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

    /// Mostly small, and in the forms for which a table needs no check of its range.
    Value switchIndex() {
        switch (random.below(7)) {
        case 0: return builder.constant(Type::I32, random.below(6));
        case 1: return random.oneIn(2) ? threadedCondition() : make(Type::I32, 1);
        case 2: {
            Memory byte = place(Type::I32, false);
            byte.access = random.oneIn(4) ? Access::S8 : Access::U8;
            return builder.load(Type::I32, byte);
        }
        case 3: return builder.binary(Op::Rem, get(pool[0]), builder.i32(9));
        default: {
            const Value bits = make(Type::I32, 0);
            return builder.binary(Op::And, bits,
                                  builder.i32(random.pick({1, 3, 7, 7, 10, 255, -9})));
        }
        }
    }

    /// Goes to one of `targets`, which are distinct and at least two.
    void switchAmong(std::span<const BlockId> targets) {
        const Value index = switchIndex();
        const auto any = [&] { return targets[random.below(targets.size())]; };
        if (random.oneIn(4)) {
            std::vector<Case> cases;
            uint32_t value = random.below(3);
            for (const BlockId target : targets.subspan(1)) {
                for (uint32_t count = 1 + random.below(4); count > 0; --count) {
                    cases.push_back({value, count == 1 ? target : any()});
                    value += random.pick({1, 1, 1, 2, 3, 60});
                }
            }
            cases.push_back({UINT32_MAX - random.below(5), any()});
            return buildSwitch(builder, index, cases, targets[0]);
        }
        std::vector<BlockId> table(random.oneIn(6) ? 64 + random.below(200) : random.below(6));
        std::ranges::generate(table, any);
        for (const BlockId target : targets.subspan(1))
            table.insert(table.begin() + random.below(table.size() + 1), target);
        builder.jumpTable(index, table, targets[0]);
    }

    /// A case may be empty, leave the loop around it, or fall into the next.
    void multiway(int depth) {
        const BlockId after = builder.newBlock();
        std::vector<BlockId> arms(1 + random.below(4));
        std::ranges::generate(arms, [&] { return function_.addBlock(random.oneIn(6)); });
        std::vector<BlockId> targets = arms;
        const bool escapes = !escapes_.empty() && random.oneIn(4);
        if (escapes)
            targets.push_back(escapes_[random.below(escapes_.size())]);
        if (targets.size() == 1 || random.oneIn(2))
            targets.push_back(after);
        std::swap(targets[0], targets[random.below(targets.size())]);
        switchAmong(targets);
        for (size_t index = 0; index < arms.size(); ++index)
            arm(arms[index], index + 1 < arms.size() && random.oneIn(4) ? arms[index + 1] : after,
                depth);
        builder.setBlock(after);
    }

    /// One value is compared with number after number. Some repeat, and some are guards.
    void chainOfTests() {
        const Type type = random.pick({Type::I32, Type::I64, Type::F32, Type::F64});
        const auto typed = [&](Value number) {
            return type == Type::I32
                       ? number
                       : builder.unary(isFloat(type) ? Op::IntToFloat : Op::SignExtend, type,
                                       number);
        };
        int32_t number = random.pick({0, 1, -4});
        const Value near = builder.binary(Op::And, make(Type::I32, 1), builder.i32(15));
        const Value subject =
            builder.select(builder.binary(Op::And, make(Type::I32, 0), builder.i32(3)), typed(near),
                           make(type, 1));
        const BlockId after = builder.newBlock();
        for (uint32_t count = 7 + random.below(6); count > 0; --count) {
            number += random.oneIn(24) ? -1 : random.pick({1, 1, 2});
            const Value constant = typed(builder.i32(number));
            if (random.oneIn(16)) {
                writeGuard(*this, builder.compare(Condition::NotEqual, subject, constant));
                continue;
            }
            const BlockId equal = random.oneIn(5) ? after : function_.addBlock(random.oneIn(6));
            const BlockId next = builder.newBlock();
            if (random.oneIn(2))
                builder.branch(builder.compare(Condition::Equal, subject, constant), equal, next);
            else
                builder.branch(builder.compare(Condition::NotEqual, subject, constant), next,
                               equal);
            if (equal != after) {
                builder.setBlock(equal);
                assign();
                builder.jump(after);
            }
            builder.setBlock(next);
        }
        builder.jump(after);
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
            if (random.oneIn(4))
                return switchAmong(nodes);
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
    Calls calls_;
    bool isManaged_;
    int remaining_ = 0;
    std::vector<BlockId> escapes_;
    std::vector<uint64_t> expressions_;
    std::vector<uint64_t> fastPaths_;
};

} // namespace

void writeBody(Function& function, std::span<const uint32_t> callees, uint64_t seed) {
    Generator(function, callees, seed).run();
}

} // namespace kalua::backend::test
