// `bit32` and `integer`.
#pragma once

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
        if (op == Op::Rem || op == Op::RemUnsigned)
            g.exits.guard(ir.isSet(other), Reason::Bounds);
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

inline std::optional<Operand> testBits(Graph& g, Arguments arguments) {
    const std::optional<Ssa> bits = bitsAfter(g, Op::And, arguments);
    return bits ? std::optional(g.ir.booleanOf(g.ir.isSet(*bits))) : std::nullopt;
}

inline std::optional<Operand> extractBits(Graph& g, Arguments arguments) {
    VmBuilder& ir = g.ir;
    const std::optional<Range> size =
        arguments.size() >= 3 ? arguments[2].wholeRange() : Range{1, 1};
    if (arguments.size() < 2 || !size || size->low != size->high || size->low < 1 ||
        size->low > kBitWidth)
        return std::nullopt;
    const Ssa bits = bitsArgument(g, arguments[0]);
    const Ssa first = intArgument(g, arguments[1]);
    g.exits.guard(ir.holdsFor(Condition::BelowEqual, first, kBitWidth - size->low), Reason::Bounds);
    const int64_t mask = (int64_t{1} << size->low) - 1;
    return Operand::whole(ir.widen(ir.apply(Op::And, ir.binary(Op::ShiftRight, bits, first), mask)),
                          {0, mask});
}

inline Ssa integerArgument(Graph& g, const Operand& operand) {
    g.exits.takeSnapshot(); // its guards lie on one of two paths
    Attempt attempt(g, OnFailure::Exit);
    return requireInteger(g, attempt, operand);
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

inline Operand createInteger(Graph& g, const Operand& number) {
    g.exits.takeSnapshot();
    Attempt attempt(g, OnFailure::Exit);
    return Operand::integer(requireIndex(g, attempt, number));
}

inline Operand integerToNumber(Graph& g, const Operand& integer) {
    return Operand::number(g.ir.unary(Op::IntToFloat, Type::F64, integerArgument(g, integer)));
}

} // namespace kalua::jit::builtins
