#include "passes/Facts.h"

#include <cmath>

namespace kalua::backend {
namespace {

/// How many definitions a query looks through.
constexpr int kDeepest = 2;

// Two unequal integers are ordered as signed and as unsigned numbers, in the same way or in
// opposite ways. The names give the signed order.
constexpr uint8_t kEqual = 1 << 0;
constexpr uint8_t kLess = 1 << 1;
constexpr uint8_t kGreater = 1 << 2;
constexpr uint8_t kLessButAbove = 1 << 3;
constexpr uint8_t kGreaterButBelow = 1 << 4;
constexpr uint8_t kUnordered = 1 << 5;
constexpr uint8_t kAnyInteger = kEqual | kLess | kGreater | kLessButAbove | kGreaterButBelow;
constexpr uint8_t kAnyFloat = kEqual | kLess | kGreater | kUnordered;

constexpr uint8_t outcomesOf(Condition condition) {
    switch (condition) {
    case Condition::Equal:
    case Condition::TestZero: return kEqual;
    case Condition::Less: return kLess | kLessButAbove;
    case Condition::LessEqual: return kEqual | kLess | kLessButAbove;
    case Condition::Greater: return kGreater | kGreaterButBelow;
    case Condition::GreaterEqual: return kEqual | kGreater | kGreaterButBelow;
    case Condition::Below: return kLess | kGreaterButBelow;
    case Condition::BelowEqual: return kEqual | kLess | kGreaterButBelow;
    case Condition::Above: return kGreater | kLessButAbove;
    case Condition::AboveEqual: return kEqual | kGreater | kLessButAbove;
    case Condition::Unordered: return kUnordered;
    default:
        return ~outcomesOf(negated(condition, info(condition).onFloats ? Type::F64 : Type::I64));
    }
}

std::optional<uint64_t> constantOf(const Instruction& instruction) {
    if (instruction.op != Op::Constant)
        return std::nullopt;
    return static_cast<uint64_t>(instruction.immediate);
}

/// The frame moves, so nothing can be learned about its address.
bool isFrame(const Instruction& instruction) {
    return instruction.op == Op::Frame || instruction.op == Op::Outgoing;
}

uint64_t hashOf(Value a, Value b = {}) {
    return mix(mix(0, a), b);
}

} // namespace

Facts::Facts(const Function& function, const ControlFlow& flow, const Numbering& numbering,
             Arena& scratch)
    : function_(function), numbering_(numbering),
      relations_(flow, scratch, function.instructions.size() / 4),
      bounds_(flow, scratch, function.instructions.size() / 4) {}

Facts::Relation Facts::relation(Condition condition, Value a, Value b) const {
    Domain domain = isFloat(function_[a].type) ? Domain::Floats : Domain::Integers;
    if (condition == Condition::TestZero || condition == Condition::TestNonZero)
        domain = Domain::BitTest;
    if (numbering_[b] < numbering_[a]) {
        std::swap(a, b);
        condition = swapped(condition);
    }
    return {a, b, domain, outcomesOf(condition)};
}

Facts::Outcomes Facts::possible(const Relation& relation) {
    const Value a = numbering_[relation.a];
    const Value b = numbering_[relation.b];
    const Relation* known = relations_.find(block_, hashOf(a, b), [&](const Relation& other) {
        return other.a == a && other.b == b && other.domain == relation.domain;
    });
    if (known != nullptr)
        return known->outcomes;
    const bool isSame = a == b && relation.domain != Domain::BitTest;
    const Outcomes any = relation.domain == Domain::Floats ? kAnyFloat : kAnyInteger;
    return isSame ? any & (kEqual | kUnordered) : any;
}

void Facts::assume(Value condition, bool truth) {
    const Instruction& test = function_[condition];
    if (test.op == Op::Compare) {
        const Type type = function_[test.operands[0]].type;
        assume(truth ? test.condition : negated(test.condition, type), test.operands[0],
               test.operands[1]);
        return;
    }
    bound(condition,
          truth ? Range::between(Type::I32, 1, UINT32_MAX) : Range::between(Type::I32, 0, 0));
    // Both halves of a true conjunction of comparisons are true, and of a false disjunction false.
    if (test.op == (truth ? Op::And : Op::Or)) {
        for (const Value half : test.operands)
            if (function_[half].op == Op::Compare)
                assume(half, truth);
    }
}

void Facts::assume(Condition condition, Value a, Value b) {
    if (isFrame(function_[a]) || isFrame(function_[b]))
        return;
    Relation fact = relation(condition, a, b);
    fact.outcomes &= possible(fact);
    fact.a = numbering_[fact.a];
    fact.b = numbering_[fact.b];
    relations_.add(block_, hashOf(fact.a, fact.b), fact);

    if (fact.domain == Domain::Floats) {
        if ((fact.outcomes & kUnordered) == 0) {
            assumeOrdered(a, 0);
            assumeOrdered(b, 0);
        }
    } else if (const std::optional<uint64_t> constant = constantOf(function_[b])) {
        if (const std::optional<Range> range =
                Range::where(condition, function_[a].type, *constant))
            bound(a, *range);
    }
}

void Facts::bound(Value value, Range range) {
    range = range.intersect(rangeOf(value));
    bounds_.add(block_, hashOf(numbering_[value]), {numbering_[value], range});

    const Instruction& shift = function_[value];
    if (shift.op != Op::ShiftRight || function_.readsFrame(shift))
        return;
    if (const std::optional<uint64_t> constant = constantOf(function_[shift.operands[1]])) {
        const uint64_t count = *constant % bitWidth(shift.type);
        if (!range.wraps() && range.last() <= range.mask >> count) {
            const Value word = shift.operands[0];
            const Range wide =
                Range::between(shift.type, range.first << count, ((range.last() + 1) << count) - 1);
            bounds_.add(block_, hashOf(numbering_[word]),
                        {numbering_[word], wide.intersect(rangeOf(word))});
        }
    }
}

// Arithmetic on a NaN gives a NaN, so an ordered result vouches for its operands.
void Facts::assumeOrdered(Value value, int depth) {
    if (!isOrdered(value)) {
        const Value number = numbering_[value];
        relations_.add(block_, hashOf(number, number), {number, number, Domain::Floats, kEqual});
    }
    const Instruction& definition = function_[value];
    if (depth < kDeepest && choosesNan(definition.op))
        for (const Value operand : definition.operands)
            assumeOrdered(operand, depth + 1);
}

bool Facts::isOrdered(Value value) {
    const Instruction& definition = function_[value];
    if (const std::optional<uint64_t> constant = constantOf(definition))
        return !std::isnan(floatValue(definition.type, *constant));
    return definition.op == Op::IntToFloat ||
           (possible({value, value, Domain::Floats, 0}) & kUnordered) == 0;
}

Range Facts::rangeOf(Value value, int depth) {
    const Instruction& definition = function_[value];
    if (const std::optional<uint64_t> constant = constantOf(definition))
        return Range::between(definition.type, *constant, *constant);
    const Value number = numbering_[value];
    const Bound* known = bounds_.find(block_, hashOf(number),
                                      [&](const Bound& other) { return other.value == number; });
    const Range range =
        depth < kDeepest ? rangeByDefinition(definition, depth + 1) : Range::all(definition.type);
    return known != nullptr ? known->range.intersect(range) : range;
}

Range Facts::rangeByDefinition(const Instruction& definition, int depth) {
    const Type type = definition.type;
    const auto upTo = [&](uint64_t last) { return Range::between(type, 0, last); };
    const std::optional<uint64_t> constant = definition.operands.size() == 2
                                                 ? constantOf(function_[definition.operands[1]])
                                                 : std::nullopt;
    switch (definition.op) {
    case Op::Compare: return upTo(1);
    case Op::Load:
        if (definition.access == Access::U8 || definition.access == Access::U16)
            return upTo(definition.access == Access::U8 ? UINT8_MAX : UINT16_MAX);
        break;
    case Op::ZeroExtend: {
        const Range narrow = rangeOf(definition.operands[0], depth);
        return narrow.wraps() ? upTo(UINT32_MAX)
                              : Range::between(type, narrow.first, narrow.last());
    }
    case Op::Bitcast: {
        // The bits above those of minus infinity are all NaNs, which is where boxes keep their
        // tags.
        constexpr uint64_t kMinusInfinity = 0xFFF0'0000'0000'0000;
        const Value source = definition.operands[0];
        if (function_[source].type == Type::F64 && isOrdered(source))
            return upTo(kMinusInfinity);
        break;
    }
    case Op::And: return upTo(constant.value_or(bitMask(type)));
    case Op::RemUnsigned: return upTo(constant.value_or(0) - 1);
    case Op::Or: return Range::between(type, constant.value_or(0), bitMask(type));
    case Op::Add:
        if (constant) {
            const Range range = rangeOf(definition.operands[0], depth);
            return Range::between(type, range.first + *constant, range.last() + *constant);
        }
        break;
    case Op::ShiftRight:
        if (constant) {
            const uint64_t count = *constant % bitWidth(type);
            const Range range = rangeOf(definition.operands[0], depth);
            return range.wraps()
                       ? upTo(range.mask >> count)
                       : Range::between(type, range.first >> count, range.last() >> count);
        }
        break;
    default: break;
    }
    return Range::all(type);
}

std::optional<bool> Facts::decide(Value condition) {
    const Instruction& test = function_[condition];
    if (test.op == Op::Compare)
        return decide(test.condition, test.operands[0], test.operands[1]);
    return decideByRange(Condition::NotEqual, condition, 0);
}

std::optional<bool> Facts::decideByRange(Condition condition, Value value, uint64_t constant) {
    const Type type = function_[value].type;
    const Range range = rangeOf(value);
    for (const bool answer : {true, false}) {
        const std::optional<Range> required =
            Range::where(answer ? condition : negated(condition, type), type, constant);
        if (required && required->contains(range))
            return answer;
    }
    return std::nullopt;
}

std::optional<bool> Facts::decide(Condition condition, Value a, Value b) {
    const Relation query = relation(condition, a, b);
    Outcomes outcomes = possible(query);
    if (query.domain == Domain::Floats && isOrdered(a) && isOrdered(b))
        outcomes &= ~kUnordered;
    if ((outcomes & query.outcomes) == 0)
        return false;
    if ((outcomes & ~query.outcomes) == 0)
        return true;
    const std::optional<uint64_t> constant = constantOf(function_[b]);
    if (query.domain == Domain::Integers && constant)
        return decideByRange(condition, a, *constant);
    return std::nullopt;
}

} // namespace kalua::backend
