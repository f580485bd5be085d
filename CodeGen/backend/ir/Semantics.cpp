#include "ir/Semantics.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace kalua::backend {
namespace {

template <class Float>
using BitsOf = std::conditional_t<sizeof(Float) == 4, uint32_t, uint64_t>;

template <class Float>
Float fromBits(uint64_t bits) {
    return std::bit_cast<Float>(static_cast<BitsOf<Float>>(bits));
}

template <class Float>
uint64_t toBits(Float value) {
    return std::bit_cast<BitsOf<Float>>(value);
}

template <class Unsigned>
Unsigned integerOperation(Op op, Unsigned a, Unsigned b) {
    using Signed = std::make_signed_t<Unsigned>;
    constexpr int kWidth = std::numeric_limits<Unsigned>::digits;
    const auto signedA = static_cast<Signed>(a);
    const auto signedB = static_cast<Signed>(b);
    const auto count = static_cast<int>(b % kWidth);
    switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::MulHigh: return static_cast<Unsigned>((__int128_t{signedA} * signedB) >> kWidth);
    case Op::MulHighUnsigned: return static_cast<Unsigned>((__uint128_t{a} * b) >> kWidth);
    case Op::Div:
        if (signedB == 0 || signedB == -1)
            return a * b;
        return static_cast<Unsigned>(signedA / signedB);
    case Op::Rem: return a - integerOperation(Op::Div, a, b) * b;
    case Op::DivUnsigned: return b == 0 ? 0 : a / b;
    case Op::RemUnsigned: return b == 0 ? a : a % b;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Not: return ~a;
    case Op::Neg: return 0 - a;
    case Op::ShiftLeft: return a << count;
    case Op::ShiftRight: return a >> count;
    case Op::ShiftRightSigned: return static_cast<Unsigned>(signedA >> count);
    case Op::RotateLeft: return std::rotl(a, count);
    case Op::RotateRight: return std::rotr(a, count);
    case Op::CountLeadingZeros: return static_cast<Unsigned>(std::countl_zero(a));
    case Op::CountTrailingZeros: return static_cast<Unsigned>(std::countr_zero(a));
    case Op::PopCount: return static_cast<Unsigned>(std::popcount(a));
    case Op::ByteSwap: return static_cast<Unsigned>(__builtin_bswap64(a) >> (64 - kWidth));
    case Op::SignExtend8: return static_cast<Unsigned>(static_cast<int8_t>(a));
    case Op::SignExtend16: return static_cast<Unsigned>(static_cast<int16_t>(a));
    default: assert(false); return 0;
    }
}

template <class Float>
uint64_t floatOperation(Op op, uint64_t bitsA, uint64_t bitsB) {
    constexpr uint64_t kSign = uint64_t{1} << (sizeof(Float) * 8 - 1);
    const auto a = fromBits<Float>(bitsA);
    const auto b = fromBits<Float>(bitsB);
    switch (op) {
    case Op::FloatAdd: return toBits(a + b);
    case Op::FloatSub: return toBits(a - b);
    case Op::FloatMul: return toBits(a * b);
    case Op::FloatDiv: return toBits(a / b);
    case Op::FloatMin: return b < a ? bitsB : bitsA;
    case Op::FloatMax: return b > a ? bitsB : bitsA;
    case Op::FloatMinimum:
    case Op::FloatMaximum:
        if (std::isunordered(a, b))
            return toBits(a + b);
        if (a == b)
            return op == Op::FloatMinimum ? bitsA | bitsB : bitsA & bitsB;
        return (a < b) == (op == Op::FloatMinimum) ? bitsA : bitsB;
    case Op::FloatCopySign: return (bitsA & ~kSign) | (bitsB & kSign);
    case Op::FloatSqrt: return toBits(std::sqrt(a));
    case Op::FloatAbs: return bitsA & ~kSign;
    case Op::FloatNeg: return bitsA ^ kSign;
    case Op::FloatFloor: return toBits(std::floor(a));
    case Op::FloatCeil: return toBits(std::ceil(a));
    case Op::FloatTrunc: return toBits(std::trunc(a));
    case Op::FloatNearest: return toBits(std::nearbyint(a));
    default: assert(false); return 0;
    }
}

