// `math`, step for step as lib/Numerics.h and bytecode/Arithmetic.h define it.
#pragma once

#include "lib/Noise.h"
#include "lib/Numerics.h"
#include "lib/Random.h"
#include "lower/Arithmetic.h"
#include "lower/builtins/Lowering.h"

namespace kalua::jit::builtins {

inline std::vector<Ssa> guardNumbers(Graph& g, Arguments arguments) {
    std::vector<Ssa> numbers;
    for (const Operand& argument : arguments)
        numbers.push_back(guardNumber(g, argument));
    return numbers;
}

/// A call of a plain C++ function of one or two numbers.
template <auto function>
std::optional<Operand> callOf(Graph& g, Arguments arguments) {
    if (arguments.size() != (std::is_invocable_v<decltype(function), double> ? 1 : 2))
        return std::nullopt;
    return Operand::number(
        g.ir.callPure(Type::F64, g.ir.address(function), guardNumbers(g, arguments)));
}

inline std::optional<Operand> logarithm(Graph& g, Arguments arguments) {
    return arguments.size() == 1 ? callOf<lib::naturalLogarithm>(g, arguments)
                                 : callOf<lib::logarithm>(g, arguments);
}

inline Operand powerOf(Graph& g, const Operand& base, const Operand& exponent) {
    const Ssa x = guardNumber(g, base);
    guardNumber(g, exponent);
    return Operand::number(power(g.ir, x, exponent, false));
}

inline Operand squareRoot(Graph& g, const Operand& x) {
    return Operand::number(g.ir.unary(Op::FloatSqrt, guardNumber(g, x)));
}

inline Operand absolute(Graph& g, const Operand& x) {
    const std::optional<Range> whole = x.wholeRange();
    return whole && whole->low >= 0 ? x
                                    : Operand::number(g.ir.unary(Op::FloatAbs, guardNumber(g, x)));
}

template <Op op>
Operand rounded(Graph& g, const Operand& x) {
    return x.wholeRange() ? x : Operand::number(g.ir.unary(op, guardNumber(g, x)));
}

inline Operand roundToNearest(Graph& g, const Operand& value) {
    VmBuilder& ir = g.ir;
    const Ssa x = guardNumber(g, value);
    const Ssa half = ir.binary(Op::FloatCopySign, ir.f64(vm::kJustUnderHalf), x);
    return Operand::number(ir.unary(Op::FloatTrunc, ir.binary(Op::FloatAdd, x, half)));
}

inline Operand sign(Graph& g, const Operand& value) {
    VmBuilder& ir = g.ir;
    const Ssa x = guardNumber(g, value);
    const Ssa above = ir.holds(Condition::Greater, x, ir.f64(0));
    const Ssa difference = ir.binary(Op::Sub, above, ir.holds(Condition::Less, x, ir.f64(0)));
    return Operand::whole(ir.unary(Op::SignExtend, Type::I64, difference), {-1, 1});
}

inline Operand extremeOf(Graph& g, Arguments arguments, bool isLeast) {
    VmBuilder& ir = g.ir;
    Operand best =
        arguments[0].wholeRange() ? arguments[0] : Operand::number(guardNumber(g, arguments[0]));
    for (const Operand& next : arguments.subspan(1)) {
        if (const std::optional<Range> x = best.wholeRange(), y = next.wholeRange(); x && y) {
            const Ssa isBetter = ir.holds(isLeast ? Condition::Less : Condition::Greater,
                                          ir.wholeOf(next), ir.wholeOf(best));
            best = Operand::whole(
                ir.select(isBetter, ir.wholeOf(next), ir.wholeOf(best)),
                isLeast ? Range{std::min(x->low, y->low), std::min(x->high, y->high)}
                        : Range{std::max(x->low, y->low), std::max(x->high, y->high)});
        } else {
            const Ssa other = guardNumber(g, next);
            best = Operand::number(
                ir.binary(isLeast ? Op::FloatMin : Op::FloatMax, ir.floatOf(best), other));
        }
    }
    return best;
}

inline Operand minimum(Graph& g, Arguments arguments) {
    return extremeOf(g, arguments, true);
}

inline Operand maximum(Graph& g, Arguments arguments) {
    return extremeOf(g, arguments, false);
}

inline Operand clamp(Graph& g, const Operand& value, const Operand& least, const Operand& most) {
    const Ssa x = guardNumber(g, value);
    const Ssa low = guardNumber(g, least);
    const Ssa high = guardNumber(g, most);
    g.exits.guard(g.ir.holds(Condition::LessEqual, low, high), Reason::Bounds);
    return Operand::number(g.ir.binary(Op::FloatMin, g.ir.binary(Op::FloatMax, x, low), high));
}

inline Operand lerp(Graph& g, const Operand& start, const Operand& end, const Operand& share) {
    VmBuilder& ir = g.ir;
    const Ssa from = guardNumber(g, start);
    const Ssa to = guardNumber(g, end);
    const Ssa t = guardNumber(g, share);
    const Ssa step = ir.binary(Op::FloatMul, ir.binary(Op::FloatSub, to, from), t);
    const Ssa between = ir.binary(Op::FloatAdd, from, step);
    return Operand::number(ir.select(ir.equal(t, ir.f64(1)), to, between));
}

template <Op op>
Operand byDegree(Graph& g, const Operand& x) {
    return Operand::number(g.ir.binary(op, guardNumber(g, x), g.ir.f64(lib::kRadiansPerDegree)));
}

/// Compares the magnitude with infinity.
template <Condition condition>
Operand sizeIs(Graph& g, const Operand& x) {
    VmBuilder& ir = g.ir;
    const Ssa size = ir.unary(Op::FloatAbs, guardAnyNumber(g, x));
    return ir.booleanOf(ir.holds(condition, size, ir.f64(HUGE_VAL)));
}

inline constexpr int kMantissaBits = 52;
inline constexpr int kExponentBias = 1023;

/// A product with a power of two rounds as `ldexp` does.
inline Operand scale(Graph& g, const Operand& value, const Operand& power) {
    VmBuilder& ir = g.ir;
    const Ssa x = guardNumber(g, value);
    const Ssa exponent = intArgument(g, power);
    const Ssa biased = ir.plus(exponent, kExponentBias);
    Attempt attempt(g, OnFailure::FallBack);
    attempt.prefer(ir.holdsFor(Condition::Below, ir.plus(biased, -1), 2 * kExponentBias));
    const Ssa factor =
        ir.bitcast(Type::F64, ir.apply(Op::ShiftLeft, ir.widen(biased), kMantissaBits));
    return attempt.finish(Operand::number(ir.binary(Op::FloatMul, x, factor)), [&] {
        return Operand::number(
            ir.callPure(Type::F64, ir.address(lib::scale), std::array{x, exponent}));
    });
}

inline std::optional<Results> splitExponent(Graph& g, const Use& use) {
    VmBuilder& ir = g.ir;
    if (!g.speculation.mayGuess())
        return std::nullopt;
    const Ssa x = guardNumber(g, argumentsOf(g, use)[0]);
    const Ssa bits = ir.bitcast(Type::I64, x);
    const Ssa biased =
        ir.apply(Op::And, ir.apply(Op::ShiftRight, bits, kMantissaBits), 2 * kExponentBias + 1);
    const Ssa isNormal = ir.holdsFor(Condition::Below, ir.plus(biased, -1), 2 * kExponentBias);
    const Ssa exponent = ir.plus(biased, 1 - kExponentBias);
    const auto unlessNormal = [&](const Operand& value, const std::function<Operand()>& call) {
        Attempt attempt(g, OnFailure::FallBack);
        attempt.prefer(isNormal);
        return attempt.finish(value, call);
    };
    const Ssa mantissa = ir.binary(Op::Sub, bits, ir.apply(Op::ShiftLeft, exponent, kMantissaBits));
    const Operand first = unlessNormal(Operand::number(ir.bitcast(Type::F64, mantissa)), [&] {
        return Operand::number(ir.callPure(Type::F64, ir.address(lib::mantissaOf), std::array{x}));
    });
    return Results{first, unlessNormal(Operand::whole(exponent, kInt32), [&] {
                       const Ssa found =
                           ir.callPure(Type::I32, ir.address(lib::exponentOf), std::array{x});
                       return Operand::whole(ir.unary(Op::SignExtend, Type::I64, found), kInt32);
                   })};
}

inline std::optional<Results> splitFraction(Graph& g, const Use& use) {
    VmBuilder& ir = g.ir;
    if (!g.speculation.mayGuess())
        return std::nullopt;
    const Ssa x = guardNumber(g, argumentsOf(g, use)[0]);
    const Ssa whole = ir.unary(Op::FloatTrunc, x);
    const Ssa isInfinite = ir.equal(ir.unary(Op::FloatAbs, x), ir.f64(HUGE_VAL));
    const Ssa size = ir.select(isInfinite, ir.f64(0), ir.binary(Op::FloatSub, x, whole));
    return Results{Operand::number(whole), Operand::number(ir.binary(Op::FloatCopySign, size, x))};
}

inline std::optional<Operand> mapRange(Graph& g, Arguments arguments) {
    VmBuilder& ir = g.ir;
    if (arguments.size() != 5)
        return std::nullopt;
    const std::vector<Ssa> n = guardNumbers(g, arguments);
    const Ssa offset = ir.binary(Op::FloatSub, n[0], n[1]);
    const Ssa product = ir.binary(Op::FloatMul, offset, ir.binary(Op::FloatSub, n[4], n[3]));
    const Ssa quotient = ir.binary(Op::FloatDiv, product, ir.binary(Op::FloatSub, n[2], n[1]));
    return Operand::number(ir.binary(Op::FloatAdd, n[3], quotient));
}

inline Operand noise(Graph& g, Arguments arguments) {
    std::vector<Ssa> point = guardNumbers(g, arguments);
    point.resize(3, g.ir.f64(0));
    return Operand::number(g.ir.callPure(Type::F64, g.ir.address(lib::noise), point));
}

inline std::optional<Results> random(Graph& g, const Use& use) {
    VmBuilder& ir = g.ir;
    constexpr alias::Set writes = alias::of(alias::kHelperSlots);
    if (use.registers.empty())
        return Results{
            Operand::number(ir.callDirect(Type::F64, lib::randomFraction, {ir.global()}, writes))};
    if (!g.speculation.mayGuess() || use.registers.size() > 2)
        return std::nullopt;
    const std::vector<Operand> bounds = argumentsOf(g, use);
    const auto bound = [&](const Operand& operand) {
        return ir.unary(Op::SignExtend, Type::I64, intArgument(g, operand));
    };
    const Ssa low = bounds.size() == 2 ? bound(bounds[0]) : ir.i64(1);
    const Ssa span = ir.binary(Op::Sub, bound(bounds.back()), low);
    g.exits.guard(ir.holdsFor(Condition::Below, span, UINT32_MAX), Reason::Bounds);
    const Ssa choice =
        ir.callDirect(Type::I64, lib::randomBelow, {ir.global(), ir.plus(span, 1)}, writes);
    return Results{Operand::whole(ir.add(low, choice), kInt32)};
}

} // namespace kalua::jit::builtins
