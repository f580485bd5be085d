// `math`, step for step as lib/Numerics.h and bytecode/Arithmetic.h define it.
#pragma once

#include "lib/Numerics.h"
#include "lower/Arithmetic.h"
#include "lower/builtins/Lowering.h"

namespace kalua::jit::builtins {

namespace lib = vm::lib;

/// A call of a plain C++ function of one or two numbers.
template <auto function>
std::optional<Operand> callOf(Graph& g, Arguments arguments) {
    if (arguments.size() != (std::is_invocable_v<decltype(function), double> ? 1 : 2))
        return std::nullopt;
    std::vector<Ssa> numbers;
    for (const Operand& argument : arguments)
        numbers.push_back(guardNumber(g, argument));
    return Operand::number(g.ir.callPure(Type::F64, g.ir.address(function), numbers));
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

} // namespace kalua::jit::builtins