uint64_t arithmetic(Op op, Type type, uint64_t a, uint64_t b) {
    switch (type) {
    case Type::I32: return integerOperation(op, static_cast<uint32_t>(a), static_cast<uint32_t>(b));
    case Type::F32: return floatOperation<float>(op, a, b);
    case Type::F64: return floatOperation<double>(op, a, b);
    default: return integerOperation(op, a, b);
    }
}

uint64_t floatToInt(Type result, double value) {
    const uint64_t smallest = uint64_t{1} << (bitWidth(result) - 1);
    if (!(std::abs(value) < static_cast<double>(smallest)))
        return smallest;
    return static_cast<uint64_t>(static_cast<int64_t>(value)) & bitMask(result);
}

uint64_t saturate(Type result, bool isSigned, double value) {
    const uint64_t largest = bitMask(result) >> (isSigned ? 1 : 0);
    if (value >= static_cast<double>(largest))
        return largest;
    if (!isSigned)
        return value > 0 ? static_cast<uint64_t>(value) : 0;
    return std::isnan(value) ? 0 : floatToInt(result, value);
}

template <class Integer>
uint64_t toFloat(Type result, Integer value) {
    return result == Type::F32 ? toBits(static_cast<float>(value))
                               : toBits(static_cast<double>(value));
}

template <class Signed>
std::optional<uint64_t> checkedOperation(Op op, Signed a, Signed b) {
    Signed result = 0;
    const bool overflows = op == Op::CheckedAdd   ? __builtin_add_overflow(a, b, &result)
                           : op == Op::CheckedSub ? __builtin_sub_overflow(a, b, &result)
                                                  : __builtin_mul_overflow(a, b, &result);
    if (overflows)
        return std::nullopt;
    return static_cast<std::make_unsigned_t<Signed>>(result);
}

uint64_t readLane(Lanes lanes, const Bits& vector, uint64_t lane) {
    const uint32_t size = byteSize(laneType(lanes));
    uint64_t bits = 0;
    std::memcpy(&bits, reinterpret_cast<const std::byte*>(&vector) + lane * size, size);
    return bits;
}

/// The vector whose lane `n` is `valueOf(n)`.
template <class LaneFunction>
Bits makeVector(Type type, Lanes lanes, LaneFunction valueOf) {
    const uint32_t size = byteSize(laneType(lanes));
    Bits vector;
    for (uint64_t lane = 0; lane < laneCount(lanes, type); ++lane) {
        const uint64_t bits = valueOf(lane);
        std::memcpy(reinterpret_cast<std::byte*>(&vector) + lane * size, &bits, size);
    }
    return vector;
}

