#include "translate/Emitter.h"

namespace kalua::jit {

Ssa Emitter::tagged(vm::Value value) {
    if (!value.isObject())
        return ir.constant(Type::Tagged, value.bits);
    code.refer(value.asObject());
    return ir.address(value.bits, Type::Tagged);
}

Ssa Emitter::reference(vm::Object* object) {
    code.refer(object);
    return ir.address(object, Type::Ref);
}

std::optional<bool> Emitter::knownTruth(Ssa condition) const {
    const backend::Instruction& instruction = ir.function()[condition];
    return instruction.op == Op::Constant ? std::optional(instruction.immediate != 0)
                                          : std::nullopt;
}

Ssa Emitter::opposite(Ssa condition) {
    if (const std::optional<bool> known = knownTruth(condition))
        return truth(!*known);
    const backend::Instruction& test = ir.function()[condition];
    if (test.op != Op::Compare)
        return isNull(condition);
    const Ssa left = test.operands[0];
    return holds(backend::negated(test.condition, ir.typeOf(left)), left, test.operands[1]);
}

Ssa Emitter::isPollDue(bool collects) {
    const auto flag = [&](int32_t place) {
        return ir.load(
            Type::I64,
            {.base = ir.global(), .offset = place, .alias = alias::kThread, .isVolatile = true});
    };
    const Ssa interrupt = flag(offset::kInterrupt);
    return collects ? ir.binary(Op::Or, interrupt, flag(offset::kCollectionDue)) : interrupt;
}

Ssa Emitter::spendsLastCredit() {
    const backend::Memory credit{ir.global(), offset::kPollCredit, alias::kMailbox};
    const Ssa left = ir.load(Type::I32, credit);
    ir.store(credit, plus(left, -1));
    return holdsFor(Condition::LessEqual, left, 0);
}

void Emitter::postOperands(std::initializer_list<Ssa> operands) {
    int32_t place = offset::kMailbox;
    for (const Ssa operand : operands) {
        store(ir.context(), place, alias::kMailbox, operand);
        place += kSlotBytes;
    }
}

Ssa Emitter::sharedLoadOf(Ssa shape, Ssa name) {
    const Ssa mixed =
        ir.binary(Op::Xor, ir.binary(Op::Xor, apply(Op::ShiftRight, shape, 8), shape), name);
    const Ssa index = apply(Op::And, apply(Op::ShiftRight, mixed, 4), vm::kSharedCacheSize - 1);
    const Ssa distance = apply(Op::Mul, index, sizeof(vm::FieldCache));
    return plus(add(distance, ir.global()), offset::kSharedLoads);
}

void Emitter::requireRoomForKey(Ssa table, Ssa place, const Require& require) {
    require(lacksFlags(table, kBlocksNewKeys, alias::kBarrier));
    const Ssa slot = apply(Op::ShiftRight, place, 3);
    require(holds(
        Condition::Below, slot,
        widen(load(Type::I32, table, offset::kSlotCapacity, alias::kSlotsPointer, Access::U8))));
    require(isNull(hashPartOf(table)));
}

void Emitter::extendArray(Ssa table, Ssa end, const Operand& item, const Require& require) {
    const Ssa capacity = load(Type::I32, arrayOf(table), offset::kArrayCapacity, alias::kItems);
    require(holds(Condition::Below, narrow(end), capacity));
    require(isNull(hashPartOf(table)));
    require(opposite(hasType(item, types::kNil)));
    store(table, offset::kArrayEnd, alias::kArrayEnd, narrow(plus(end, 1)));
}

Ssa Emitter::bitsOf(const Operand& operand) {
    switch (operand.form) {
    case Form::Constant: return tagged(operand.value());
    case Form::Float:
    case Form::Whole: return ir.bitcast(Type::Tagged, floatOf(operand));
    case Form::Pointer: return tag(operand.ssa, types::tagOf(operand.types));
    default:
        expect(operand.form == Form::Boxed, "a value that has no bits was used");
        return operand.ssa;
    }
}

Ssa Emitter::floatOf(const Operand& operand) {
    switch (operand.form) {
    case Form::Float: return operand.ssa;
    case Form::Whole: return ir.unary(Op::IntToFloat, Type::F64, operand.ssa);
    case Form::Lanes:
    case Form::Integer: return ir.constant(Type::F64, vm::Value::kCanonicalNan);
    default: return ir.bitcast(Type::F64, bitsOf(operand));
    }
}

Ssa Emitter::wholeOf(const Operand& operand) {
    expect(operand.wholeRange().has_value(), "a value was taken for a whole number");
    return operand.isConstant() ? ir.i64(static_cast<int64_t>(operand.value().asNumber()))
                                : operand.ssa;
}

Ssa Emitter::pointerOf(const Operand& operand, Types type) {
    // A check has failed on the way here, so the code is never run.
    if (!operand.mayBe(type))
        return ir.constant(Type::Ref, 0);
    if (operand.form == Form::Pointer)
        return operand.ssa;
    if (operand.isConstant())
        return reference(operand.value().asObject());
    return ir.binary(Op::Add, Type::Ref, bitsOf(operand), word(-vm::tagBits(types::tagOf(type))));
}

Ssa Emitter::lanesOf(const Operand& operand) {
    if (operand.form == Form::Lanes)
        return operand.ssa;
    // The box is one header lane and three of data. As a float the header could be a slow denormal.
    constexpr uint8_t dropHeader = 0b11'11'10'01;
    return ir.shuffle(fixed(Type::V128, pointerOf(operand, types::kVector), 0), dropHeader);
}

Operand Emitter::booleanOf(Ssa condition) {
    if (const std::optional<bool> known = knownTruth(condition))
        return Operand::constant(vm::Value::boolean(*known));
    return Operand::boxed(
        ir.select(condition, tagged(vm::Value::boolean(true)), tagged(vm::Value::boolean(false))),
        types::kBoolean);
}

Ssa Emitter::hasTag(Ssa bits, vm::Tag tag) {
    // Shifted with its sign, a tag is a small negative number, which has a short encoding.
    return holdsFor(Condition::Equal, apply(Op::ShiftRightSigned, bits, vm::kTagShift),
                    static_cast<int16_t>(tag));
}

Ssa Emitter::hasType(const Operand& operand, Types type) {
    if (operand.is(type) || !operand.mayBe(type))
        return truth(operand.mayBe(type));
    const Ssa bits = bitsOf(operand);
    switch (type) {
    case types::kNil: return equal(bits, word(vm::Value::kNil));
    case types::kFalse: return equal(bits, word(vm::Value::kFalse));
    case types::kFalsy: return holds(Condition::AboveEqual, bits, word(vm::Value::kFalse));
    case types::kNumber: return holds(Condition::Below, bits, word(vm::Value::kFirstNonNumber));
    default: return hasTag(bits, types::tagOf(type));
    }
}

} // namespace kalua::jit
