#include "graph/VmBuilder.h"

#include <algorithm>

namespace kalua::jit {

Ssa VmBuilder::tagged(vm::Value value) {
    if (!value.isObject())
        return constant(Type::Tagged, value.bits);
    code_.refer(value.asObject());
    return address(value.bits, Type::Tagged);
}

Ssa VmBuilder::reference(vm::Object* object) {
    code_.refer(object);
    return address(object, Type::Ref);
}

std::optional<bool> VmBuilder::knownTruth(Ssa condition) const {
    const backend::Instruction& instruction = function()[condition];
    return instruction.op == Op::Constant ? std::optional(instruction.immediate != 0)
                                          : std::nullopt;
}

Ssa VmBuilder::opposite(Ssa condition) {
    if (const std::optional<bool> known = knownTruth(condition))
        return truth(!*known);
    const backend::Instruction& test = function()[condition];
    if (test.op != Op::Compare)
        return isNull(condition);
    const Ssa left = test.operands[0];
    return holds(backend::negated(test.condition, typeOf(left)), left, test.operands[1]);
}

Ssa VmBuilder::bitsOf(const Operand& operand) {
    switch (operand.form) {
    case Form::Constant: return tagged(operand.value());
    case Form::Float:
    case Form::Whole: return bitcast(Type::Tagged, floatOf(operand));
    case Form::Pointer: return tag(operand.ssa, types::tagOf(operand.types));
    default:
        expect(operand.form == Form::Boxed, "a value that has no bits was used");
        return operand.ssa;
    }
}

Ssa VmBuilder::floatOf(const Operand& operand) {
    if (operand.needsAllocation())
        return constant(Type::F64, vm::Value::kCanonicalNan);
    switch (operand.form) {
    case Form::Float: return operand.ssa;
    case Form::Whole: return unary(Op::IntToFloat, Type::F64, operand.ssa);
    default: return bitcast(Type::F64, bitsOf(operand));
    }
}

Ssa VmBuilder::wholeOf(const Operand& operand) {
    expect(operand.wholeRange().has_value(), "a value was taken for a whole number");
    return operand.isConstant() ? i64(static_cast<int64_t>(operand.value().asNumber()))
                                : operand.ssa;
}

Ssa VmBuilder::pointerOf(const Operand& operand, Types type) {
    // A check has failed on the way here, so the code is never run.
    if (!operand.mayBe(type))
        return constant(Type::Ref, 0);
    if (operand.form == Form::Pointer)
        return operand.ssa;
    if (operand.isConstant())
        return reference(operand.value().asObject());
    return binary(Op::Add, Type::Ref, bitsOf(operand), word(-vm::tagBits(types::tagOf(type))));
}

Ssa VmBuilder::lanesOf(const Operand& operand) {
    if (operand.form == Form::Lanes)
        return operand.ssa;
    if (vm::kLaneCount == 4)
        return fixed(Type::V128, pointerOf(operand, types::kVector), sizeof(vm::Object));
    // The box is one header lane and three of data. As a float the header could be a slow denormal.
    constexpr uint8_t dropHeader = 0b11'11'10'01;
    return shuffle(fixed(Type::V128, pointerOf(operand, types::kVector), 0), dropHeader);
}

Ssa VmBuilder::holdsInLanes(Condition condition, Ssa a, Ssa b, uint32_t count) {
    Ssa all = truth(true);
    for (uint32_t lane = 0; lane < count; ++lane) {
        const Ssa left = extractLane(kVectorLanes, a, lane);
        all = binary(Op::And, all, holds(condition, left, extractLane(kVectorLanes, b, lane)));
    }
    return all;
}

Operand VmBuilder::booleanOf(Ssa condition) {
    if (const std::optional<bool> known = knownTruth(condition))
        return Operand::constant(vm::Value::boolean(*known));
    return Operand::boxed(
        select(condition, tagged(vm::Value::boolean(true)), tagged(vm::Value::boolean(false))),
        types::kBoolean);
}

Ssa VmBuilder::hasTag(Ssa bits, vm::Tag tag) {
    // Shifted with its sign, a tag is a small negative number, which has a short encoding.
    return holdsFor(Condition::Equal, apply(Op::ShiftRightSigned, bits, vm::kTagShift),
                    static_cast<int16_t>(tag));
}

Ssa VmBuilder::hasType(const Operand& operand, Types type) {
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

BlockId VmBuilder::split(Ssa condition, bool isRestCold) {
    const BlockId then = nextBlock();
    const BlockId rest = isRestCold ? newColdBlock() : nextBlock();
    branch(condition, then, rest);
    setBlock(then);
    return rest;
}

void VmBuilder::inColdBlockIf(Ssa condition, const std::function<void()>& body) {
    const BlockId cold = newColdBlock();
    const BlockId after = nextBlock();
    branch(condition, cold, after);
    setBlock(cold);
    body();
    jump(after);
    setBlock(after);
}

BlockId VmBuilder::meetingOf(std::span<const BlockId> paths) {
    return function().addBlock(std::ranges::all_of(
        paths, [&](BlockId path) { return isCold(path); }));
}

void VmBuilder::meetAt(BlockId meeting, std::span<const BlockId> paths) {
    for (const BlockId path : paths) {
        setBlock(path);
        jump(meeting);
    }
    setBlock(meeting);
}

void VmBuilder::postOperands(std::initializer_list<Ssa> operands) {
    int32_t place = offset::kHelperSlots;
    for (const Ssa operand : operands) {
        store(context(), place, alias::kHelperSlots, operand);
        place += kSlotBytes;
    }
}

Ssa VmBuilder::outgoingSlots(int slot, int count) {
    uint32_t& bytes = function().outgoingBytes;
    bytes = std::max<uint32_t>(bytes, (slot + count) * kSlotBytes);
    return plus(outgoing(), int64_t{slot} * kSlotBytes);
}

Ssa VmBuilder::changeCallsLeft(int change) {
    const Ssa left = plus(load(Type::I32, context(), offset::kCallsLeft, alias::kThread), change);
    store(context(), offset::kCallsLeft, alias::kThread, left);
    return left;
}

void VmBuilder::changeHostCalls(int change) {
    if (change != 0)
        store(context(), offset::kHostCalls, alias::kSettled,
              plus(load(Type::I32, context(), offset::kHostCalls, alias::kSettled, Access::U16),
                   change),
              Access::U16);
}

} // namespace kalua::jit
