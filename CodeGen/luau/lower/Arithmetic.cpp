#include "lower/Arithmetic.h"

#include "bytecode/Arithmetic.h"
#include "lower/Metamethods.h"
#include "lower/Userdata.h"

namespace kalua::jit {

using vm::Metamethod;

namespace {

std::optional<Range> exactRange(std::initializer_list<__int128_t> corners) {
    const auto [low, high] = std::minmax(corners);
    if (low < -Range::kExact || high > Range::kExact)
        return std::nullopt;
    return Range{static_cast<int64_t>(low), static_cast<int64_t>(high)};
}

std::optional<Range> productRange(Range x, Range y) {
    // Zero times a negative number is -0.
    if (x.low <= 0 && y.low <= 0 && (x.low < 0 || y.low < 0))
        return std::nullopt;
    using Wide = __int128_t;
    return exactRange(
        {Wide{x.low} * y.low, Wide{x.low} * y.high, Wide{x.high} * y.low, Wide{x.high} * y.high});
}

Ssa floatArithmetic(VmBuilder& ir, Metamethod method, Ssa x, Ssa y) {
    switch (method) {
    case Metamethod::Add: return ir.binary(Op::FloatAdd, x, y);
    case Metamethod::Sub: return ir.binary(Op::FloatSub, x, y);
    case Metamethod::Mul: return ir.binary(Op::FloatMul, x, y);
    case Metamethod::Div: return ir.binary(Op::FloatDiv, x, y);
    case Metamethod::FloorDiv: return ir.unary(Op::FloatFloor, ir.binary(Op::FloatDiv, x, y));
    case Metamethod::Mod:
        return ir.binary(
            Op::FloatSub, x,
            ir.binary(Op::FloatMul, floatArithmetic(ir, Metamethod::FloorDiv, x, y), y));
    default: return ir.unary(Op::FloatNeg, x);
    }
}

/// Whether `% divisor` is worth doing without a division. That by a power of two has none anyway.
bool hasUsefulReciprocal(const Graph& g, const Operand& divisor) {
    const std::optional<Range> whole = divisor.isConstant() ? divisor.wholeRange() : std::nullopt;
    return g.options.multipliesForModulo && g.speculation.takesShortcut(Reason::Remainder) &&
           whole && whole->low > 0 && kUint32.contains(*whole) &&
           !std::has_single_bit(static_cast<uint64_t>(whole->low));
}

/// In whole numbers, since not every C library's `fma` is exact.
bool isRoundedDown(double reciprocal, uint32_t divisor) {
    constexpr int kDigits = std::numeric_limits<double>::digits;
    int exponent = 0;
    const auto digits =
        static_cast<uint64_t>(std::ldexp(std::frexp(reciprocal, &exponent), kDigits));
    return __uint128_t{digits} * divisor < __uint128_t{1} << (kDigits - exponent);
}

// With the reciprocal rounded up, the quotient of a dividend that is not negative is never less
// than a division gives. Its product with the divisor is exact, so if it is more, the remainder
// comes out negative. The processor need not wait for those tests.
Ssa moduloByReciprocal(Graph& g, Ssa x, double divisor) {
    VmBuilder& ir = g.ir;
    constexpr double kLargest = double{Range::kExact} / 2;
    double reciprocal = 1 / divisor;
    if (isRoundedDown(reciprocal, static_cast<uint32_t>(divisor)))
        reciprocal = std::nextafter(reciprocal, 1);
    const Ssa quotient = ir.unary(Op::FloatFloor, ir.binary(Op::FloatMul, x, ir.f64(reciprocal)));
    const Ssa rest = ir.binary(Op::FloatSub, x, ir.binary(Op::FloatMul, quotient, ir.f64(divisor)));
    g.exits.guard(ir.holds(Condition::LessEqual, ir.f64(0), x), Reason::Remainder);
    g.exits.guard(ir.holds(Condition::Less, x, ir.f64(kLargest)), Reason::Remainder);
    g.exits.guard(ir.holds(Condition::LessEqual, ir.f64(0), rest), Reason::Remainder);
    ++g.applied.reciprocalModulos;
    return rest;
}

bool leadsToIndex(Graph& g, Metamethod method, const Operand& a, const Operand& b) {
    const auto mayBeWhole = [](const Operand& operand) {
        return operand.isConstant() ? operand.wholeRange().has_value()
                                    : operand.mayBe(types::kNumber);
    };
    return (method == Metamethod::Add || method == Metamethod::Sub || method == Metamethod::Mul) &&
           g.speculation.expectsFastPath() && mayBeWhole(a) && mayBeWhole(b) &&
           isWorthKeepingWhole(g, g.frame.pc() + 1, g.frame.current().a);
}

/// The product of two whole numbers whose ranges alone do not show that it is one.
Operand guardedProduct(Graph& g, const Operand& a, const Operand& b) {
    VmBuilder& ir = g.ir;
    // No array is longer, and the product of two such is exact.
    constexpr int64_t most = vm::Table::kMaxItems;
    std::array<Range, 2> ranges{*a.wholeRange(), *b.wholeRange()};
    const std::array factors{ir.wholeOf(a), ir.wholeOf(b)};
    for (const size_t side : {0, 1}) {
        Range& range = ranges[side];
        if (!Range{-most, most}.contains(range))
            g.exits.guard(
                ir.holdsFor(Condition::BelowEqual, ir.plus(factors[side], most), 2 * most),
                Reason::Index);
        range = {std::clamp(range.low, -most, most), std::clamp(range.high, -most, most)};
    }
    const Ssa product = ir.binary(Op::Mul, factors[0], factors[1]);
    const std::optional<Range> range = productRange(ranges[0], ranges[1]);
    if (!range) // zero times a negative number is -0
        g.exits.guard(ir.binary(Op::Or, ir.isSet(product),
                                ir.holdsFor(Condition::GreaterEqual,
                                            ir.binary(Op::Or, factors[0], factors[1]), 0)),
                      Reason::Index);
    return Operand::whole(product, range.value_or(Range{-most * most, most * most}));
}

bool expectsVector(Graph& g, Metamethod method, const Operand& a, const Operand& b) {
    if (method == Metamethod::Mod || method == Metamethod::Pow ||
        !(a.mayBe(types::kVector) || b.mayBe(types::kVector)))
        return false;
    if (!g.speculation.isProfiled() || g.speculation.feedback() == 0)
        return g.speculation.mayGuess() &&
               (a.is(types::kVector) || b.is(types::kVector) ||
                (!g.speculation.isProfiled() &&
                 g.frame.proto()->notes[g.frame.pc()].result == vm::TypeHint::Vector));
    // An instruction that had never run was taken to be on numbers, so one failure says nothing.
    return g.speculation.mayAssume() &&
           (g.speculation.feedback() & ~vm::feedback::kNumber) == vm::feedback::kVector;
}

Ssa lanesOrSplat(Graph& g, const Operand& operand) {
    VmBuilder& ir = g.ir;
    const auto splat = [&] {
        Attempt attempt(g, OnFailure::Exit);
        attempt.require(ir.hasType(operand, types::kNumber), Reason::Type);
        return ir.splat(kVectorLanes, ir.unary(Op::FloatConvert, Type::F32, ir.floatOf(operand)));
    };
    if (operand.is(types::kVector))
        return ir.lanesOf(operand);
    if (!operand.mayBe(types::kVector))
        return splat();
    Join join(g);
    const BlockId scalar = ir.split(ir.hasType(operand, types::kVector));
    join.add(Operand::lanes(ir.lanesOf(operand)));
    ir.setBlock(scalar);
    join.add(Operand::lanes(splat()));
    return join.close().ssa;
}

Operand vectorArithmetic(Graph& g, Metamethod method, const Operand& a, const Operand& b) {
    VmBuilder& ir = g.ir;
    Attempt attempt(g, OnFailure::Exit);
    g.exits.takeSnapshot();
    if (method == Metamethod::Negate)
        return Operand::lanes(
            ir.vectorUnary(Op::VectorNeg, kVectorLanes, requireLanes(g, attempt, a)));
    if (method == Metamethod::Add || method == Metamethod::Sub) {
        const Ssa x = requireLanes(g, attempt, a);
        return Operand::lanes(
            ir.vectorBinary(method == Metamethod::Add ? Op::VectorAdd : Op::VectorSub, kVectorLanes,
                            x, requireLanes(g, attempt, b)));
    }
    if (!a.is(types::kVector) && !b.is(types::kVector))
        g.exits.guard(
            ir.binary(Op::Or, ir.hasType(a, types::kVector), ir.hasType(b, types::kVector)),
            Reason::Type);
    const Ssa x = lanesOrSplat(g, a);
    const Ssa y = lanesOrSplat(g, b);
    if (method != Metamethod::FloorDiv)
        return Operand::lanes(ir.vectorBinary(
            method == Metamethod::Mul ? Op::VectorMul : Op::VectorDiv, kVectorLanes, x, y));
    // As a float, a quotient just under a whole number would round up to it.
    Ssa lanes = x;
    for (unsigned lane = 0; lane < vm::kLaneCount; ++lane) {
        const auto widened = [&](Ssa from) {
            return ir.unary(Op::FloatConvert, Type::F64, ir.extractLane(kVectorLanes, from, lane));
        };
        const Ssa dividend = widened(x);
        const Ssa quotient = floatArithmetic(ir, method, dividend, widened(y));
        lanes = ir.insertLane(kVectorLanes, lanes, lane,
                              ir.unary(Op::FloatConvert, Type::F32, quotient));
    }
    return Operand::lanes(lanes);
}

} // namespace

std::optional<Operand> wholeArithmetic(VmBuilder& ir, Metamethod method, const Operand& a,
                                       const Operand& b) {
    const std::optional<Range> x = a.wholeRange();
    const std::optional<Range> y = b.wholeRange();
    if (!x || !y)
        return std::nullopt;
    const auto give = [&](std::optional<Range> range, Op op) -> std::optional<Operand> {
        if (!range)
            return std::nullopt;
        if (range->low == range->high)
            return Operand::constant(static_cast<double>(range->low));
        return Operand::whole(ir.binary(op, ir.wholeOf(a), ir.wholeOf(b)), *range);
    };
    switch (method) {
    case Metamethod::Add: return give(exactRange({x->low + y->low, x->high + y->high}), Op::Add);
    case Metamethod::Sub: return give(exactRange({x->low - y->high, x->high - y->low}), Op::Sub);
    case Metamethod::Mul: return give(productRange(*x, *y), Op::Mul);
    case Metamethod::Negate:
        if (x->low <= 0 && x->high >= 0)
            return std::nullopt;
        if (a.isConstant())
            return Operand::constant(-a.value().asNumber());
        return Operand::whole(ir.unary(Op::Neg, a.ssa), {-x->high, -x->low});
    case Metamethod::Mod:
    case Metamethod::FloorDiv: break;
    default: return std::nullopt;
    }

    // Within this bound, rounding cannot carry a quotient across a whole number.
    if (y->low <= 0 || !exactRange({x->low - y->high, x->high + y->high}))
        return std::nullopt;
    const bool isModulo = method == Metamethod::Mod;
    const Range range =
        isModulo ? Range{0, y->high - 1}
                 : Range{std::min<int64_t>(x->low, 0), std::max<int64_t>(x->high, 0) / y->low};
    const Ssa dividend = ir.wholeOf(a);
    if (b.isConstant() && std::has_single_bit(static_cast<uint64_t>(y->low)))
        return Operand::whole(isModulo ? ir.apply(Op::And, dividend, y->low - 1)
                                       : ir.apply(Op::ShiftRightSigned, dividend,
                                                  std::countr_zero(static_cast<uint64_t>(y->low))),
                              range);
    const Ssa divisor = ir.wholeOf(b);
    if (x->low >= 0)
        return Operand::whole(
            ir.binary(isModulo ? Op::RemUnsigned : Op::DivUnsigned, dividend, divisor), range);
    const Ssa remainder = ir.binary(Op::Rem, dividend, divisor);
    const Ssa isNegative = ir.apply(Op::ShiftRightSigned, remainder, 63);
    return Operand::whole(isModulo ? ir.add(remainder, ir.binary(Op::And, isNegative, divisor))
                                   : ir.add(ir.binary(Op::Div, dividend, divisor), isNegative),
                          range);
}

Ssa power(VmBuilder& ir, Ssa base, const Operand& exponent, bool isConstantPower) {
    const double known = exponent.isConstant() ? exponent.value().asNumber() : 0;
    if (known == 2)
        return ir.binary(Op::FloatMul, base, base);
    if (isConstantPower && known == 3)
        return ir.binary(Op::FloatMul, ir.binary(Op::FloatMul, base, base), base);
    if (isConstantPower && known == 0.5)
        return ir.unary(Op::FloatSqrt, base);
    return ir.callPure(Type::F64, ir.address(vm::power), std::array{base, ir.floatOf(exponent)});
}

void arithmetic(Graph& g, Inliner& inliner, Metamethod method, Operand a, Operand b,
                bool isConstantPower) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    if (leadsToIndex(g, method, a, b)) {
        const bool areSame = a.isSame(b);
        a = learnWhole(g, a);
        b = areSame ? a : learnWhole(g, b);
        if (method == Metamethod::Mul && !productRange(*a.wholeRange(), *b.wholeRange()))
            return frame.setResult(guardedProduct(g, a, b));
    }
    if (const std::optional<Operand> whole = wholeArithmetic(ir, method, a, b))
        return frame.setResult(*whole);
    if (inlineMetamethod(g, inliner, method, a, b))
        return;
    a = g.objects.materialize(a);
    b = g.objects.materialize(b);
    if (const std::optional<Operand> result = applyHostOperator(g, method, a, b))
        return frame.setResult(*result);
    if (expectsVector(g, method, a, b))
        return frame.setResult(vectorArithmetic(g, method, a, b));

