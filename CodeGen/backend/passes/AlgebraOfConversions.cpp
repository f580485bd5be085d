// The rules for conversions, floats, comparisons and selects.
#include "passes/Algebra.h"

#include <bit>
#include <cmath>

namespace kalua::backend {
namespace {

/// A sum of this depth has at most eight terms of 32 bits, far from the 53 that a double holds.
constexpr int kDeepestSum = 3;

/// The integer condition that matches a float condition on numbers that are never NaN.
std::optional<Condition> withoutNan(Condition condition) {
    if (info(condition).onIntegers)
        return condition;
    const Condition opposite = negated(condition, Type::F64);
    return info(opposite).onIntegers ? std::optional(negated(opposite, Type::I64)) : std::nullopt;
}

} // namespace

Value Algebra::becomeCompare(Value value, Condition condition, Value a, Value b) {
    become(value, Op::Compare, {a, b});
    function_[value].condition = condition;
    return value;
}

bool Algebra::isWhole(Value value, int depth) const {
    if (type(value) != Type::F64)
        return false;
    switch (op(value)) {
    case Op::Constant: {
        const double number = floatValue(Type::F64, *constantOf(value));
        return std::abs(number) <= INT32_MAX && number == std::trunc(number);
    }
    case Op::IntToFloat: {
        const Value source = operand(value);
        return type(source) == Type::I32 || op(source) == Op::SignExtend ||
               possibleBits(source) <= UINT32_MAX;
    }
    case Op::FloatAdd:
    case Op::FloatSub:
        return depth < kDeepestSum && isWhole(operand(value), depth + 1) &&
               isWhole(operand(value, 1), depth + 1);
    default: return false;
    }
}

Value Algebra::wholeAsWord(Value value) {
    if (const std::optional<uint64_t> bits = constantOf(value)) {
        const auto number = static_cast<int64_t>(floatValue(Type::F64, *bits));
        return constant(Type::I64, static_cast<uint64_t>(number));
    }
    const Value a = operand(value);
    if (op(value) == Op::IntToFloat)
        return type(a) == Type::I32 ? emit(Op::SignExtend, Type::I64, {a}) : a;
    return emit(op(value) == Op::FloatAdd ? Op::Add : Op::Sub, Type::I64,
                {wholeAsWord(a), wholeAsWord(operand(value, 1))});
}

Value Algebra::wholeAsI32(Value value) {
    if (op(value) == Op::Constant)
        return constant(Type::I32, *constantOf(wholeAsWord(value)));
    return op(value) == Op::IntToFloat && type(operand(value)) == Type::I32 ? operand(value)
                                                                            : Value();
}

Value Algebra::simplifyConversion(Value value) {
    if (!function_[value].is(OpInfo::kPure))
        return {};
    const Value x = operand(value);
    const bool isExtended = op(x) == Op::SignExtend || op(x) == Op::ZeroExtend;
    switch (op(value)) {
    case Op::Bitcast:
        if (type(x) == type(value))
            return x;
        return op(x) == Op::Bitcast && isTransparent(x) ? become(value, Op::Bitcast, {operand(x)})
                                                        : Value();
    case Op::Truncate: return isExtended ? operand(x) : Value();
    case Op::SignExtend:
        return possibleBits(x) <= INT32_MAX ? become(value, Op::ZeroExtend, {x}) : Value();
    case Op::ZeroExtend:
        return op(x) == Op::Truncate && possibleBits(operand(x)) <= UINT32_MAX ? operand(x)
                                                                               : Value();
    case Op::IntToFloat:
        return op(x) == Op::SignExtend ? become(value, Op::IntToFloat, {operand(x)}) : Value();
    case Op::FloatToInt:
        if (isWhole(x))
            return type(value) == Type::I32 ? wholeAsI32(x) : wholeAsWord(x);
        return op(x) == Op::FloatTrunc ? become(value, Op::FloatToInt, {operand(x)}) : Value();
    case Op::ExtractLane: {
        const Instruction& vector = function_[x];
        if ((vector.op != Op::Splat && vector.op != Op::InsertLane) ||
            vector.lanes != function_[value].lanes)
            return {};
        if (vector.op == Op::Splat || vector.immediate == function_[value].immediate)
            return vector.operands.back();
        function_[value].operands[0] = operand(x);
        return value;
    }
    default: return {};
    }
}

Value Algebra::simplifyFloat(Value value) {
    const Value x = operand(value);
    switch (op(value)) {
    case Op::FloatNeg: return op(x) == Op::FloatNeg ? operand(x) : Value();
    case Op::FloatAbs:
        return op(x) == Op::FloatNeg || op(x) == Op::FloatAbs
                   ? become(value, Op::FloatAbs, {operand(x)})
                   : Value();
    case Op::FloatFloor:
    case Op::FloatCeil:
    case Op::FloatTrunc:
    case Op::FloatNearest: {
        const bool isRounded = op(x) == Op::IntToFloat || op(x) == Op::FloatFloor ||
                               op(x) == Op::FloatCeil || op(x) == Op::FloatTrunc ||
                               op(x) == Op::FloatNearest;
        return isRounded || isWhole(x) ? x : Value();
    }
    case Op::FloatMin:
    case Op::FloatMax: return x == operand(value, 1) ? x : Value();
    case Op::FloatDiv: {
        // The reciprocal of a power of two is exact, so the product rounds as the quotient does.
        const std::optional<uint64_t> bits = constantOf(operand(value, 1));
        const double divisor = bits ? floatValue(type(value), *bits) : 0;
        int exponent = 0;
        if (std::abs(std::frexp(divisor, &exponent)) != 0.5 || std::abs(exponent) > 100)
            return {};
        const uint64_t reciprocal = type(value) == Type::F32
                                        ? std::bit_cast<uint32_t>(static_cast<float>(1 / divisor))
                                        : std::bit_cast<uint64_t>(1 / divisor);
        return become(value, Op::FloatMul, {x, constant(type(value), reciprocal)});
    }
    default: return {};
    }
}

Value Algebra::simplifyCompare(Value value) {
    const Value a = operand(value);
    const Value b = operand(value, 1);
    if (constantOf(a))
        return becomeCompare(value, swapped(function_[value].condition), b, a);
    if (isFloat(type(a)))
        return simplifyFloatCompare(value);
    const std::optional<uint64_t> right = constantOf(b);
    return right ? simplifyIntegerCompare(value, a, *right) : Value();
}

Value Algebra::simplifyIntegerCompare(Value value, Value x, uint64_t right) {
    const Condition condition = function_[value].condition;
    const auto holdsFor = [&](uint64_t bits) { return holds(condition, type(x), bits, right); };

    // A comparison of one of two constants only repeats, or negates, what chose between them.
    Value choice = x;
    std::optional<uint64_t> ifTrue;
    std::optional<uint64_t> ifFalse;
    if (op(x) == Op::Compare) {
        ifTrue = 1;
        ifFalse = 0;
    } else if (op(x) == Op::Select) {
        choice = operand(x);
        ifTrue = constantOf(operand(x, 1));
        ifFalse = constantOf(operand(x, 2));
    }
    if (ifTrue && ifFalse) {
        const bool repeats = holdsFor(*ifTrue);
        if (repeats == holdsFor(*ifFalse))
            return constant(Type::I32, repeats ? 1 : 0);
        if (op(choice) != Op::Compare) {
            return becomeCompare(value, repeats ? Condition::NotEqual : Condition::Equal, choice,
                                 constant(Type::I32, 0));
        }
        const Condition inner = function_[choice].condition;
        return becomeCompare(value, repeats ? inner : negated(inner, type(operand(choice))),
                             operand(choice), operand(choice, 1));
    }

    const bool isEquality = condition == Condition::Equal || condition == Condition::NotEqual;
    if (isEquality && right == 0 && op(x) == Op::And && !isRoot(type(x))) {
        return becomeCompare(
            value, condition == Condition::Equal ? Condition::TestZero : Condition::TestNonZero,
            operand(x), operand(x, 1));
    }
    // A tagged pointer lies between its tag and the tag with every payload bit set.
    if (const Value payload = untagged(x); payload.valid()) {
        const uint64_t lowest = *constantOf(operand(x, 1));
        const uint64_t highest = lowest | possibleBits(payload);
        const bool isTest = condition == Condition::TestZero || condition == Condition::TestNonZero;
        const bool keepsSign = signedValue(type(x), lowest ^ highest) >= 0;
        if (!isTest && keepsSign && (right < lowest || right > highest))
            return constant(Type::I32, holdsFor(lowest) ? 1 : 0);
    }
    return {};
}

Value Algebra::simplifyFloatCompare(Value value) {
    const Value a = operand(value);
    const Value b = operand(value, 1);
    if (!isWhole(a) || !isWhole(b))
        return {};
    const std::optional<Condition> condition = withoutNan(function_[value].condition);
    if (!condition || a == b) {
        const Condition original = function_[value].condition;
        return constant(Type::I32, holds(original, Type::F64, 0, 0) ? 1 : 0);
    }
    const Value narrowA = wholeAsI32(a);
    const Value narrowB = wholeAsI32(b);
    if (narrowA.valid() && narrowB.valid())
        return becomeCompare(value, *condition, narrowA, narrowB);
    const Value wideA = wholeAsWord(a);
    return becomeCompare(value, *condition, wideA, wholeAsWord(b));
}

Value Algebra::simplifySelect(Value value) {
    const Value condition = operand(value);
    const Value ifTrue = operand(value, 1);
    const Value ifFalse = operand(value, 2);
    if (const std::optional<uint64_t> bits = constantOf(condition))
        return *bits != 0 ? ifTrue : ifFalse;
    if (type(value) == Type::I32 && op(condition) == Op::Compare && constantOf(ifTrue) == 1U &&
        constantOf(ifFalse) == 0U)
        return condition;
    return ifTrue == ifFalse ? ifTrue : Value();
}

} // namespace kalua::backend
