#include "translate/Emitter.h"

namespace kalua::jit {

Ssa Emitter::tagged(vm::Value value) {
    if (!value.isObject())
        return ir.constant(Type::Tagged, value.bits);
    code.references.push_back(value.asObject());
    return ir.address(value.bits, Type::Tagged);
}

Ssa Emitter::reference(vm::Object* object) {
    code.references.push_back(object);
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

Ssa Emitter::bitsOf(const Operand& operand) {
    switch (operand.form) {
    case Form::Constant: return tagged(operand.value());
    case Form::Float:
    case Form::Whole: return ir.bitcast(Type::Tagged, floatOf(operand));
    case Form::Pointer: return tag(operand.ssa, types::tagOf(operand.types));
    default: return operand.ssa;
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