    const auto fallback = [&] {
        const Ssa left = storable(g, a);
        return Operand::boxed(g.runtime.callHelper(
            Helper::Arithmetic, {left, storable(g, b), ir.i32(static_cast<int>(method))}));
    };
    if (!a.mayBe(types::kNumber) || !b.mayBe(types::kNumber))
        return frame.setResult(fallback());

    Attempt attempt(g, onOtherType(g));
    // `pow` may give a number for a NaN, and negation would turn a value's bits into another NaN.
    const bool checksOperands =
        attempt.exits() || method == Metamethod::Pow || method == Metamethod::Negate;
    const Ssa x = checksOperands ? requireNumber(g, attempt, a) : ir.floatOf(a);
    const Ssa y = checksOperands ? requireNumber(g, attempt, b) : ir.floatOf(b);
    Ssa number{};
    if (method == Metamethod::Pow)
        number = power(ir, x, b, isConstantPower);
    else if (method == Metamethod::Mod && attempt.exits() && hasUsefulReciprocal(g, b))
        number = moduloByReciprocal(g, x, b.value().asNumber());
    else
        number = floatArithmetic(ir, method, x, y);
    if (!checksOperands && !(a.is(types::kNumber) && b.is(types::kNumber)))
        attempt.prefer(ir.holds(Condition::Ordered, number, number));
    frame.setResult(attempt.finish(Operand::number(number), fallback));
}

} // namespace kalua::jit
