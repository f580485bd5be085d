// Arithmetic and comparison.
#include "bytecode/Arithmetic.h"
#include "engine/Helpers.h"
#include "translate/Translator.h"

namespace kalua::jit {

using vm::Metamethod;

namespace {

constexpr auto kLanes = backend::Lanes::F32x4;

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

/// Values that are equal exactly when their bits are.
bool hasPlainIdentity(const Operand& operand) {
    return operand.is(types::kNil | types::kBoolean | types::kFunction | types::kBuffer) ||
           (operand.isConstant() && operand.is(types::kString) &&
            operand.value().asString()->isShort());
}

} // namespace

std::optional<Operand> Translator::wholeArithmetic(Metamethod method, const Operand& a,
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
        return Operand::whole(ir.binary(op, wholeOf(a), wholeOf(b)), *range);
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
    const Ssa dividend = wholeOf(a);
    if (b.isConstant() && std::has_single_bit(static_cast<uint64_t>(y->low)))
        return Operand::whole(isModulo ? apply(Op::And, dividend, y->low - 1)
                                       : apply(Op::ShiftRightSigned, dividend,
                                               std::countr_zero(static_cast<uint64_t>(y->low))),
                              range);
    const Ssa divisor = wholeOf(b);
    if (x->low >= 0)
        return Operand::whole(
            ir.binary(isModulo ? Op::RemUnsigned : Op::DivUnsigned, dividend, divisor), range);
    const Ssa remainder = ir.binary(Op::Rem, dividend, divisor);
    const Ssa isNegative = apply(Op::ShiftRightSigned, remainder, 63);
    return Operand::whole(isModulo ? add(remainder, ir.binary(Op::And, isNegative, divisor))
                                   : add(ir.binary(Op::Div, dividend, divisor), isNegative),
                          range);
}

Ssa Translator::floatArithmetic(Metamethod method, Ssa x, Ssa y) {
    switch (method) {
    case Metamethod::Add: return ir.binary(Op::FloatAdd, x, y);
    case Metamethod::Sub: return ir.binary(Op::FloatSub, x, y);
    case Metamethod::Mul: return ir.binary(Op::FloatMul, x, y);
    case Metamethod::Div: return ir.binary(Op::FloatDiv, x, y);
    case Metamethod::FloorDiv: return ir.unary(Op::FloatFloor, ir.binary(Op::FloatDiv, x, y));
    case Metamethod::Mod:
        return ir.binary(Op::FloatSub, x,
                         ir.binary(Op::FloatMul, floatArithmetic(Metamethod::FloorDiv, x, y), y));
    default: return ir.unary(Op::FloatNeg, x);
    }
}

Ssa Translator::power(Ssa base, const Operand& exponent, bool isConstantPower) {
    const double known = exponent.isConstant() ? exponent.value().asNumber() : 0;
    if (known == 2)
        return ir.binary(Op::FloatMul, base, base);
    if (isConstantPower && known == 3)
        return ir.binary(Op::FloatMul, ir.binary(Op::FloatMul, base, base), base);
    if (isConstantPower && known == 0.5)
        return ir.unary(Op::FloatSqrt, base);
    return ir.callPure(Type::F64, ir.address(vm::power), std::array{base, floatOf(exponent)});
}

bool Translator::expectsVector(Metamethod method, const Operand& a, const Operand& b) const {
    if (method == Metamethod::Mod || method == Metamethod::Pow ||
        !(a.mayBe(types::kVector) || b.mayBe(types::kVector)))
        return false;
    if (!isProfiled() || feedback() == 0)
        return mayGuess() && (a.is(types::kVector) || b.is(types::kVector) ||
                              top->proto->notes[top->pc].result == vm::TypeHint::Vector);
    return mayGuess() && (feedback() & ~vm::feedback::kNumber) == vm::feedback::kVector;
}

Ssa Translator::lanesOrSplat(const Operand& operand) {
    const auto splat = [&] {
        Attempt attempt(*this, true);
        attempt.require(hasType(operand, types::kNumber), Reason::Type);
        return ir.splat(kLanes, ir.unary(Op::FloatConvert, Type::F32, floatOf(operand)));
    };
    if (operand.is(types::kVector))
        return lanesOf(operand);
    if (!operand.mayBe(types::kVector))
        return splat();
    Join join(*this);
    const BlockId scalar = split(hasType(operand, types::kVector));
    join.add(Operand::lanes(lanesOf(operand)));
    ir.setBlock(scalar);
    join.add(Operand::lanes(splat()));
    return join.close().ssa;
}

Operand Translator::vectorArithmetic(Metamethod method, const Operand& a, const Operand& b) {
    Attempt attempt(*this, true);
    takeSnapshot();
    if (method == Metamethod::Negate)
        return Operand::lanes(ir.vectorUnary(Op::VectorNeg, kLanes, requireLanes(attempt, a)));
    if (method == Metamethod::Add || method == Metamethod::Sub) {
        const Ssa x = requireLanes(attempt, a);
        return Operand::lanes(
            ir.vectorBinary(method == Metamethod::Add ? Op::VectorAdd : Op::VectorSub, kLanes, x,
                            requireLanes(attempt, b)));
    }
    if (!a.is(types::kVector) && !b.is(types::kVector))
        guard(ir.binary(Op::Or, hasType(a, types::kVector), hasType(b, types::kVector)),
              Reason::Type);
    const Ssa x = lanesOrSplat(a);
    const Ssa y = lanesOrSplat(b);
    if (method != Metamethod::FloorDiv)
        return Operand::lanes(ir.vectorBinary(
            method == Metamethod::Mul ? Op::VectorMul : Op::VectorDiv, kLanes, x, y));
    // As a float, a quotient just under a whole number would round up to it.
    Ssa lanes = x;
    for (unsigned lane = 0; lane < 3; ++lane) {
        const auto widened = [&](Ssa from) {
            return ir.unary(Op::FloatConvert, Type::F64, ir.extractLane(kLanes, from, lane));
        };
        const Ssa dividend = widened(x);
        const Ssa quotient = floatArithmetic(method, dividend, widened(y));
        lanes = ir.insertLane(kLanes, lanes, lane, ir.unary(Op::FloatConvert, Type::F32, quotient));
    }
    return Operand::lanes(lanes);
}

void Translator::arithmetic(Metamethod method, Operand a, Operand b, bool isConstantPower) {
    if (const std::optional<Operand> whole = wholeArithmetic(method, a, b))
        return setResult(*whole);
    if (inlineMetamethod(method, a, b))
        return;
    a = materialize(a);
    b = materialize(b);
    if (expectsVector(method, a, b))
        return setResult(vectorArithmetic(method, a, b));

    const auto fallback = [&] {
        const Ssa left = storable(a);
        return Operand::boxed(
            help(Helper::Arithmetic, {left, storable(b), ir.i32(static_cast<int>(method))}));
    };
    if (!a.mayBe(types::kNumber) || !b.mayBe(types::kNumber))
        return setResult(fallback());

    Attempt attempt(*this, speculates() && mayGuess() && feedback() == 0);
    // `pow` may give a number for a NaN, and negation would turn a value's bits into another NaN.
    const bool checksOperands =
        attempt.speculates || method == Metamethod::Pow || method == Metamethod::Negate;
    const Ssa x = checksOperands ? requireNumber(attempt, a) : floatOf(a);
    const Ssa y = checksOperands ? requireNumber(attempt, b) : floatOf(b);
    const Ssa number =
        method == Metamethod::Pow ? power(x, b, isConstantPower) : floatArithmetic(method, x, y);
    if (!checksOperands && !(a.is(types::kNumber) && b.is(types::kNumber)))
        attempt.prefer(holds(Condition::Ordered, number, number));
    setResult(attempt.finish(Operand::number(number), fallback));
}

void Translator::jumpOnOutcome(Attempt& attempt, Ssa fast, Metamethod method, const Operand& a,
                               const Operand& b, bool jumpsIf) {
    const int target = jumpTarget();
    const State before = state;
    branchTo(jumpsIf ? fast : opposite(fast), target);
    const BlockId fallsThrough = ir.block();
    if (!attempt.enterFallback())
        return;
    if (isReachable)
        top->edges[top->pc + 1].push_back({fallsThrough, state});
    state = before;
    isReachable = true;
    const Ssa left = storable(a);
    const Ssa outcome = help(Helper::Compare, {left, storable(b), ir.i32(static_cast<int>(method))},
                             alias::kAll, Type::I32);
    branchTo(jumpsIf ? isSet(outcome) : isNull(outcome), target);
}

void Translator::compareOrder(Metamethod method, Operand a, Operand b, bool jumpsIf) {
    if (inlineComparison(method, a, b, jumpsIf))
        return;
    a = materialize(a);
    b = materialize(b);
    const Condition condition = method == Metamethod::Lt ? Condition::Less : Condition::LessEqual;
    const bool areStrings = feedback() == vm::feedback::kString && mayGuess();
    Attempt attempt(*this, speculates() && mayGuess() && feedback() == 0);
    Ssa outcome{};
    if (areStrings) {
        const std::array strings{guardPointer(a, types::kString), guardPointer(b, types::kString)};
        outcome = holdsFor(condition,
                           ir.callPure(Type::I32, ir.address(direct::compareStrings), strings), 0);
    } else if (a.wholeRange() && b.wholeRange()) {
        outcome = holds(condition, wholeOf(a), wholeOf(b));
    } else if (attempt.speculates) {
        const Ssa x = requireNumber(attempt, a);
        outcome = holds(condition, x, requireNumber(attempt, b));
    } else {
        const Ssa x = floatOf(a);
        const Ssa y = floatOf(b);
        if (!a.is(types::kNumber) || !b.is(types::kNumber))
            attempt.prefer(holds(Condition::Ordered, x, y));
        outcome = holds(condition, x, y);
    }
    jumpOnOutcome(attempt, outcome, method, a, b, jumpsIf);
}

std::optional<Ssa> Translator::plainEquality(const Operand& a, const Operand& b) {
    if (!a.mayBe(b.types))
        return truth(false);
    if (a.wholeRange() && b.wholeRange())
        return equal(wholeOf(a), wholeOf(b));
    if (a.is(types::kNumber) || b.is(types::kNumber))
        return equal(floatOf(a), floatOf(b));
    if (a.is(types::kInteger) && b.is(types::kInteger)) {
        const Ssa left = integerOf(a);
        return equal(left, integerOf(b));
    }
    const bool isTable = a.is(types::kTable) || b.is(types::kTable);
    if (!hasPlainIdentity(a) && !hasPlainIdentity(b) &&
        !(isTable && speculates() && assumeUnused(vm::bitOf(Metamethod::Eq))))
        return std::nullopt;
    if (a.isVirtual() || b.isVirtual() || (a.isConstant() && b.isConstant()))
        return truth(a.isSame(b));
    return equal(bitsOf(a), bitsOf(b));
}

void Translator::compareEqual(Operand a, Operand b, bool jumpsIf) {
    if (const std::optional<Ssa> same = plainEquality(a, b))
        return branchTo(jumpsIf ? *same : opposite(*same), jumpTarget());
    if (inlineComparison(Metamethod::Eq, a, b, jumpsIf))
        return;
    a = materialize(a);
    b = materialize(b);
    const bool hasNoHandlers = speculates() && assumeUnused(vm::bitOf(Metamethod::Eq));
    const Ssa x = boxed(a);
    const Ssa y = boxed(b);
    if (isCompact()) {
        const Ssa same = callRoutine(Routine::Equal, {x, y}, Type::I32);
        return branchTo(jumpsIf ? isSet(same) : isNull(same), jumpTarget());
    }
    const Operand left = Operand::boxed(x, a.types);

    const BlockId notNumber = split(hasType(left, types::kNumber));
    const Ssa sameNumber = equal(floatOf(a), floatOf(b));
    branchTo(jumpsIf ? sameNumber : opposite(sameNumber), jumpTarget());
    top->edges[top->pc + 1].push_back({ir.block(), state});

    // The tags from Function up are equal by their bits, unless a table's metatable says otherwise.
    ir.setBlock(notNumber);
    Attempt attempt(*this, false);
    Join plain(*this);
    const BlockId notByIdentity =
        split(holds(Condition::AboveEqual, x, word(vm::tagBits(vm::Tag::Function))));
    if (!hasNoHandlers) {
        const BlockId notTable = split(hasTag(x, vm::Tag::Table));
        requireNoMetamethod(attempt, pointerOf(left, types::kTable), Metamethod::Eq);
        plain.add();
        ir.setBlock(notTable);
    }
    plain.add();
    ir.setBlock(notByIdentity);
    attempt.prefer(hasTag(x, vm::Tag::String));
    attempt.prefer(holdsFor(Condition::BelowEqual,
                            fixed(Type::I32, pointerOf(left, types::kString), offset::kStringSize),
                            vm::String::kMaxShort));
    plain.add();
    plain.close();
    jumpOnOutcome(attempt, equal(x, y), Metamethod::Eq, left, Operand::boxed(y), jumpsIf);
}

} // namespace kalua::jit
