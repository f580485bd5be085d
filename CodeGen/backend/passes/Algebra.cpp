// The rules for constants, integers and addresses.
#include "passes/Algebra.h"

#include <bit>
#include <cmath>

namespace kalua::backend {
namespace {

constexpr int kDeepest = 3;
/// A Ref points into the low 48 bits of the address space.
constexpr uint64_t kRefBits = (uint64_t{1} << 48) - 1;
constexpr uint64_t kLargestScale = 3;

bool isSmall(int64_t value) {
    return value == static_cast<int32_t>(value);
}

} // namespace

Value Algebra::become(Value value, Op newOp, std::initializer_list<Value> operands) {
    Instruction& instruction = function_[value];
    instruction = {.op = newOp,
                   .type = instruction.type,
                   .operands = instruction.operands,
                   .block = instruction.block,
                   .origin = instruction.origin,
                   .variable = instruction.variable};
    instruction.operands.clear();
    for (const Value input : operands)
        instruction.operands.push(function_.arena, input);
    return value;
}

Value Algebra::simplify(Value value) {
    const OpInfo& row = info(op(value));
    if (skipWordCasts(value))
        return value;
    if (const Value folded = foldConstants(value); folded.valid())
        return folded;
    switch (row.signature) {
    case Signature::IntegerBinary:
    case Signature::IntegerUnary:
    case Signature::Shift:
    case Signature::Checked: return simplifyArithmetic(value);
    case Signature::FloatBinary:
    case Signature::FloatUnary: return simplifyFloat(value);
    case Signature::Compare: return simplifyCompare(value);
    case Signature::Select: return simplifySelect(value);
    case Signature::Load:
    case Signature::Store: return simplifyAddress(value);
    default: return simplifyConversion(value);
    }
}

// Any word will do as an operand, so a cast that only forgets that a word is a root is needless.
bool Algebra::skipWordCasts(Value value) {
    bool changed = false;
    for (Value& input : function_[value].operands) {
        if (op(input) == Op::Bitcast && type(input) == Type::I64 && isWord(type(operand(input)))) {
            input = operand(input);
            changed = true;
        }
    }
    return changed;
}

Value Algebra::foldConstants(Value value) {
    const Instruction& instruction = function_[value];
    const bool isChecked = info(instruction.op).signature == Signature::Checked;
    if (!instruction.is(OpInfo::kPure) && !isChecked)
        return {};
    std::array<Bits, 3> inputs;
    for (uint32_t index = 0; index < instruction.operands.size(); ++index) {
        const Instruction& input = function_[instruction.operands[index]];
        if (input.op != Op::Constant)
            return {};
        inputs[index] = constantBits(input);
    }
    if (isChecked) {
        const auto result =
            evaluateChecked(instruction.op, instruction.type, inputs[0].low, inputs[1].low);
        return result ? constant(instruction.type, *result) : Value();
    }

    if (instruction.type == Type::V256 || instruction.op == Op::VectorAny)
        return {};

    const Bits result = evaluate(instruction, type(operand(value)), inputs);
    // Which NaN it is must not depend on the host. A vector constant has equal halves.
    if (instruction.type == Type::V128
            ? choosesNan(instruction.op) || result.low != result.high
            : choosesNan(instruction.op) && std::isnan(floatValue(instruction.type, result.low)))
        return {};
    return constant(instruction.type, result.low);
}

uint64_t Algebra::possibleBits(Value value, int depth) const {
    if (const std::optional<uint64_t> bits = constantOf(value))
        return *bits;
    const uint64_t all = type(value) == Type::Ref ? kRefBits : bitMask(type(value));
    if (depth == kDeepest)
        return all;
    const auto of = [&](uint32_t index) { return possibleBits(operand(value, index), depth + 1); };
    switch (op(value)) {
    case Op::And: return all & of(0) & of(1);
    case Op::Or:
    case Op::Xor: return all & (of(0) | of(1));
    case Op::ZeroExtend:
    case Op::Truncate: return all & of(0);
    case Op::Compare: return 1;
    case Op::ShiftLeft:
    case Op::ShiftRight:
        if (const std::optional<uint64_t> count = constantOf(operand(value, 1))) {
            const uint64_t shift = *count % bitWidth(type(value));
            return all & (op(value) == Op::ShiftLeft ? of(0) << shift : of(0) >> shift);
        }
        return all;
    case Op::Load:
        switch (function_[value].access) {
        case Access::U8: return UINT8_MAX;
        case Access::U16: return UINT16_MAX;
        case Access::U32: return UINT32_MAX;
        default: return all;
        }
    default: return all;
    }
}

Value Algebra::untagged(Value value) const {
    if (op(value) != Op::Or && op(value) != Op::Xor && op(value) != Op::Add)
        return {};
    const std::optional<uint64_t> tag = match(value, op(value));
    return tag && (*tag & possibleBits(operand(value))) == 0 ? operand(value) : Value();
}

Value Algebra::simplifyArithmetic(Value value) {
    const Value a = operand(value);
    if (function_[value].operands.size() == 1) {
        const bool undoesItself =
            op(value) == Op::Not || op(value) == Op::Neg || op(value) == Op::ByteSwap;
        return undoesItself && op(a) == op(value) && isTransparent(a) ? operand(a) : Value();
    }

    const Value b = operand(value, 1);
    if (const std::optional<uint64_t> right = constantOf(b))
        return simplifyWithConstant(value, a, *right);
    if (constantOf(a) && function_[value].is(OpInfo::kCommutative)) {
        std::ranges::reverse(function_[value].operands);
        return value;
    }
    switch (op(value)) {
    case Op::And:
    case Op::Or: return a == b ? a : Value();
    case Op::Xor:
    case Op::CheckedSub: return a == b ? constant(type(value), 0) : Value();
    case Op::Sub:
        if (constantOf(a) == 0U)
            return become(value, Op::Neg, {b});
        return a == b ? constant(type(value), 0) : Value();
    default: break;
    }
    // The machine masks the count of a shift itself.
    const uint64_t countBits = bitWidth(type(value)) - 1;
    if (info(op(value)).signature == Signature::Shift &&
        (match(b, Op::And).value_or(0) & countBits) == countBits)
        return become(value, op(value), {a, operand(b)});
    return {};
}

Value Algebra::simplifyWithConstant(Value value, Value x, uint64_t right) {
    const Type plain = plainType(type(value));
    const uint64_t all = bitMask(plain);
    const auto rewrite = [&](Op newOp, Value left, uint64_t bits) {
        return become(value, newOp, {left, constant(plain, bits)});
    };
    const Value payload = untagged(x);
    const uint64_t tag = payload.valid() ? *constantOf(operand(x, 1)) : 0;
    const std::optional<uint64_t> inner = match(x, op(value));

    switch (op(value)) {
    case Op::Sub: return rewrite(Op::Add, x, 0 - right);
    case Op::CheckedAdd:
    case Op::CheckedSub: return right == 0 ? x : Value();
    case Op::CheckedMul: return right == 1 ? x : Value();
    case Op::Add:
        if (right == 0)
            return x;
        if (inner || (payload.valid() && ((tag + right) & all) == 0))
            return rewrite(Op::Add, operand(x), inner.value_or(tag) + right);
        return {};
    case Op::Mul:
        if (std::has_single_bit(right))
            return rewrite(Op::ShiftLeft, x, static_cast<uint64_t>(std::countr_zero(right)));
        if (right == all)
            return become(value, Op::Neg, {x});
        return right == 0 ? constant(plain, 0) : Value();
    case Op::And: {
        const uint64_t possible = possibleBits(x);
        if ((possible & right) == 0)
            return constant(plain, 0);
        if ((possible & ~right) == 0)
            return x;
        if (inner || (payload.valid() && (tag & right) == 0))
            return rewrite(Op::And, operand(x), inner.value_or(all) & right);
        return {};
    }
    case Op::Or:
        if (right == 0 || right == all)
            return right == 0 ? x : constant(plain, all);
        return inner ? rewrite(Op::Or, operand(x), *inner | right) : Value();
    case Op::Xor:
        if (right == 0)
            return x;
        if (inner || (payload.valid() && tag == right))
            return rewrite(Op::Xor, operand(x), inner.value_or(tag) ^ right);
        return right == all ? become(value, Op::Not, {x}) : Value();
    case Op::Div:
    case Op::Rem:
    case Op::DivUnsigned:
    case Op::RemUnsigned: return simplifyDivision(value, x, right);
    case Op::MulHigh:
    case Op::MulHighUnsigned: return {};
    default: return simplifyShift(value, x, right % bitWidth(plain));
    }
}

Value Algebra::simplifyShift(Value value, Value x, uint64_t count) {
    if (count == 0)
        return x;
    if (op(value) != Op::ShiftLeft && op(value) != Op::ShiftRight)
        return {};
    const Type plain = plainType(type(value));
    const bool isLeft = op(value) == Op::ShiftLeft;
    const auto shifted = [&](uint64_t bits) {
        return (isLeft ? bits << count : bits >> count) & bitMask(plain);
    };

    if (shifted(possibleBits(x)) == 0)
        return constant(plain, 0);
    if (const Value payload = untagged(x); payload.valid()) {
        const uint64_t tag = *constantOf(operand(x, 1));
        if (shifted(possibleBits(payload)) == 0)
            return constant(plain, shifted(tag));
        if (shifted(tag) == 0)
            return become(value, op(value), {payload, operand(value, 1)});
    }
    if (const std::optional<uint64_t> inner = match(x, op(value))) {
        const uint64_t total = *inner % bitWidth(plain) + count;
        return total < bitWidth(plain)
                   ? become(value, op(value), {operand(x), constant(Type::I32, total)})
                   : constant(plain, 0);
    }
    if (!isLeft && match(x, Op::ShiftLeft) == count &&
        possibleBits(operand(x)) <= shifted(bitMask(plain)))
        return operand(x);
    return {};
}

// Division by a constant is a multiplication by its reciprocal in fixed point, rounded up, with
// enough bits that the error never reaches the next integer (Granlund and Montgomery).
Value Algebra::simplifyDivision(Value value, Value x, uint64_t divisor) {
    const Type plain = plainType(type(value));
    const uint32_t width = bitWidth(plain);
    const uint64_t largest = bitMask(plain) >> 1;
    if (divisor == 0 || divisor > largest)
        return {};
    const bool isRemainder = op(value) == Op::Rem || op(value) == Op::RemUnsigned;
    const bool hasTopBit = possibleBits(x) > largest;
    const bool isSigned = hasTopBit && (op(value) == Op::Div || op(value) == Op::Rem);
    const auto with = [&](Op newOp, Value left, uint64_t bits) {
        return emit(newOp, plain, {left, constant(plain, bits)});
    };
    const auto bits = static_cast<uint32_t>(std::bit_width(divisor - 1));
    const auto reciprocal = [&](uint32_t fractionBits) {
        // By long division, since Microsoft's runtime cannot divide 128 bits.
        uint64_t digits = 0;
        for (uint64_t rest = 1; fractionBits > 0; --fractionBits) {
            digits = digits << 1 | 2 * rest / divisor;
            rest = 2 * rest % divisor;
        }
        return digits + 1;
    };

    Value quotient;
    if (std::has_single_bit(divisor) && (!isSigned || divisor == 1))
        return isRemainder ? with(Op::And, x, divisor - 1) : with(Op::ShiftRight, x, bits);
    if (std::has_single_bit(divisor)) {
        const Value bias =
            with(Op::ShiftRight, with(Op::ShiftRightSigned, x, width - 1), width - bits);
        quotient = with(Op::ShiftRightSigned, emit(Op::Add, plain, {x, bias}), bits);
    } else if (isSigned) {
        // The factor has its top bit set, so as a signed number it falls short by one whole `x`.
        const Value high = with(Op::MulHigh, x, reciprocal(width + bits - 1));
        const Value floor = with(Op::ShiftRightSigned, emit(Op::Add, plain, {high, x}), bits - 1);
        quotient = emit(Op::Add, plain, {floor, with(Op::ShiftRight, x, width - 1)});
    } else if (!hasTopBit) {
        const Value high = with(Op::MulHighUnsigned, x, reciprocal(width + bits - 1));
        quotient = with(Op::ShiftRight, high, bits - 1);
    } else {
        // The factor is one bit too wide: add the missing `x`, halving to stay in range.
        const Value high = with(Op::MulHighUnsigned, x, reciprocal(width + bits));
        const Value half = with(Op::ShiftRight, emit(Op::Sub, plain, {x, high}), 1);
        quotient = with(Op::ShiftRight, emit(Op::Add, plain, {half, high}), bits - 1);
    }
    return isRemainder ? become(value, Op::Sub, {x, with(Op::Mul, quotient, divisor)}) : quotient;
}

Value Algebra::simplifyAddress(Value value) {
    // No constant is made here, so the reference stays good.
    Instruction& access = function_[value];
    const uint32_t baseAt = access.op == Op::Store ? 1 : 0;
    Value& base = access.operands[baseAt];
    const auto addOffset = [&](std::optional<uint64_t> bits, uint32_t scale) {
        if (!bits || !isSmall(static_cast<int64_t>(*bits)))
            return false;
        const int64_t offset = access.immediate + static_cast<int64_t>(*bits << scale);
        access.immediate = isSmall(offset) ? offset : access.immediate;
        return isSmall(offset);
    };

    if (addOffset(match(base, Op::Add), 0)) {
        base = operand(base);
        return value;
    }
    if (access.operands.size() == baseAt + 1) {
        if (op(base) != Op::Add || !isTransparent(base) ||
            function_[operand(base, 1)].is(OpInfo::kFloating))
            return {};
        const bool isScaledFirst = op(operand(base)) == Op::ShiftLeft;
        const Value index = operand(base, isScaledFirst ? 0 : 1);
        base = operand(base, isScaledFirst ? 1 : 0);
        access.operands.push(function_.arena, index);
        return value;
    }

    Value& index = access.operands.back();
    if (addOffset(constantOf(index), access.scale)) {
        access.operands.pop();
        access.scale = 0;
        return value;
    }
    // An I32 index wraps before it is scaled, so it cannot be taken apart.
    if (type(index) != Type::I64)
        return {};
    const std::optional<uint64_t> shift = match(index, Op::ShiftLeft);
    if (shift && *shift <= kLargestScale - access.scale)
        access.scale = static_cast<uint8_t>(access.scale + *shift);
    else if (op(index) != Op::ZeroExtend && !addOffset(match(index, Op::Add), access.scale))
        return {};
    index = operand(index);
    return value;
}

} // namespace kalua::backend
