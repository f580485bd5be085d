// Integers in 32-bit lanes, and the bounds that say when those hold all of a word.
#include "regions/Lanes.h"

#include <bit>

namespace kalua::backend {
namespace {

constexpr uint32_t kSignBit = 1U << 31;
constexpr uint64_t kTwoToThe31 = std::bit_cast<uint64_t>(0x1p31);

} // namespace

Pack LaneWriter::deriveInteger(Value step) {
    const Instruction instruction = function_[step];
    const bool wide = isWide(step);
    const auto operand = [&](uint32_t index) { return pack(instruction.operands[index], wide); };
    const auto binary = [&](Op op, Lanes lanes) {
        if (wide && lanes == Lanes::I32x4)
            refuse(step);
        const Pack a = operand(0);
        return apply({.op = op, .lanes = lanes, .origin = instruction.origin}, a, operand(1));
    };
    switch (instruction.op) {
    case Op::And: return binary(Op::VectorAnd, {});
    case Op::Or: return binary(Op::VectorOr, {});
    case Op::Xor: return binary(Op::VectorXor, {});
    case Op::Add: return binary(Op::VectorAdd, Lanes::I32x4);
    case Op::Sub: return binary(Op::VectorSub, Lanes::I32x4);
    case Op::Mul: return binary(Op::VectorMul, Lanes::I32x4);
    case Op::Not: {
        const Pack ones = constant(wide ? Type::I64 : Type::I32, UINT64_MAX);
        return apply(Op::VectorXor, operand(0), ones);
    }
    case Op::Neg: {
        const Pack zero = constant(Type::I32, 0);
        return apply(Op::VectorSub, zero, pack(instruction.operands[0], false), Lanes::I32x4);
    }
    case Op::SignExtend:
    case Op::ZeroExtend:
    case Op::Truncate: return pack(instruction.operands[0], false);
    case Op::Compare:
        return apply({.op = Op::VectorShiftRight, .immediate = 31},
                     withWidth(mask(step, true), false));
    default: return shift(step);
    }
}

Pack LaneWriter::shift(Value step) {
    const Instruction instruction = function_[step];
    if (info(instruction.op).signature != Signature::Shift ||
        function_[instruction.operands[1]].op != Op::Constant)
        refuse(step);
    const Value source = instruction.operands[0];
    const int64_t count =
        function_[instruction.operands[1]].immediate & (bitWidth(instruction.type) - 1);
    const bool isWord32 = instruction.type == Type::I32;
    const auto by = [&](Op op, int64_t bits, Pack lanes) {
        return apply({.op = op, .immediate = bits}, lanes);
    };
    if (count == 0 || count > 31)
        refuse(step);
    if (instruction.op == Op::ShiftLeft)
        return by(Op::VectorShiftLeft, count, pack(source, false));
    if (instruction.op == Op::ShiftRightSigned)
        return by(Op::VectorShiftRightSigned, count, exact(source));
    if (instruction.op == Op::ShiftRight && (isWord32 || boundsOf(source).low >= 0))
        return by(Op::VectorShiftRight, count, exact(source));
    if (!isWord32)
        refuse(step);
    const int64_t left = instruction.op == Op::RotateLeft ? count : 32 - count;
    const Pack raised = by(Op::VectorShiftLeft, left, exact(source));
    return apply(Op::VectorOr, raised, by(Op::VectorShiftRight, 32 - left, exact(source)));
}

Pack LaneWriter::deriveVariable(Value step) {
    Gate& gate = version_.gate;
    const auto ramp = [&](Draft& draft, Value from) {
        return Pack{draft.unary(Op::Ramp, vector_, from)};
    };
    const Value first = body_.unary(Op::Truncate, Type::I32, version_.iteration);
    Pack lanes = ramp(body_, first);
    if (descends_) {
        const Value last =
            body_.binary(Op::Add, first, function_.constant(Type::I32, version_.width - 1));
        const Pack all = apply({.op = Op::Splat, .lanes = Lanes::I32x4}, {last});
        lanes = apply(Op::VectorSub, all, ramp(version_.setup, function_.constant(Type::I32, 0)),
                      Lanes::I32x4);
    }
    const Gate::Linear form = gate.linear(step);
    if (gate.constantOf(form.stride) != 1)
        lanes = apply(Op::VectorMul, lanes, splat(form.stride, false), Lanes::I32x4);
    lanes = apply(Op::VectorAdd, lanes, splat(gate.start(form), false), Lanes::I32x4);
    return isWide(step) ? widen(lanes, Lanes::I32x4) : lanes;
}

Pack LaneWriter::exact(Value step) {
    if (!boundsOf(step).fitsLane())
        throw Obstacle{"a whole number here may need more than 32 bits", function_[step].origin};
    return pack(step, false);
}

Pack LaneWriter::toDoubles(Value integer) {
    const Bounds bounds = boundsOf(integer);
    if (bounds.fitsLane() || bounds.low < 0 || bounds.high > UINT32_MAX)
        return widen(exact(integer), Lanes::I32x4);
    const Pack signBit = constant(Type::I32, kSignBit);
    const Pack lowered = widen(apply(Op::VectorXor, pack(integer, false), signBit), Lanes::I32x4);
    return apply(Op::VectorAdd, lowered, constant(Type::F64, kTwoToThe31), Lanes::F64x2);
}

// A number that does not fit, or a NaN, is left to the general loop.
Pack LaneWriter::toIntegers(Value number) {
    const Pack doubles = function_[number].type == Type::F64
                             ? pack(number, true)
                             : widen(pack(number, false), Lanes::F32x4);
    const Pack magnitude = apply(Op::VectorAbs, doubles, {}, Lanes::F64x2);
    failIfAny(
        compare(Condition::NotLess, Lanes::F64x2, magnitude, constant(Type::F64, kTwoToThe31)));
    return narrow(doubles, Lanes::I32x4);
}

Pack LaneWriter::integerMask(Value comparison, bool truth) {
    const Instruction test = function_[comparison];
    Condition condition = truth ? test.condition : negated(test.condition, Type::I32);
    Pack a = exact(test.operands[0]);
    Pack b = exact(test.operands[1]);
    if (condition == Condition::TestZero || condition == Condition::TestNonZero) {
        condition = condition == Condition::TestZero ? Condition::Equal : Condition::NotEqual;
        a = apply(Op::VectorAnd, a, b);
        b = constant(Type::I32, 0);
    } else if (!info(condition).onFloats) {
        const Pack signBit = constant(Type::I32, kSignBit);
        a = apply(Op::VectorXor, a, signBit);
        b = apply(Op::VectorXor, b, signBit);
    }
    // Of the three ways in which two numbers compare, it holds for just one, or fails for just one.
    const std::array outcomes = {holds(condition, Type::I32, 0, 1),
                                 holds(condition, Type::I32, 0, 0),
                                 holds(condition, Type::I32, 1, 0)};
    const bool isDirect = std::ranges::count(outcomes, true) == 1;
    constexpr std::array kWays = {Condition::Less, Condition::Equal, Condition::Greater};
    const Pack found = compare(kWays[std::ranges::find(outcomes, isDirect) - outcomes.begin()],
                               Lanes::I32x4, a, b);
    return isDirect ? found : apply(Op::VectorXor, found, constant(Type::I32, UINT32_MAX));
}

LaneWriter::Bounds LaneWriter::boundsOf(Value step, int depth) {
    if (depth == kDeepestBounds || !trace_.isStep(step))
        return deriveBounds(step, depth);
    std::optional<Bounds>& known = facts_[trace_.indexOf(step)].bounds[depth];
    if (!known)
        known = deriveBounds(step, depth);
    return *known;
}

LaneWriter::Bounds LaneWriter::deriveBounds(Value step, int depth) {
    constexpr Bounds kLane{INT32_MIN, INT32_MAX};
    const Instruction instruction = function_[step];
    const Bounds any = instruction.type == Type::I32 ? kLane : Bounds{INT64_MIN, INT64_MAX};
    if (instruction.op == Op::Constant) {
        const int64_t number = signedValue(instruction.type, instruction.immediate);
        return {number, number};
    }
    if (instruction.type != Type::I32 && trace_.roleOf(step) <= Trace::Role::Linear) {
        version_.gate.requireInt32(version_.gate.linear(step));
        return kLane;
    }
    if (depth == kDeepestBounds || !trace_.isStep(step))
        return any;

    const auto operand = [&](uint32_t index) {
        return boundsOf(instruction.operands[index], depth + 1);
    };
    const auto spanning = [&](std::initializer_list<__int128_t> corners) {
        const auto [low, high] = std::minmax(corners);
        return low < any.low || high > any.high
                   ? any
                   : Bounds{static_cast<int64_t>(low), static_cast<int64_t>(high)};
    };
    switch (instruction.op) {
    case Op::Load:
        switch (instruction.access) {
        case Access::U8: return {0, UINT8_MAX};
        case Access::S8: return {INT8_MIN, INT8_MAX};
        case Access::U16: return {0, UINT16_MAX};
        case Access::S16: return {INT16_MIN, INT16_MAX};
        default: return any;
        }
    case Op::Compare: return {0, 1};
    case Op::FloatToInt: return kLane;
    case Op::SignExtend: return operand(0);
    case Op::ZeroExtend: {
        const Bounds source = operand(0);
        return source.low >= 0 ? source : Bounds{0, UINT32_MAX};
    }
    case Op::Neg: {
        const Bounds source = operand(0);
        return spanning({-__int128_t{source.low}, -__int128_t{source.high}});
    }
    case Op::Select:
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::ShiftLeft:
    case Op::ShiftRight:
    case Op::ShiftRightSigned: break;
    default: return any;
    }

    const Bounds a = operand(instruction.operands.size() - 2);
    const Bounds b = operand(instruction.operands.size() - 1);
    const __int128_t low = a.low;
    const __int128_t high = a.high;
    const bool isCount = b.low == b.high && b.low >= 0 && b.low < 32;
    switch (instruction.op) {
    case Op::Select: return spanning({low, high, b.low, b.high});
    case Op::Add: return spanning({low + b.low, high + b.high});
    case Op::Sub: return spanning({low - b.high, high - b.low});
    case Op::Mul: return spanning({low * b.low, low * b.high, high * b.low, high * b.high});
    case Op::ShiftLeft: return isCount ? spanning({low << b.low, high << b.low}) : any;
    case Op::ShiftRight:
        if (isCount && low < 0 && instruction.type == Type::I32)
            return spanning({0, UINT32_MAX >> b.low});
        return isCount && low >= 0 ? spanning({low >> b.low, high >> b.low}) : any;
    case Op::ShiftRightSigned: return isCount ? spanning({low >> b.low, high >> b.low}) : any;
    case Op::And: return b.low >= 0 ? Bounds{0, b.high} : low >= 0 ? Bounds{0, a.high} : any;
    default: {
        const int bits = static_cast<int>(std::bit_width<uint64_t>(a.high | b.high));
        return low >= 0 && b.low >= 0 ? spanning({0, (__int128_t{1} << bits) - 1}) : any;
    }
    }
}

} // namespace kalua::backend
