// Loads, stores and floating point; IntegerLanes.cpp has the integers.
#include "regions/Lanes.h"

#include <bit>

namespace kalua::backend {
namespace {

constexpr auto kFloatOperations = std::to_array<std::pair<Op, Op>>({
    {Op::FloatAdd, Op::VectorAdd},
    {Op::FloatSub, Op::VectorSub},
    {Op::FloatMul, Op::VectorMul},
    {Op::FloatDiv, Op::VectorDiv},
    {Op::FloatMin, Op::VectorMin},
    {Op::FloatMax, Op::VectorMax},
    {Op::FloatSqrt, Op::VectorSqrt},
    {Op::FloatAbs, Op::VectorAbs},
    {Op::FloatNeg, Op::VectorNeg},
    {Op::FloatFloor, Op::VectorFloor},
    {Op::FloatCeil, Op::VectorCeil},
});

Lanes floatLanes(bool wide) {
    return wide ? Lanes::F64x2 : Lanes::F32x4;
}

bool joinsTruths(Op op) {
    return op == Op::And || op == Op::Or;
}

} // namespace

LaneWriter::LaneWriter(Version& version, Type vector, bool descends)
    : version_(version), function_(version.function), trace_(version.trace), body_(version.body),
      vector_(vector), descends_(descends),
      itemsPerLane_(version.width / laneCount(Lanes::I32x4, vector)),
      facts_(trace_.table<StepFacts>()) {
    for (const Value step : trace_.steps()) {
        const Instruction& instruction = function_[step];
        StepFacts& facts = facts_[trace_.indexOf(step)];
        facts.isWide = deriveWidth(step);
        facts.isTruth = instruction.op == Op::Compare ||
                        (joinsTruths(instruction.op) && isTruth(instruction.operands[0]) &&
                         isTruth(instruction.operands[1]));
    }
}

void LaneWriter::refuse(Value step) const {
    throw Obstacle{function_[step].op == Op::CallC
                       ? "this function has no vector form"
                       : "an operation here has no vector form that gives the same result",
                   function_[step].origin};
}

bool LaneWriter::isTruth(Value value, int depth) const {
    constexpr int kDeepestOutside = 4;
    if (trace_.isStep(value))
        return facts_[trace_.indexOf(value)].isTruth;
    const Instruction& instruction = function_[value];
    return instruction.op == Op::Compare ||
           (joinsTruths(instruction.op) && depth < kDeepestOutside &&
            isTruth(instruction.operands[0], depth + 1) &&
            isTruth(instruction.operands[1], depth + 1));
}

bool LaneWriter::deriveWidth(Value step) const {
    const Instruction& instruction = function_[step];
    if (!isWord(instruction.type))
        return instruction.type == Type::F64;
    if (instruction.op == Op::Load || trace_.roleOf(step) == Trace::Role::Whole)
        return true;
    if (instruction.op == Op::Phi || instruction.op == Op::FloatToInt)
        return false;
    for (const Value operand :
         std::span(instruction.operands).subspan(instruction.op == Op::Select ? 1 : 0))
        if (!trace_.isInvariant(operand))
            return isWide(operand);
    return instruction.type != Type::I64; // A choice between two invariants.
}

Pack LaneWriter::pack(Value step, bool wide) {
    if (trace_.isInvariant(step))
        return splat(version_.gate.first(step), wide);
    Pack& known = facts_[trace_.indexOf(step)].pack;
    if (!known.low.valid())
        known = derive(step);
    if (known.isWide() != wide)
        refuse(step);
    return known;
}

Pack LaneWriter::derive(Value step) {
    const Instruction instruction = function_[step];
    if (hasLanes(instruction.type))
        refuse(step);
    const bool wide = isWide(step);
    switch (instruction.op) {
    case Op::Load: return {access(step, 0), wide ? access(step, 1) : Value()};
    case Op::Phi: return deriveVariable(step);
    case Op::Select: return select(step);
    case Op::Bitcast: return pack(instruction.operands[0], wide);
    case Op::FloatToInt: return toIntegers(instruction.operands[0]);
    case Op::IntToFloat: {
        const Pack doubles = toDoubles(instruction.operands[0]);
        return wide ? doubles : narrow(doubles, Lanes::F32x4);
    }
    case Op::FloatConvert: {
        const Pack source = pack(instruction.operands[0], !wide);
        return wide ? widen(source, Lanes::F32x4) : narrow(source, Lanes::F32x4);
    }
    default: return isFloat(instruction.type) ? deriveFloat(step) : deriveInteger(step);
    }
}

Pack LaneWriter::deriveFloat(Value step) {
    const Instruction instruction = function_[step];
    const auto row = std::ranges::find(kFloatOperations, instruction.op, &std::pair<Op, Op>::first);
    const bool keepsSign = instruction.op == Op::FloatCopySign || instruction.op == Op::FloatTrunc;
    if (row == kFloatOperations.end() && !keepsSign)
        refuse(step);
    const bool wide = isWide(step);
    const Lanes lanes = floatLanes(wide);
    const Pack a = pack(instruction.operands[0], wide);
    const Pack b = instruction.operands.size() == 2 ? pack(instruction.operands[1], wide) : Pack();
    if (!keepsSign)
        return apply({.op = row->second, .lanes = lanes, .origin = instruction.origin}, a, b);
    Pack magnitude = apply(Op::VectorAbs, a, {}, lanes);
    if (instruction.op == Op::FloatTrunc)
        magnitude = apply(Op::VectorFloor, magnitude, {}, lanes);
    const Pack signBit =
        constant(instruction.type, uint64_t{1} << (bitWidth(instruction.type) - 1));
    return apply(Op::VectorOr, magnitude, apply(Op::VectorAnd, b.low.valid() ? b : a, signBit));
}

Pack LaneWriter::select(Value step) {
    const Instruction instruction = function_[step];
    const bool wide = isWide(step);
    const Pack chosen = withWidth(mask(instruction.operands[0], true), wide);
    const Pack ifTrue = pack(instruction.operands[1], wide);
    const Pack ifFalse = pack(instruction.operands[2], wide);
    return apply(Op::VectorXor, ifFalse,
                 apply(Op::VectorAnd, chosen, apply(Op::VectorXor, ifTrue, ifFalse)));
}

Pack LaneWriter::mask(Value condition, bool truth) {
    if (trace_.isInvariant(condition)) {
        Draft& setup = version_.setup;
        const Value holds = setup.test(version_.gate.first(condition), truth);
        return splat(setup.unary(Op::Neg, Type::I32, holds), false);
    }
    Pack& known = facts_[trace_.indexOf(condition)].masks[truth ? 1 : 0];
    if (!known.low.valid())
        known = deriveMask(condition, truth);
    return known;
}

Pack LaneWriter::deriveMask(Value condition, bool truth) {
    const Instruction test = function_[condition];
    if (test.op == Op::Compare) {
        const Type type = function_[test.operands[0]].type;
        if (!isFloat(type))
            return integerMask(condition, truth);
        const bool wide = type == Type::F64;
        const Pack a = pack(test.operands[0], wide);
        return compare(truth ? test.condition : negated(test.condition, type), floatLanes(wide), a,
                       pack(test.operands[1], wide));
    }
    if (isTruth(condition)) {
        const Pack a = mask(test.operands[0], truth);
        const Pack b = mask(test.operands[1], truth);
        const bool wide = a.isWide() || b.isWide();
        const Pack left = withWidth(a, wide);
        return apply((test.op == Op::And) == truth ? Op::VectorAnd : Op::VectorOr, left,
                     withWidth(b, wide));
    }
    const Pack bits = pack(condition, false);
    const Pack isZero = compare(Condition::Equal, Lanes::I32x4, bits, constant(Type::I32, 0));
    return truth ? apply(Op::VectorXor, isZero, constant(Type::I32, UINT32_MAX)) : isZero;
}

// As a number, a lane that is set is -1.
Pack LaneWriter::withWidth(Pack mask, bool wide) {
    if (mask.isWide() == wide)
        return mask;
    const Pack minusOne = constant(Type::F64, std::bit_cast<uint64_t>(-1.0));
    return wide ? compare(Condition::Equal, Lanes::F64x2, widen(mask, Lanes::I32x4), minusOne)
                : narrow(apply(Op::VectorAnd, mask, minusOne), Lanes::I32x4);
}

Pack LaneWriter::compare(Condition condition, Lanes lanes, Pack a, Pack b) {
    return apply({.op = Op::VectorCompare, .condition = condition, .lanes = lanes}, a, b);
}

void LaneWriter::failIfAny(Pack mask) {
    for (const Value half : {mask.low, mask.high})
        if (half.valid())
            failures_ = failures_.valid() ? apply(Op::VectorOr, {failures_}, {half}).low : half;
}

void LaneWriter::checkFailures() {
    if (failures_.valid())
        version_.check(body_.test(body_.unary(Op::VectorAny, Type::I32, failures_), false));
}

void LaneWriter::store(Value step) {
    const Value content = function_[step].operands[0];
    const Pack stored = pack(content, byteSize(function_[content].type) == 8);
    access(step, 0, stored.low);
    if (stored.isWide())
        access(step, 1, stored.high);
}

Value LaneWriter::access(Value step, uint32_t half, Value stored) {
    Instruction instruction = function_[step];
    const int64_t size = version_.gate.streamOf(step).size;
    instruction.type = stored.valid() ? Type::Void : vector_;
    instruction.access = itemsPerLane_ == 1 ? instruction.access : Access::Full;
    instruction.variable = {};
    const int64_t lowest = descends_ ? size * (1 - int64_t{version_.width}) : 0;
    return version_.addAccess(step, instruction, lowest + half * byteSize(vector_), stored);
}

Pack LaneWriter::splat(Value scalar, bool wide) {
    Draft& setup = version_.setup;
    const Type type = function_[scalar].type;
    if (hasLanes(type))
        refuse(scalar);
    if (wide)
        scalar = setup.unary(Op::Bitcast, Type::F64, scalar);
    else if (isWord(type))
        scalar = setup.unary(Op::Truncate, Type::I32, scalar);
    if (itemsPerLane_ != 1) {
        const uint32_t item = UINT32_MAX >> (32 - 32 / itemsPerLane_);
        scalar = setup.binary(Op::And, scalar, function_.constant(Type::I32, item));
        scalar = setup.binary(Op::Mul, scalar, function_.constant(Type::I32, UINT32_MAX / item));
    }
    const Lanes lanes = wide || type == Type::F32 ? floatLanes(wide) : Lanes::I32x4;
    const Value all = setup.add({.op = Op::Splat, .type = vector_, .lanes = lanes}, {scalar});
    return {all, wide ? all : Value()};
}

Pack LaneWriter::constant(Type type, uint64_t bits) {
    return splat(function_.constant(type, bits), byteSize(type) == 8);
}

Pack LaneWriter::apply(Instruction instruction, Pack a, Pack b) {
    instruction.type = vector_;
    const auto half = [&](Value x, Value y) {
        return y.valid() ? body_.add(instruction, {x, y}) : body_.add(instruction, {x});
    };
    return {half(a.low, b.low), a.isWide() ? half(a.high, b.high) : Value()};
}

Pack LaneWriter::widen(Pack narrow, Lanes lanes) {
    return {apply({.op = Op::VectorWiden, .lanes = lanes, .immediate = 0}, narrow).low,
            apply({.op = Op::VectorWiden, .lanes = lanes, .immediate = 1}, narrow).low};
}

Pack LaneWriter::narrow(Pack wide, Lanes lanes) {
    return apply(Op::VectorNarrow, {wide.low}, {wide.high}, lanes);
}

} // namespace kalua::backend
