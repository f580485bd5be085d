// The builtins of `math`, `bit32`, `integer`, `vector` and `buffer`, step for step as
// lib/Numerics.h and bytecode/Arithmetic.h define them.
#include "lib/Numerics.h"
#include "translate/Translator.h"

namespace kalua::jit {

using vm::Builtin;

namespace {

constexpr auto kLanes = backend::Lanes::F32x4;

using Unary = double (*)(double);
using Binary = double (*)(double, double);

Unary unaryFunctionOf(Builtin builtin) {
    switch (builtin) {
    case Builtin::Sin: return vm::lib::sine;
    case Builtin::Cos: return vm::lib::cosine;
    case Builtin::Tan: return vm::lib::tangent;
    case Builtin::Asin: return vm::lib::arcSine;
    case Builtin::Acos: return vm::lib::arcCosine;
    case Builtin::Atan: return vm::lib::arcTangent;
    case Builtin::Exp: return vm::lib::exponential;
    case Builtin::Log: return vm::lib::naturalLogarithm;
    default: return nullptr;
    }
}

Binary binaryFunctionOf(Builtin builtin) {
    switch (builtin) {
    case Builtin::Atan2: return vm::lib::arcTangent2;
    case Builtin::Log: return vm::lib::logarithm;
    case Builtin::Fmod: return vm::lib::truncatedModulo;
    default: return nullptr;
    }
}

/// The operation of a builtin of `bit32` or `integer`.
std::optional<Op> operationOf(Builtin builtin) {
    switch (builtin) {
    case Builtin::Band:
    case Builtin::Btest:
    case Builtin::IntegerBand: return Op::And;
    case Builtin::Bor:
    case Builtin::IntegerBor: return Op::Or;
    case Builtin::Bxor:
    case Builtin::IntegerBxor: return Op::Xor;
    case Builtin::Bnot:
    case Builtin::IntegerBnot: return Op::Not;
    case Builtin::Lshift:
    case Builtin::IntegerLshift: return Op::ShiftLeft;
    case Builtin::Rshift:
    case Builtin::IntegerRshift: return Op::ShiftRight;
    case Builtin::Arshift:
    case Builtin::IntegerArshift: return Op::ShiftRightSigned;
    case Builtin::Lrotate:
    case Builtin::IntegerLrotate: return Op::RotateLeft;
    case Builtin::Rrotate:
    case Builtin::IntegerRrotate: return Op::RotateRight;
    case Builtin::Countlz: return Op::CountLeadingZeros;
    case Builtin::Countrz: return Op::CountTrailingZeros;
    case Builtin::IntegerNeg: return Op::Neg;
    case Builtin::IntegerRem: return Op::Rem;
    case Builtin::IntegerUrem: return Op::RemUnsigned;
    case Builtin::Byteswap:
    case Builtin::IntegerBswap: return Op::ByteSwap;
    case Builtin::IntegerAdd: return Op::Add;
    case Builtin::IntegerSub: return Op::Sub;
    case Builtin::IntegerMul: return Op::Mul;
    default: return std::nullopt;
    }
}

std::optional<Condition> comparisonOf(Builtin builtin) {
    switch (builtin) {
    case Builtin::IntegerLt: return Condition::Less;
    case Builtin::IntegerLe: return Condition::LessEqual;
    case Builtin::IntegerGt: return Condition::Greater;
    case Builtin::IntegerGe: return Condition::GreaterEqual;
    case Builtin::IntegerUlt: return Condition::Below;
    case Builtin::IntegerUle: return Condition::BelowEqual;
    case Builtin::IntegerUgt: return Condition::Above;
    case Builtin::IntegerUge: return Condition::AboveEqual;
    default: return std::nullopt;
    }
}

struct BufferAccess {
    Type type;
    Access access;
    bool isWrite;
    Range range{};
};

BufferAccess accessOf(Builtin builtin) {
    switch (builtin) {
    case Builtin::ReadI8: return {Type::I32, Access::S8, false, {INT8_MIN, INT8_MAX}};
    case Builtin::ReadU8: return {Type::I32, Access::U8, false, {0, UINT8_MAX}};
    case Builtin::ReadI16: return {Type::I32, Access::S16, false, {INT16_MIN, INT16_MAX}};
    case Builtin::ReadU16: return {Type::I32, Access::U16, false, {0, UINT16_MAX}};
    case Builtin::ReadI32: return {Type::I32, Access::Full, false, kInt32};
    case Builtin::ReadU32: return {Type::I32, Access::Full, false, kUint32};
    case Builtin::ReadF32: return {Type::F32, Access::Full, false};
    case Builtin::ReadF64: return {Type::F64, Access::Full, false};
    case Builtin::ReadInteger: return {Type::I64, Access::Full, false};
    case Builtin::WriteInteger: return {Type::I64, Access::Full, true};
    case Builtin::WriteI8:
    case Builtin::WriteU8: return {Type::I32, Access::U8, true};
    case Builtin::WriteI16:
    case Builtin::WriteU16: return {Type::I32, Access::U16, true};
    case Builtin::WriteF32: return {Type::F32, Access::Full, true};
    case Builtin::WriteF64: return {Type::F64, Access::Full, true};
    default: return {Type::I32, Access::Full, true};
    }
}

} // namespace

Ssa Translator::numberArgument(const Operand& operand) {
    Attempt attempt(*this, true);
    return requireNumber(attempt, operand);
}

Ssa Translator::bitsArgument(const Operand& operand) {
    return narrow(operand.wholeRange()
                      ? wholeOf(operand)
                      : ir.unary(Op::FloatToInt, Type::I64, numberArgument(operand)));
}

Ssa Translator::intArgument(const Operand& operand) {
    if (operand.isConstant() && operand.is(types::kNumber))
        return ir.i32(vm::toInt32(operand.value().asNumber()));
    if (operand.wholeRange())
        return narrow(guardInt32(operand).ssa);
    return ir.unary(Op::FloatToInt, Type::I32, numberArgument(operand));
}

std::optional<Operand> Translator::inlineMath(Builtin builtin, std::span<const Operand> arguments) {
    const auto number = [&](size_t index) { return numberArgument(arguments[index]); };
    const std::optional<Range> whole = arguments[0].wholeRange();
    const auto rounded = [&](Op op) {
        return whole ? arguments[0] : Operand::number(ir.unary(op, number(0)));
    };
    if (builtin == Builtin::Min || builtin == Builtin::Max) {
        const bool isMin = builtin == Builtin::Min;
        Operand best = whole ? arguments[0] : Operand::number(number(0));
        for (const Operand& next : arguments.subspan(1)) {
            if (const std::optional<Range> x = best.wholeRange(), y = next.wholeRange(); x && y) {
                const Ssa isBetter = holds(isMin ? Condition::Less : Condition::Greater,
                                           wholeOf(next), wholeOf(best));
                best = Operand::whole(
                    ir.select(isBetter, wholeOf(next), wholeOf(best)),
                    isMin ? Range{std::min(x->low, y->low), std::min(x->high, y->high)}
                          : Range{std::max(x->low, y->low), std::max(x->high, y->high)});
            } else {
                const Ssa other = numberArgument(next);
                best = Operand::number(
                    ir.binary(isMin ? Op::FloatMin : Op::FloatMax, floatOf(best), other));
            }
        }
        return best;
    }
    if (builtin == Builtin::Clamp && arguments.size() == 3) {
        const std::array values{number(0), number(1), number(2)};
        guard(holds(Condition::LessEqual, values[1], values[2]), Reason::Bounds);
        return Operand::number(
            ir.binary(Op::FloatMin, ir.binary(Op::FloatMax, values[0], values[1]), values[2]));
    }
    if (arguments.size() == 2 &&
        (builtin == Builtin::Pow || binaryFunctionOf(builtin) != nullptr)) {
        const std::array values{number(0), number(1)};
        if (builtin == Builtin::Pow)
            return Operand::number(power(values[0], arguments[1], false));
        return Operand::number(
            ir.callPure(Type::F64, ir.address(binaryFunctionOf(builtin)), values));
    }
    if (arguments.size() != 1)
        return std::nullopt;
    if (const Unary function = unaryFunctionOf(builtin))
        return Operand::number(ir.callPure(Type::F64, ir.address(function), std::array{number(0)}));

    switch (builtin) {
    case Builtin::Floor: return rounded(Op::FloatFloor);
    case Builtin::Ceil: return rounded(Op::FloatCeil);
    case Builtin::Sqrt: return Operand::number(ir.unary(Op::FloatSqrt, number(0)));
    case Builtin::Abs:
        return whole && whole->low >= 0 ? arguments[0]
                                        : Operand::number(ir.unary(Op::FloatAbs, number(0)));
    case Builtin::Round: {
        const Ssa x = number(0);
        const Ssa half = ir.binary(Op::FloatCopySign, ir.f64(vm::kJustUnderHalf), x);
        return Operand::number(ir.unary(Op::FloatTrunc, ir.binary(Op::FloatAdd, x, half)));
    }
    case Builtin::Sign: {
        const Ssa x = number(0);
        const Ssa above = holds(Condition::Greater, x, ir.f64(0));
        const Ssa sign = ir.binary(Op::Sub, above, holds(Condition::Less, x, ir.f64(0)));
        return Operand::whole(ir.unary(Op::SignExtend, Type::I64, sign), {-1, 1});
    }
    default: return std::nullopt;
    }
}

// For `bit32` and `integer` alike. `operandAt` gives an argument as the library's kind of word.
std::optional<Ssa> Translator::bitOperation(Op op, size_t count,
                                            const std::function<Ssa(size_t)>& operandAt) {
    const backend::Signature signature = backend::info(op).signature;
    const bool isFold = op == Op::And || op == Op::Or || op == Op::Xor;
    if (!isFold && count != (signature == backend::Signature::IntegerUnary ? 1 : 2))
        return std::nullopt;
    Ssa bits = operandAt(0);
    if (signature == backend::Signature::IntegerUnary)
        return ir.unary(op, bits);
    for (size_t index = 1; index < count; ++index) {
        const Ssa other = operandAt(index);
        if (signature == backend::Signature::Shift && op != Op::RotateLeft &&
            op != Op::RotateRight) {
            const int64_t width = int64_t{8} * backend::byteSize(ir.typeOf(bits));
            const backend::Instruction& shift = ir.function()[other];
            if (shift.op == Op::Constant && (shift.immediate < 0 || shift.immediate >= width))
                return std::nullopt;
            guard(holdsFor(Condition::Below, other, width), Reason::Bounds);
        }
        if (op == Op::Rem || op == Op::RemUnsigned)
            guard(isSet(other), Reason::Bounds);
        bits = ir.binary(op, bits, other);
    }
    return bits;
}

std::optional<Operand> Translator::inlineBits(Builtin builtin, std::span<const Operand> arguments) {
    constexpr int width = 32;
    if (builtin == Builtin::Extract) {
        const std::optional<Range> size =
            arguments.size() >= 3 ? arguments[2].wholeRange() : Range{1, 1};
        if (arguments.size() < 2 || !size || size->low != size->high || size->low < 1 ||
            size->low > width)
            return std::nullopt;
        const Ssa bits = bitsArgument(arguments[0]);
        const Ssa first = intArgument(arguments[1]);
        guard(holdsFor(Condition::BelowEqual, first, width - size->low), Reason::Bounds);
        const int64_t mask = (int64_t{1} << size->low) - 1;
        return Operand::whole(widen(apply(Op::And, ir.binary(Op::ShiftRight, bits, first), mask)),
                              {0, mask});
    }
    const Op op = operationOf(builtin).value_or(Op::And);
    const bool isShift = backend::info(op).signature == backend::Signature::Shift;
    const std::optional<Ssa> bits = bitOperation(op, arguments.size(), [&](size_t index) {
        return isShift && index == 1 ? intArgument(arguments[1]) : bitsArgument(arguments[index]);
    });
    if (!bits)
        return std::nullopt;
    if (builtin == Builtin::Btest)
        return booleanOf(isSet(*bits));

    Range range = kUint32;
    for (const Operand& argument : arguments)
        if (const std::optional<Range> mask = argument.wholeRange();
            op == Op::And && mask && kUint32.contains(*mask))
            range.high = std::min(range.high, mask->high);
    if (const std::optional<Range> distance = arguments.back().wholeRange();
        op == Op::ShiftRight && distance && Range{0, width - 1}.contains(*distance))
        range.high >>= distance->low;
    return Operand::whole(widen(*bits), range);
}

std::optional<Operand> Translator::inlineInteger(Builtin builtin,
                                                 std::span<const Operand> arguments) {
    Attempt attempt(*this, true);
    takeSnapshot();
    const auto integer = [&](size_t index) { return requireInteger(attempt, arguments[index]); };
    if (builtin == Builtin::IntegerCreate)
        return Operand::integer(requireIndex(attempt, arguments[0]));
    if (builtin == Builtin::IntegerToNumber)
        return Operand::number(ir.unary(Op::IntToFloat, Type::F64, integer(0)));
    if (const std::optional<Condition> condition = comparisonOf(builtin)) {
        if (arguments.size() != 2)
            return std::nullopt;
        const std::array values{integer(0), integer(1)};
        return booleanOf(holds(*condition, values[0], values[1]));
    }
    const std::optional<Ssa> bits =
        bitOperation(operationOf(builtin).value_or(Op::And), arguments.size(), integer);
    return bits ? std::optional(Operand::integer(*bits)) : std::nullopt;
}

std::optional<Operand> Translator::inlineVector(Builtin builtin,
                                                std::span<const Operand> arguments) {
    if (builtin == Builtin::VectorCreate) {
        if (arguments.size() < 2 || arguments.size() > 3)
            return std::nullopt;
        const auto lane = [&](size_t index) {
            return index < arguments.size()
                       ? ir.unary(Op::FloatConvert, Type::F32, numberArgument(arguments[index]))
                       : ir.f32(0);
        };
        const std::array values{lane(0), lane(1), lane(2)};
        return Operand::lanes(
            ir.insertLane(kLanes, ir.insertLane(kLanes, ir.splat(kLanes, values[2]), 0, values[0]),
                          1, values[1]));
    }
    const bool isBinary = builtin == Builtin::VectorDot || builtin == Builtin::VectorCross;
    if (arguments.size() != (isBinary ? 2 : 1))
        return std::nullopt;
    Attempt attempt(*this, true);
    const Ssa a = requireLanes(attempt, arguments[0]);
    const Ssa b = isBinary ? requireLanes(attempt, arguments[1]) : a;
    const auto multiply = [&](Ssa x, Ssa y) {
        return ir.vectorBinary(Op::VectorMul, kLanes, x, y);
    };
    if (builtin == Builtin::VectorCross) {
        constexpr uint8_t yzx = 0b00'00'10'01;
        constexpr uint8_t zxy = 0b01'01'00'10;
        const auto term = [&](uint8_t left, uint8_t right) {
            const Ssa x = ir.shuffle(a, left);
            return multiply(x, ir.shuffle(b, right));
        };
        const Ssa first = term(yzx, zxy);
        return Operand::lanes(ir.vectorBinary(Op::VectorSub, kLanes, first, term(zxy, yzx)));
    }
    const Ssa products = multiply(a, b);
    Ssa sum = ir.extractLane(kLanes, products, 0);
    for (const uint32_t lane : {1, 2})
        sum = ir.binary(Op::FloatAdd, sum, ir.extractLane(kLanes, products, lane));
    if (builtin != Builtin::VectorDot)
        sum = ir.unary(Op::FloatSqrt, sum);
    if (builtin == Builtin::VectorNormalize)
        return Operand::lanes(
            multiply(a, ir.splat(kLanes, ir.binary(Op::FloatDiv, ir.f32(1), sum))));
    return Operand::number(ir.unary(Op::FloatConvert, Type::F64, sum));
}

std::optional<Operand> Translator::inlineBuffer(Builtin builtin,
                                                std::span<const Operand> arguments) {
    const BufferAccess access = accessOf(builtin);
    if (builtin != Builtin::BufferLen && arguments.size() != (access.isWrite ? 3 : 2))
        return std::nullopt;
    const Ssa buffer = guardPointer(arguments[0], types::kBuffer);
    const Ssa size = widen(fixed(Type::I32, buffer, offset::kBufferSize));
    if (builtin == Builtin::BufferLen)
        return Operand::whole(size, kSize);

    // A negative offset is a huge one without its sign.
    const Ssa place =
        arguments[1].wholeRange() ? wholeOf(arguments[1]) : widen(intArgument(arguments[1]));
    const int64_t bytes = backend::byteSize(access.access, access.type);
    const Ssa room = plus(size, 1 - bytes);
    guard(holds(Condition::Below, place,
                bytes == 1 ? size : ir.select(holdsFor(Condition::Less, room, 0), ir.i64(0), room)),
          Reason::Bounds);
    const backend::Memory memory{.base = buffer,
                                 .offset = sizeof(vm::Buffer),
                                 .alias = alias::kBuffers,
                                 .index = place,
                                 .access = access.access};
    if (access.type == Type::I64) {
        if (!access.isWrite)
            return Operand::integer(ir.load(Type::I64, memory));
        Attempt attempt(*this, true);
        ir.store(memory, requireInteger(attempt, arguments[2]));
        return Operand{};
    }
    if (access.isWrite) {
        const Ssa value =
            access.type == Type::I32 ? bitsArgument(arguments[2]) : numberArgument(arguments[2]);
        ir.store(memory,
                 access.type == Type::F32 ? ir.unary(Op::FloatConvert, Type::F32, value) : value);
        return Operand{};
    }
    if (access.type == Type::I32)
        return Operand::whole(ir.unary(access.range.low < 0 ? Op::SignExtend : Op::ZeroExtend,
                                       Type::I64, ir.load(Type::I32, memory)),
                              access.range);

    // Until it is canonical the value could pass for a pointer, and no pass keeps such a load
    // across a safepoint.
    const Ssa loaded = ir.load(access.type, memory);
    const Ssa number =
        access.type == Type::F32 ? ir.unary(Op::FloatConvert, Type::F64, loaded) : loaded;
    Attempt attempt(*this, false);
    attempt.prefer(holds(Condition::Ordered, number, number));
    return attempt.finish(Operand::number(number), [&] {
        return Operand::number(
            ir.binary(Op::FloatCopySign, ir.constant(Type::F64, vm::Value::kCanonicalNan), number));
    });
}

} // namespace kalua::jit