Bits vectorOperation(const Instruction& instruction, const Bits& a, const Bits& b) {
    const Lanes lanes = instruction.lanes;
    const Type type = instruction.type;
    const auto immediate = static_cast<uint64_t>(instruction.immediate);
    const auto eachLane = [&](Op onFloats, Op onIntegers = Op::Nop) {
        const Op op = lanes == Lanes::I32x4 ? onIntegers : onFloats;
        return makeVector(
            type, lanes,
            [&](uint64_t lane) {
                return arithmetic(op, laneType(lanes), readLane(lanes, a, lane),
                                  readLane(lanes, b, lane));
            });
    };
    const auto eachInteger = [&](Op op) {
        return makeVector(type, Lanes::I32x4, [&](uint64_t lane) {
            const bool shifts = info(op).signature == Signature::Shift;
            return arithmetic(op, Type::I32, readLane(Lanes::I32x4, a, lane),
                              shifts ? immediate : readLane(Lanes::I32x4, b, lane));
        });
    };
    const uint32_t doubles = laneCount(Lanes::F64x2, type);
    switch (instruction.op) {
    case Op::VectorAdd: return eachLane(Op::FloatAdd, Op::Add);
    case Op::VectorSub: return eachLane(Op::FloatSub, Op::Sub);
    case Op::VectorMul: return eachLane(Op::FloatMul, Op::Mul);
    case Op::VectorDiv: return eachLane(Op::FloatDiv);
    case Op::VectorMin: return eachLane(Op::FloatMin);
    case Op::VectorMax: return eachLane(Op::FloatMax);
    case Op::VectorSqrt: return eachLane(Op::FloatSqrt);
    case Op::VectorAbs: return eachLane(Op::FloatAbs);
    case Op::VectorNeg: return eachLane(Op::FloatNeg);
    case Op::VectorFloor: return eachLane(Op::FloatFloor);
    case Op::VectorCeil: return eachLane(Op::FloatCeil);
    case Op::VectorAnd: return eachInteger(Op::And);
    case Op::VectorOr: return eachInteger(Op::Or);
    case Op::VectorXor: return eachInteger(Op::Xor);
    case Op::VectorShiftLeft: return eachInteger(Op::ShiftLeft);
    case Op::VectorShiftRight: return eachInteger(Op::ShiftRight);
    case Op::VectorShiftRightSigned: return eachInteger(Op::ShiftRightSigned);
    case Op::VectorCompare:
        return makeVector(type, lanes, [&](uint64_t lane) {
            const bool isSet = holds(instruction.condition, laneType(lanes),
                                     readLane(lanes, a, lane), readLane(lanes, b, lane));
            return isSet ? UINT64_MAX : 0;
        });
    case Op::VectorAny: return {a == Bits() ? 0U : 1U};
    case Op::VectorWiden:
        return makeVector(type, Lanes::F64x2, [&](uint64_t lane) {
            const uint64_t bits = readLane(lanes, a, immediate * doubles + lane);
            return toBits(lanes == Lanes::F32x4 ? floatValue(Type::F32, bits)
                                                : static_cast<double>(static_cast<int32_t>(bits)));
        });
    case Op::VectorNarrow:
        return makeVector(type, lanes, [&](uint64_t lane) {
            const auto number =
                fromBits<double>(readLane(Lanes::F64x2, lane < doubles ? a : b, lane % doubles));
            return lanes == Lanes::F32x4 ? toBits(static_cast<float>(number))
                                         : floatToInt(Type::I32, number);
        });
    case Op::Splat: return makeVector(type, lanes, [&](uint64_t /*lane*/) { return a.low; });
    case Op::Ramp:
        return makeVector(type, Lanes::I32x4, [&](uint64_t lane) { return a.low + lane; });
    case Op::ExtractLane: return {readLane(lanes, a, immediate)};
    case Op::InsertLane:
        return makeVector(type, lanes, [&](uint64_t lane) {
            return lane == immediate ? b.low : readLane(lanes, a, lane);
        });
    case Op::Shuffle:
        return makeVector(type, Lanes::I32x4, [&](uint64_t lane) {
            return readLane(Lanes::I32x4, a, (immediate >> (2 * lane)) & 3);
        });
    default: assert(false); return {};
    }
}

template <class Number>
bool compareNumbers(Condition condition, Number a, Number b) {
    switch (condition) {
    case Condition::Equal: return a == b;
    case Condition::NotEqual: return a != b;
    case Condition::Less:
    case Condition::Below: return a < b;
    case Condition::LessEqual:
    case Condition::BelowEqual: return a <= b;
    case Condition::Greater:
    case Condition::Above: return a > b;
    case Condition::GreaterEqual:
    case Condition::AboveEqual: return a >= b;
    case Condition::Ordered: return a <= b || a > b;
    default: return !compareNumbers(negated(condition, Type::F64), a, b);
    }
}

} // namespace

double floatValue(Type type, uint64_t bits) {
    return type == Type::F32 ? fromBits<float>(bits) : fromBits<double>(bits);
}

Bits constantBits(const Instruction& constant) {
    const auto bits = static_cast<uint64_t>(constant.immediate);
    return {bits, constant.type == Type::V128 ? bits : 0};
}

bool holds(Condition condition, Type operandType, uint64_t a, uint64_t b) {
    if (isFloat(operandType))
        return compareNumbers(condition, floatValue(operandType, a), floatValue(operandType, b));
    switch (condition) {
    case Condition::TestZero: return (a & b) == 0;
    case Condition::TestNonZero: return (a & b) != 0;
    case Condition::Below:
    case Condition::BelowEqual:
    case Condition::Above:
    case Condition::AboveEqual: return compareNumbers(condition, a, b);
    default:
        return compareNumbers(condition, signedValue(operandType, a), signedValue(operandType, b));
    }
}

