#include "regions/Gate.h"

#include "passes/Effects.h"

namespace kalua::backend {
namespace {

using Role = Trace::Role;

constexpr int64_t kMostIterations = int64_t{1} << 30;
/// A scalar version must run this often to make up for its gate.
constexpr uint32_t kFewestIterations = 8;
constexpr uint32_t kMostAliasChecks = 48;
/// Most pairs are told apart with no check, but finding that out is work too.
constexpr uint32_t kMostPairs = 512;
constexpr Obstacle kTooManyPairs{
    "the loop has too many accesses that could overlap", {}, "split it into several loops"};

bool isUnsigned(Condition condition) {
    return !info(condition).onFloats;
}

Value variablePart(const Function& function, Value index) {
    constexpr int kLongestChain = 16;
    for (int length = 0; length < kLongestChain; ++length) {
        const Instruction& step = function[index];
        const bool isOffset = (step.op == Op::Add || step.op == Op::ShiftLeft) &&
                              function[step.operands[1]].op == Op::Constant;
        if (!isOffset && info(step.op).signature != Signature::Extend)
            break;
        index = step.operands[0];
    }
    return index;
}

} // namespace

Gate::Gate(Function& function, const Trace& trace, const Counting& counting,
           std::span<const Value> starts, uint32_t width, Arena& scratch)
    : function_(function), trace_(trace), scratch_(scratch), draft_(function, scratch),
      width_(width), firsts_(trace.table<Value>()), forms_(trace.table<Linear>()) {
    draft_.origin = function[counting.branch].origin;
    for (size_t index = 0; index < starts.size(); ++index)
        firsts_[trace.indexOf(trace.carried()[index].now)] = starts[index];
    // A short loop should turn back at once, but the bound may be one of the loads.
    const Instruction test = function[trace.loopTest()];
    if (test.op != Op::Compare || counting.step == 0)
        throw Obstacle{"the step of the loop is not a whole constant"};
    const uint32_t side = trace.isInvariant(test.operands[0]) ? 1 : 0;
    const Role counter = trace.roleOf(test.operands[side]);
    if (!trace.isInvariant(test.operands[1 - side]) ||
        (counter != Role::Linear && counter != Role::Whole))
        throw Obstacle{"the loop may change its own bound"};
    findPairs();
    const bool isBoundOutside = !trace.isStep(test.operands[1 - side]);
    if (isBoundOutside)
        findCount(counting);
    runFirstIteration();
    if (!isBoundOutside)
        findCount(counting);

    for (const Value step : trace.steps()) {
        if (function[step].op != Op::Guard || function[step].operands[0] == trace.loopTest())
            continue;
        if (hoist(function[step].operands[0]))
            ++checksHoisted_;
        else
            remaining_.push(scratch, step);
    }
}

void Gate::require(Value condition) {
    draft_.check(condition, {"an index is not a whole number within bounds"});
}

Value Gate::first(Value step) {
    if (!trace_.isStep(step))
        return step;
    Value& value = firsts_[trace_.indexOf(step)];
    if (!value.valid())
        value = draft_.copy(step, [&](Value operand) { return first(operand); });
    return value;
}

void Gate::runFirstIteration() {
    const auto isNeeded = [&](Value step) {
        return trace_.isInvariant(step) &&
               (function_[step].op == Op::Load || function_[step].op == Op::CallC);
    };
    const auto addressOfFirst = [&](Value access) {
        const Instruction instruction = function_[access];
        const std::span<const Value> parts = addressOf(instruction);
        Value address = first(parts[0]);
        if (parts.size() == 2) {
            Value index = first(parts[1]);
            if (function_[index].type == Type::I32) {
                index = draft_.unary(Op::ZeroExtend, Type::I64, index);
            }
            address =
                draft_.binary(Op::Add, address,
                              draft_.binary(Op::ShiftLeft, index, draft_.word(instruction.scale)));
        }
        return draft_.plus(address, instruction.immediate);
    };

    std::span<const Value> steps = trace_.steps();
    while (!steps.empty() && !isNeeded(steps.back()))
        steps = steps.first(steps.size() - 1);
    List<Value> stores;
    for (const Value step : steps) {
        const Op op = function_[step].op;
        if (trace_.roleOf(step) == Role::Poll)
            continue;
        if (op == Op::Guard) {
            require(first(function_[step].operands[0]));
        } else if (op == Op::Store) {
            stores.push(scratch_, step);
        } else if (op == Op::Load) {
            for (const Value store : stores) {
                if (function_[store].alias == function_[step].alias) {
                    const Value written = addressOfFirst(store);
                    requireApart(
                        written, draft_.word(sizeOf(store)), addressOfFirst(step),
                        draft_.word(sizeOf(step)),
                        {"an iteration reads what it has just written", function_[step].origin});
                }
            }
            first(step);
        }
    }
}

// The count is worked out roughly, and then the loop's test is hoisted like any check.
void Gate::findCount(const Counting& counting) {
    const Instruction test = function_[trace_.loopTest()];
    const uint32_t side = trace_.isInvariant(test.operands[0]) ? 1 : 0;
    const Value counter = test.operands[side];
    const Value bound = test.operands[1 - side];
    const Type type = function_[counter].type;
    Condition continues = side == 0 ? test.condition : swapped(test.condition);
    if (continues == Condition::NotEqual)
        continues = counting.step > 0 ? Condition::Less : Condition::Greater;

    const Value from = first(counting.step > 0 ? counter : bound);
    Value distance = draft_.binary(isFloat(type) ? Op::FloatSub : Op::Sub,
                                   first(counting.step > 0 ? bound : counter), from);
    const bool isInclusive = holds(continues, type, 0, 0);
    if (isFloat(type))
        distance = draft_.unary(Op::FloatToInt, Type::I64, distance);
    else if (type == Type::I32)
        distance = draft_.unary(Op::SignExtend, Type::I64, distance);
    const int64_t step = std::abs(counting.step);
    count_ = draft_.binary(Op::DivUnsigned, draft_.plus(distance, isInclusive ? step : step - 1),
                           draft_.word(step));
    const int64_t fewest = width_ == 1 ? kFewestIterations : width_;
    draft_.check(draft_.compare(Condition::Below, draft_.plus(count_, -fewest),
                                draft_.word(kMostIterations)),
                 {"the loop runs too few times to fill a vector"});
    hoistComparison(continues, counter, bound);
}

bool Gate::hoist(Value condition) {
    if (trace_.isInvariant(condition)) {
        require(first(condition));
        return true;
    }
    if (const Value subject = subjectOfNumberTest(function_, condition);
        subject.valid() && trace_.roleOf(subject) == Role::Whole) {
        linear(subject);
        return true;
    }
    // What holds at both ends holds between them, unless it is an inequality or a test of bits.
    const Instruction test = function_[condition];
    if (test.op != Op::Compare || test.condition == Condition::NotEqual ||
        test.condition == Condition::TestZero || test.condition == Condition::TestNonZero)
        return false;
    const Role wanted = isFloat(function_[test.operands[0]].type) ? Role::Whole : Role::Linear;
    if (!std::ranges::all_of(test.operands, [&](Value side) {
            return trace_.isInvariant(side) || trace_.roleOf(side) == wanted;
        }))
        return false;
    hoistComparison(test.condition, test.operands[0], test.operands[1]);
    for (const Value side : test.operands)
        bounded_.push(scratch_, variablePart(function_, side));
    return true;
}

void Gate::hoistComparison(Condition condition, Value a, Value b) {
    if (trace_.isInvariant(a))
        return hoistComparison(swapped(condition), b, a);
    const Type type = function_[a].type;
    const bool isSigned = !isUnsigned(condition);
    const auto endsOf = [&](Value side) -> std::array<Value, 2> {
        if (trace_.isInvariant(side)) {
            const Value value = type != Type::I32
                                    ? first(side)
                                    : draft_.unary(isSigned ? Op::SignExtend : Op::ZeroExtend,
                                                   Type::I64, first(side));
            return {value, value};
        }
        const Linear form = linear(side);
        const std::array ends = {start(form), last(form)};
        if (isFloat(type))
            return {first(side), draft_.unary(Op::IntToFloat, type, ends[1])};
        if (type == Type::I32) {
            requireRange(form, isSigned ? INT32_MIN : 0);
        } else {
            const uint32_t lower = ascends(form) ? 0 : 1;
            require(draft_.compare(isSigned ? Condition::LessEqual : Condition::BelowEqual,
                                   ends[lower], ends[1 - lower]));
        }
        return ends;
    };

    if (!trace_.isInvariant(b) && holds(condition, type, 0, 0)) {
        const Linear x = linear(a);
        const Linear y = linear(b);
        if (condition == Condition::Ordered ||
            (x.base == y.base && x.offset == y.offset && x.stride == y.stride))
            return;
    }
    const std::array left = endsOf(a);
    const std::array right = endsOf(b);
    // Against a fixed bound, an order needs only the end that comes closest.
    const bool isOrder = swapped(condition) != condition && trace_.isInvariant(b) && !isFloat(type);
    for (const uint32_t end : {0, 1})
        if (!isOrder || (end == 1) == (holds(condition, type, 0, 1) == ascends(linear(a))))
            require(draft_.compare(condition, left[end], right[end]));
}

bool Gate::isBounded(Value access) const {
    const Value index = variablePart(function_, addressOf(function_[access]).back());
    return std::ranges::find(bounded_, index) != bounded_.end();
}

void Gate::findPairs() {
    const std::span<const Value> accesses = trace_.accesses();
    for (size_t position = 0; position < accesses.size(); ++position) {
        const Value later = accesses[position];
        const Instruction& b = function_[later];
        const bool isScattered = !trace_.isRegular(later);
        // In a scalar version a store still follows all that came before it.
        const bool staysBehind = b.op == Op::Store && width_ == 1;
        for (const Value earlier : accesses.first(position)) {
            const Instruction& a = function_[earlier];
            // The stores that fill a new object need not have the classes that it is read with.
            const bool mayFill = isScattered && a.op == Op::Store && !trace_.isRegular(earlier);
            if ((!mayFill && (a.alias != b.alias || (a.op == Op::Load && b.op == Op::Load))) ||
                (staysBehind && !trace_.isInvariant(earlier)))
                continue;
            if (pairs_.size() == kMostPairs)
                throw Obstacle(kTooManyPairs);
            pairs_.push(scratch_, {earlier, later});
        }
    }
}

void Gate::separateAccesses() {
    for (const Pair pair : pairs_) {
        separate(pair.earlier, pair.later);
        if (aliasChecks_ > kMostAliasChecks)
            throw Obstacle(kTooManyPairs);
    }
}

// A version makes all the loads of `width` iterations, and then all their stores, in order.
void Gate::separate(Value earlier, Value later) {
    const bool isHoisted = trace_.isInvariant(earlier) || trace_.isInvariant(later);
    // The earlier access of iteration i + k must keep clear of the later one of iteration i, for k
    // from `nearest` to `furthest`.
    const bool isRead = function_[later].op == Op::Load;
    const int64_t nearest = isRead ? 0 : 1;
    const int64_t furthest = isRead ? 1 - int64_t{width_} : width_ - 1;
    const bool bothWrite = !isRead && function_[earlier].op == Op::Store;
    Obstacle depends{bothWrite ? "one iteration overwrites what another wrote"
                               : "an iteration reads an item that a nearby iteration writes",
                     function_[later].origin,
                     "write the results to another array, if they do not feed each other"};
    if (!trace_.isRegular(earlier) || !trace_.isRegular(later))
        throw Obstacle(depends);

    const Stream a = streamOf(earlier);
    const Stream b = streamOf(later);
    if (constantOf((isRead ? a : b).address.stride) == 0)
        depends = sharedPlace(function_[later].origin);
    const size_t before = draft_.values().size();
    const std::optional<int64_t> stride = constantOf(a.address.stride);
    if (!isHoisted && a.address.stride == b.address.stride && (stride || width_ == 1)) {
        const int64_t lowest =
            std::min(nearest * stride.value_or(0), furthest * stride.value_or(0));
        const int64_t bytes = std::abs((furthest - nearest) * stride.value_or(0)) + a.size;
        // With the constants apart, the distance between two places in one array is known.
        const Value distance =
            draft_.plus(draft_.binary(Op::Sub, b.address.base, a.address.base), b.address.offset);
        requireApart(draft_.word(a.address.offset + lowest), draft_.word(bytes), distance,
                     draft_.word(b.size), depends);
    } else {
        const auto extentOf = [&](const Stream& stream) {
            const std::array ends = {start(stream.address), last(stream.address)};
            const uint32_t lower = ascends(stream.address) ? 0 : 1;
            const Value reach = draft_.binary(Op::Sub, ends[1 - lower], ends[lower]);
            return std::array{ends[lower], draft_.plus(reach, stream.size)};
        };
        const std::array x = extentOf(a);
        const std::array y = extentOf(b);
        requireApart(x[0], x[1], y[0], y[1], depends);
    }
    const std::span<const Value> added = draft_.values().subspan(before);
    aliasChecks_ += !added.empty() && function_[added.back()].op == Op::Guard ? 1 : 0;
}

// They overlap if b - a lies strictly between -bBytes and aBytes.
void Gate::requireApart(Value a, Value aBytes, Value b, Value bBytes, const Obstacle& ifNever) {
    const Value slack = draft_.plus(bBytes, -1);
    const Value distance = draft_.binary(Op::Add, draft_.binary(Op::Sub, b, a), slack);
    draft_.check(
        draft_.compare(Condition::AboveEqual, distance, draft_.binary(Op::Add, aBytes, slack)),
        ifNever);
}

} // namespace kalua::backend
