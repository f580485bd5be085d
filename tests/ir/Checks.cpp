#include "Checks.h"

namespace kalua::backend::test {
namespace {

/// Traps often share an id or a line, which must not make them one.
Instruction exitFor(Expressions& code, Op op, Type type) {
    const bool canLeave = code.builder.function().laterResults.empty();
    if (canLeave && (!code.traps || code.random.oneIn(3))) {
        const CallInfo site = code.site(0);
        return {.op = op, .type = type, .safepoint = site.id, .state = site.state};
    }
    if (!code.random.oneIn(3))
        code.startLine();
    return {.op = op, .type = type, .mayTrap = true, .safepoint = code.random.below(3)};
}

void writeCheckedOperation(Expressions& code) {
    const VariableId variable = code.pool[code.random.below(2)];
    const Type type = code.variables.typeOf(variable);
    const int32_t shift = code.random.pick({0, 8, 20, 30}) * (type == Type::I32 ? 1 : 2);
    const Value a =
        code.builder.binary(Op::ShiftRightSigned, code.get(variable), code.builder.i32(shift));
    const Value b = code.make(type, 0);
    const Op op = code.random.pick({Op::CheckedAdd, Op::CheckedSub, Op::CheckedMul});
    code.set(variable, code.builder.add(exitFor(code, op, type), {a, b}));
}

/// The limit is below every stack or above it, since the interpreter's is not where the code's is.
void writeStackCheck(Expressions& code) {
    Builder& builder = code.builder;
    const Value limit = code.random.oneIn(3) ? builder.i64(4096)
                                             : builder.select(code.rareCondition(), builder.i64(-1),
                                                              builder.i64(4096));
    writeGuard(code, code.random.oneIn(4)
                         ? builder.compare(Condition::Below, limit, builder.stack())
                         : builder.compare(Condition::AboveEqual, builder.stack(), limit));
}

} // namespace

void writeGuard(Expressions& code, Value condition) {
    code.builder.add(exitFor(code, Op::Guard, Type::Void), {condition});
}

void writeCheck(Expressions& code) {
    if (!code.builder.function().isManaged() && code.random.oneIn(6))
        return writeStackCheck(code);
    if (code.random.oneIn(2))
        return writeCheckedOperation(code);
    const Value usual =
        code.builder.compare(Condition::TestNonZero, code.get(code.pool[0]), code.builder.i32(7));
    const Value test = code.condition(1);
    writeGuard(code, code.random.oneIn(3) ? test : code.builder.binary(Op::Or, test, usual));
}

void writeCheckedDivision(Expressions& code) {
    using enum Condition;
    Builder& builder = code.builder;
    Random& random = code.random;
    const VariableId variable = code.pool[random.below(2)];
    const Type type = code.variables.typeOf(variable);
    const Value dividend = code.make(type, 0);
    Value divisor = code.make(type, 0);
    if (random.oneIn(2))
        divisor = builder.binary(Op::Rem, divisor, builder.constant(type, 3));
    const Value bound = builder.constant(type, random.pick<int64_t>({0, 0, 0, 1, -1}));
    const Condition condition = random.pick(
        {NotEqual, NotEqual, Equal, Greater, LessEqual, Above, Below, TestZero, TestNonZero});
    const Value test =
        type == Type::I32 && random.oneIn(4) ? divisor : builder.compare(condition, divisor, bound);
    const auto divide = [&] {
        const Op op = random.pick({Op::Div, Op::Rem, Op::DivUnsigned, Op::RemUnsigned});
        code.set(variable, builder.binary(op, dividend, divisor));
    };
    if (random.oneIn(6)) {
        writeGuard(code, test);
        return divide();
    }
    const std::array arms = {builder.newBlock(), builder.newBlock()};
    const BlockId after = builder.newBlock();
    builder.branch(test, arms[0], arms[1]);
    for (const BlockId arm : arms) {
        builder.setBlock(arm);
        if (!random.oneIn(3))
            divide();
        builder.jump(after);
    }
    builder.setBlock(after);
}

} // namespace kalua::backend::test