Bits evaluate(const Instruction& instruction, Type operandType, std::span<const Bits> operands) {
    const Type type = instruction.type;
    const Bits a = operands[0];
    const Bits b = operands.size() > 1 ? operands[1] : Bits{};
    switch (info(instruction.op).signature) {
    case Signature::IntegerBinary:
    case Signature::IntegerUnary:
    case Signature::Shift:
    case Signature::FloatBinary:
    case Signature::FloatUnary: return {arithmetic(instruction.op, type, a.low, b.low)};
    case Signature::Extend:
        return instruction.op == Op::ZeroExtend
                   ? a
                   : Bits{static_cast<uint64_t>(signedValue(Type::I32, a.low))};
    case Signature::Truncate: return {a.low & bitMask(type)};
    case Signature::IntToFloat:
        return {instruction.op == Op::IntToFloat ? toFloat(type, signedValue(operandType, a.low))
                                                 : toFloat(type, a.low)};
    case Signature::FloatToInt: {
        const double value = floatValue(operandType, a.low);
        return {instruction.op == Op::FloatToInt
                    ? floatToInt(type, value)
                    : saturate(type, instruction.op == Op::FloatToIntSaturating, value)};
    }
    case Signature::FloatConvert: {
        const double value = floatValue(operandType, a.low);
        return {type == Type::F32 ? toBits(static_cast<float>(value)) : toBits(value)};
    }
    case Signature::Bitcast: return a;
    case Signature::Compare:
        return {holds(instruction.condition, operandType, a.low, b.low) ? 1U : 0U};
    case Signature::Select: return a.low != 0 ? b : operands[2];
    default: return vectorOperation(instruction, a, b);
    }
}

Bits readMemory(const void* address, Access access, Type type) {
    if (access != Access::Full && hasLanes(type)) {
        return makeVector(
            type, Lanes::I32x4,
            [&](uint64_t lane) {
                const size_t offset = lane * byteSize(access, Type::I32);
                return readMemory(static_cast<const std::byte*>(address) + offset, access,
                                  Type::I32)
                    .low;
            });
    }
    Bits bits;
    std::memcpy(static_cast<void*>(&bits), address, byteSize(access, type));
    if (extendsSign(access)) {
        const uint64_t sign = uint64_t{1} << (byteSize(access, type) * 8 - 1);
        bits.low = ((bits.low ^ sign) - sign) & bitMask(type);
    }
    return bits;
}

void writeMemory(void* address, Access access, Type type, const Bits& value) {
    if (access == Access::Full || !hasLanes(type)) {
        std::memcpy(address, &value, byteSize(access, type));
        return;
    }
    for (uint64_t lane = 0; lane < laneCount(Lanes::I32x4, type); ++lane) {
        writeMemory(static_cast<std::byte*>(address) + lane * byteSize(access, Type::I32), access,
                    Type::I32, {readLane(Lanes::I32x4, value, lane)});
    }
}

std::optional<uint64_t> evaluateChecked(Op op, Type type, uint64_t a, uint64_t b) {
    if (type == Type::I32)
        return checkedOperation(op, static_cast<int32_t>(a), static_cast<int32_t>(b));
    return checkedOperation(op, static_cast<int64_t>(a), static_cast<int64_t>(b));
}

bool choosesNan(Op op) {
    switch (op) {
    case Op::FloatAdd:
    case Op::FloatSub:
    case Op::FloatMul:
    case Op::FloatDiv:
    case Op::FloatSqrt:
    case Op::FloatFloor:
    case Op::FloatCeil:
    case Op::FloatTrunc:
    case Op::FloatNearest:
    case Op::FloatMinimum:
    case Op::FloatMaximum:
    case Op::FloatConvert:
    case Op::VectorAdd:
    case Op::VectorSub:
    case Op::VectorMul:
    case Op::VectorDiv:
    case Op::VectorSqrt:
    case Op::VectorFloor:
    case Op::VectorCeil:
    case Op::VectorWiden:
    case Op::VectorNarrow: return true;
    default: return false;
    }
}

} // namespace kalua::backend
