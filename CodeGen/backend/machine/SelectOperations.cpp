// Selection for arithmetic and comparisons.
#include "machine/Divisors.h"
#include "machine/Selector.h"

#include <utility>

namespace kalua::backend {

/// The count of a shift by a constant that the node may absorb, or 0.
uint8_t Selector::absorbableShift(Value value) const {
    const Op op = ir_[value].op;
    const bool shifts = op == Op::ShiftLeft || op == Op::ShiftRight || op == Op::ShiftRightSigned;
    return shifts && canAbsorb(value, op) ? integerConstant(ir_[value].operands[1]).value_or(0) &
                                                (byteSize(ir_[value].type) * 8 - 1)
                                          : 0;
}

/// Makes the computation of `b` a part of the node, if the target has such an instruction.
bool Selector::combine(Value a, Value b) {
    const Instruction& inner = ir_[b];
    const bool sums = node_.op == Op::Add || node_.op == Op::Sub;
    if (sums && canAbsorb(b, Op::Mul) && !integerConstant(inner.operands[1])) {
        node_.form = Form::Product;
    } else if (absorbableShift(b) != 0 || (sums && canAbsorb(b, Op::SignExtend))) {
        node_.inner = inner.op;
        node_.scale = absorbableShift(b);
    } else {
        return false;
    }
    inRegister(a);
    inRegister(inner.operands[0]);
    if (node_.form == Form::Product)
        inRegister(inner.operands[1]);
    return true;
}

/// For Add, Sub, And, Or and Xor.
void Selector::selectCombined(Value a, Value b) {
    const bool combines = isa_.hasCombinedArithmetic && !fitsImmediate(b) &&
                          (combine(a, b) || (node_.op != Op::Sub && combine(b, a)));
    if (!combines)
        selectBinary(a, b);
}

void Selector::selectBinary(Value a, Value b) {
    if (info(node_.op).is(OpInfo::kCommutative) && !fitsImmediate(b) &&
        (ir_[a].op == Op::Constant || (isFullLoad(a) && !isFullLoad(b) && !isLiteral(b))))
        std::swap(a, b);
    inRegister(a);
    inAnyForm(b);
}

void Selector::selectAdd(Value a, Value b) {
    if (ir_[a].op == Op::ShiftLeft || ir_[a].op == Op::Constant)
        std::swap(a, b);
    const std::optional<int64_t> constant = integerConstant(b);
    Address address{a};
    if (constant && fitsOffset(*constant) && isFrameBase(a))
        address.offset = *constant;
    else if (!isa_.hasCombinedArithmetic && absorbScale(b, address.scale))
        address.index = b;
    else
        return selectCombined(a, b);
    node_.form = Form::Address;
    address_ = address;
    if (const std::optional<int64_t> base = integerConstant(a); base && fitsOffset(*base)) {
        address_.base = zero_;
        address_.offset = *base;
    }
}

void Selector::selectAnd(Value a, Value b) {
    if (isa_.hasCombinedArithmetic && ir_[a].op == Op::ShiftRight && absorbableShift(a) != 0 &&
        fitsImmediate(b)) {
        const auto mask = static_cast<uint64_t>(ir_[b].immediate);
        if (std::has_single_bit(mask + 1) &&
            absorbableShift(a) + static_cast<uint32_t>(std::bit_width(mask)) <=
                byteSize(node_.type) * 8) {
            node_.form = Form::BitField;
            node_.scale = absorbableShift(a);
            return selectBinary(ir_[a].operands[0], b);
        }
    }
    if (canAbsorb(a, Op::Not))
        std::swap(a, b);
    if (!isa_.hasAndNot || !canAbsorb(b, Op::Not))
        return selectCombined(a, b);
    node_.form = Form::InvertedSecond;
    inRegister(a);
    inRegister(ir_[b].operands[0]);
}

void Selector::selectComparison(const Instruction& compare) {
    Value a = compare.operands[0];
    Value b = compare.operands[1];
    Condition& condition = node_.condition = compare.condition;
    const bool equality = condition == Condition::Equal || condition == Condition::NotEqual;
    if (equality && integerConstant(b) == 0 && canAbsorb(a, Op::And)) {
        condition = condition == Condition::Equal ? Condition::TestZero : Condition::TestNonZero;
        b = ir_[a].operands[1];
        a = ir_[a].operands[0];
    }
    if (const Value masked = testsBits(compare.condition) ? findMasked(a, b) : Value();
        masked.valid()) {
        condition = condition == Condition::TestZero ? Condition::Equal : Condition::NotEqual;
        node_.inputType = ir_[masked].type;
        return selectTestAgainstImmediate(masked, zero_);
    }
    selectCondition(a, b);
}

/// The `a & b` that was computed for other users just before, whose flags answer a test of bits.
Value Selector::findMasked(Value a, Value b) const {
    constexpr uint32_t kFurthest = 3;
    const List<Value>& instructions = ir_[ir_[node_.source].block].instructions;
    for (uint32_t index = indexInBlock_; index > 0 && indexInBlock_ - index < kFurthest; --index) {
        const Value earlier = instructions[index - 1];
        const Instruction& mask = ir_[earlier];
        if (mask.op == Op::And && mask.operands[0] == a && mask.operands[1] == b &&
            !isRoot(mask.type) && facts_[earlier].needed && !isa_.hasCombinedArithmetic)
            return earlier;
    }
    return {};
}

/// The node has its condition.
void Selector::selectCondition(Value a, Value b) {
    Condition& condition = node_.condition;
    const bool equality = condition == Condition::Equal || condition == Condition::NotEqual;
    node_.inputType = ir_[a].type;
    // Floats are only ever tested for "greater", which x64 can tell from NaN with one flag.
    const bool isLess = condition == Condition::Less || condition == Condition::LessEqual ||
                        condition == Condition::NotLess || condition == Condition::NotLessEqual;
    const bool isTest = testsBits(condition);
    if (isFloat(node_.inputType) ? isLess || (equality && isLiteral(a))
                                 : isLiteral(a) || (isTest && isFullLoad(a) && !isLiteral(b))) {
        std::swap(a, b);
        condition = swapped(condition);
    }
    if (ir_[a].op == Op::Stack && isa_.hasMemoryOperands && !isTest) {
        add({a, Policy::Immediate});
        inRegisterOrMemory(b);
    } else if (fitsImmediate(b)) {
        selectTestAgainstImmediate(a, b);
    } else if (isInteger(node_.inputType) && !isTest && isFullLoad(a) && !isFullLoad(b)) {
        condition = swapped(condition);
        inRegister(b);
        inRegisterOrMemory(a);
    } else {
        inRegister(a);
        inRegisterOrMemory(b);
    }
}

void Selector::selectTestAgainstImmediate(Value a, Value b) {
    const Value load = foldableLoad(a);
    const Access access = load.valid() ? ir_[load].access : Access::Full;
    const auto constant = static_cast<uint64_t>(ir_[b].immediate);
    const bool isSigned =
        info(node_.condition).onFloats && swapped(node_.condition) != node_.condition;
    if (!isSigned && ((access == Access::U8 && constant <= UINT8_MAX) ||
                      (access == Access::U16 && constant <= INT8_MAX))) {
        foldLoad(load);
    } else if (isa_.comparesTopBits && mayFoldLoad_ && ir_[a].op == Op::ShiftRightSigned &&
               absorbableShift(a) == 48 && !testsBits(node_.condition) &&
               ir_[b].immediate == static_cast<int8_t>(constant)) {
        node_.form = Form::TopBits;
        inRegister(ir_[a].operands[0]);
    } else if (isLiteral(a)) {
        inRegister(a);
    } else {
        inRegisterOrMemory(a);
    }
    add({b, Policy::Immediate});
}

/// Repeats a comparison at each use, which is cheaper than keeping its answer, unless it was
/// hoisted out of the loop.
void Selector::selectTest(Value condition) {
    const Instruction& compare = ir_[condition];
    const ControlFlow& flow = machine_.flow;
    if (compare.op == Op::Compare &&
        flow.loopOf(compare.block) == flow.loopOf(ir_[node_.source].block)) {
        counters_.add("select.comparesFused");
        mayFoldLoad_ = mayFoldLoad_ && facts_[condition].uses == 1;
        selectComparison(compare);
    } else if (canAbsorb(condition, Op::And)) {
        node_.condition = Condition::TestNonZero;
        selectCondition(compare.operands[0], compare.operands[1]);
    } else {
        node_.condition = Condition::NotEqual;
        node_.inputType = Type::I32;
        selectTestAgainstImmediate(condition, zero_);
    }
}

void Selector::selectDivision(const Instruction& division) {
    if (hasNonZeroDivisor(ir_, machine_.flow, node_.source, indexInBlock_))
        node_.form = Form::NonZeroDivisor;
    inRegister(division.operands[0]);
    inRegister(division.operands[1]);
}

/// An interpreter's opcode has few bits, and a table for all their values needs no check.
void Selector::selectSwitch(const Instruction& instruction) {
    constexpr uint64_t kMostPadded = 256;
    const Instruction& index = ir_[instruction.operands[0]];
    uint64_t cases = UINT64_MAX;
    if (index.op == Op::Load && index.access == Access::U8)
        cases = UINT8_MAX + 1;
    else if (index.op == Op::And && integerConstant(index.operands[1]).value_or(-1) >= 0)
        cases = static_cast<uint64_t>(ir_[index.operands[1]].immediate) + 1;
    const uint64_t given = ir_.jumpTables[instruction.immediate].size();
    if (cases <= std::max(given, std::min(kMostPadded, 4 * given))) {
        node_.form = Form::EveryCase;
        node_.offset = static_cast<int32_t>(cases);
    }
    inRegister(instruction.operands[0]);
}

} // namespace kalua::backend
