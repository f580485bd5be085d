// `bit32` and `integer`.
#pragma once

#include "lib/Integers.h"
#include "lower/builtins/Lowering.h"

namespace kalua::jit::builtins {

inline constexpr int kBitWidth = 32;

// For `bit32` and `integer` alike. `operandAt` gives an argument as the library's kind of word.
inline std::optional<Ssa> bitOperation(Graph& g, Op op, size_t count,
                                       const std::function<Ssa(size_t)>& operandAt) {
    VmBuilder& ir = g.ir;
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
            g.exits.guard(ir.holdsFor(Condition::Below, other, width), Reason::Bounds);
        }
        bits = ir.binary(op, bits, other);
    }
    return bits;
}

inline std::optional<Ssa> bitsAfter(Graph& g, Op op, Arguments arguments) {
    const bool isShift = backend::info(op).signature == backend::Signature::Shift;
    return bitOperation(g, op, arguments.size(), [&](size_t index) {
        return isShift && index == 1 ? intArgument(g, arguments[1])
                                     : bitsArgument(g, arguments[index]);
    });
}

template <Op op>
std::optional<Operand> onBits(Graph& g, Arguments arguments) {
    const std::optional<Ssa> bits = bitsAfter(g, op, arguments);
    if (!bits)
        return std::nullopt;
    Range range = kUint32;
    for (const Operand& argument : arguments)
        if (const std::optional<Range> mask = argument.wholeRange();
            op == Op::And && mask && kUint32.contains(*mask))
            range.high = std::min(range.high, mask->high);
    if (const std::optional<Range> distance = arguments.back().wholeRange();
        op == Op::ShiftRight && distance && Range{0, kBitWidth - 1}.contains(*distance))
        range.high >>= distance->low;
    return Operand::whole(g.ir.widen(*bits), range);
}

template <typename T>
Operand testBits(Graph& g, Arguments arguments) {
    Ssa bits = argumentAs<T>(g, arguments[0]);
    for (const Operand& other : arguments.subspan(1))
        bits = g.ir.binary(Op::And, bits, argumentAs<T>(g, other));
    return g.ir.booleanOf(g.ir.isSet(bits));
}

/// As lib::BitField.
struct Field {
    Ssa first;
    Ssa mask; ///< not shifted to `first` yet
};

/// `place` is the first bit and an optional width.
template <typename T>
Field guardField(Graph& g, Arguments place) {
    VmBuilder& ir = g.ir;
    const Ssa first = argumentAs<lib::Signed<T>>(g, place[0]);
    const Ssa width =
        place.size() > 1 ? argumentAs<lib::Signed<T>>(g, place[1]) : ir.like(first, 1);
    const Ssa spare = ir.binary(Op::Sub, ir.like(first, lib::kWidth<T>), width);
    g.exits.guard(ir.holdsFor(Condition::Below, spare, lib::kWidth<T>), Reason::Bounds);
    g.exits.guard(ir.holds(Condition::BelowEqual, first, spare), Reason::Bounds);
    return {first, ir.binary(Op::ShiftRight, ir.like(first, -1), spare)};
}

inline Operand wordOperand(VmBuilder& ir, Ssa word, Range range = kUint32) {
    return ir.typeOf(word) == Type::I64 ? Operand::integer(word)
                                        : Operand::whole(ir.widen(word), range);
}

template <typename T>
std::optional<Operand> extractBits(Graph& g, Arguments arguments) {
    VmBuilder& ir = g.ir;
    if (arguments.size() < 2)
        return std::nullopt;
    const Ssa bits = argumentAs<T>(g, arguments[0]);
    const Field field = guardField<T>(g, arguments.subspan(1));
    const Range width =
        arguments.size() > 2 ? arguments[2].wholeRange().value_or(kUint32) : Range{1, 1};
    return wordOperand(ir,
                       ir.binary(Op::And, ir.binary(Op::ShiftRight, bits, field.first), field.mask),
                       {0, (int64_t{1} << std::clamp<int64_t>(width.high, 1, kBitWidth)) - 1});
}

template <typename T>
std::optional<Operand> replaceBits(Graph& g, Arguments arguments) {
    VmBuilder& ir = g.ir;
    if (arguments.size() < 3)
        return std::nullopt;
    const Ssa bits = argumentAs<T>(g, arguments[0]);
    const Ssa with = argumentAs<T>(g, arguments[1]);
    const Field field = guardField<T>(g, arguments.subspan(2));
    const Ssa kept = ir.binary(
        Op::And, bits, ir.unary(Op::Not, ir.binary(Op::ShiftLeft, field.mask, field.first)));
    const Ssa added = ir.binary(Op::ShiftLeft, ir.binary(Op::And, with, field.mask), field.first);
    return wordOperand(ir, ir.binary(Op::Or, kept, added));
}

template <Op op>
std::optional<Operand> onIntegers(Graph& g, Arguments arguments) {
    const std::optional<Ssa> bits = bitOperation(g, op, arguments.size(), [&](size_t index) {
        return integerArgument(g, arguments[index]);
    });
    return bits ? std::optional(Operand::integer(*bits)) : std::nullopt;
}

template <Condition condition>
Operand comparison(Graph& g, const Operand& a, const Operand& b) {
    const Ssa left = integerArgument(g, a);
    return g.ir.booleanOf(g.ir.holds(condition, left, integerArgument(g, b)));
}

template <lib::Division kind>
Operand divide(Graph& g, const Operand& dividend, const Operand& divisor) {
    using enum lib::Division;
    VmBuilder& ir = g.ir;
    const Ssa a = integerArgument(g, dividend);
    const Ssa b = integerArgument(g, divisor);
    g.exits.guard(ir.isSet(b), Reason::Bounds);
    if (kind == Udiv || kind == Urem)
        return Operand::integer(ir.binary(kind == Udiv ? Op::DivUnsigned : Op::RemUnsigned, a, b));
    if (kind == Rem)
        return Operand::integer(ir.binary(Op::Rem, a, b));
    if (kind != Mod) {
        const Ssa isLowest = ir.apply(Op::Xor, a, INT64_MIN);
        g.exits.guard(ir.isSet(ir.binary(Op::Or, isLowest, ir.unary(Op::Not, b))), Reason::Bounds);
    }
    const Ssa quotient = ir.binary(Op::Div, a, b);
    if (kind == Div)
        return Operand::integer(quotient);
    const Ssa remainder = ir.binary(Op::Sub, a, ir.binary(Op::Mul, quotient, b));
    const Ssa signs = ir.apply(Op::ShiftRightSigned, ir.binary(Op::Xor, a, b), 63);
    const Ssa step = ir.select(ir.isSet(remainder), signs, ir.i64(0));
    return Operand::integer(kind == Idiv ? ir.add(quotient, step)
                                         : ir.add(remainder, ir.binary(Op::And, step, b)));
}

template <Condition isBetter>
Operand extremeInteger(Graph& g, Arguments arguments) {
    Ssa best = integerArgument(g, arguments[0]);
    for (const Operand& argument : arguments.subspan(1)) {
        const Ssa next = integerArgument(g, argument);
        best = g.ir.select(g.ir.holds(isBetter, next, best), next, best);
    }
    return Operand::integer(best);
}

inline Operand clampInteger(Graph& g, const Operand& value, const Operand& least,
                            const Operand& most) {
    const Operand low = Operand::integer(integerArgument(g, least));
    const Operand high = Operand::integer(integerArgument(g, most));
    g.exits.guard(g.ir.holds(Condition::LessEqual, low.ssa, high.ssa), Reason::Bounds);
    const Operand raised = extremeInteger<Condition::Greater>(g, std::array{value, low});
    return extremeInteger<Condition::Less>(g, std::array{raised, high});
}

inline Operand createInteger(Graph& g, const Operand& number) {
    g.exits.takeSnapshot();
    Attempt attempt(g, OnFailure::Exit);
    return Operand::integer(requireIndex(g, attempt, number));
}

inline Operand integerToNumber(Graph& g, const Operand& integer) {
    return Operand::number(g.ir.unary(Op::IntToFloat, Type::F64, integerArgument(g, integer)));
}

} // namespace kalua::jit::builtins
