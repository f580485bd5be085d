// The vector version of a loop. Every lane does what one iteration did, with the same operations in
// the same order, so the results have the same bits. A value that one iteration hands to the next,
// such as a sum, would have to be reordered, and keeps the loop scalar.
//
// A round may give way to the general loop whenever it likes. That makes type checks cheap: a boxed
// value that is no number is a NaN, and arithmetic passes a NaN on, so one test of the results
// stands for the checks of all that went into them.
#include "passes/Effects.h"
#include "regions/Lanes.h"

#include <utility>

namespace kalua::backend {
namespace {

using Role = Trace::Role;

bool isMoving(const Function& function, const Trace& trace, Value access) {
    return function[access].op == Op::Store || !trace.isInvariant(access);
}

/// The size of all items, if only bitwise operations lie between loads and stores; else 0.
uint32_t bitwiseItemSize(const Function& function, const Trace& trace) {
    const std::span<bool> isBitwise = trace.table<bool>();
    const auto qualifies = [&](Value value) {
        return trace.isInvariant(value) || isBitwise[trace.indexOf(value)];
    };
    const auto readsItems = [&](Value value) {
        return trace.roleOf(value) == Role::Data && function[value].op != Op::Compare;
    };
    uint32_t sizes = 0;
    for (const Value step : trace.steps()) {
        const Instruction& instruction = function[step];
        if (trace.roleOf(step) != Role::Data)
            continue;
        switch (instruction.op) {
        case Op::Load:
        case Op::Store:
            if (instruction.op == Op::Store && !qualifies(instruction.operands[0]))
                return 0;
            sizes |= byteSize(instruction.access, Type::I32);
            isBitwise[trace.indexOf(step)] = true;
            break;
        case Op::And:
        case Op::Or:
        case Op::Xor:
        case Op::Not:
        case Op::SignExtend:
        case Op::ZeroExtend:
        case Op::Truncate:
            isBitwise[trace.indexOf(step)] = std::ranges::all_of(instruction.operands, qualifies);
            break;
        default:
            // A check of the items needs them in lanes of their own.
            if (std::ranges::any_of(instruction.operands, readsItems))
                return 0;
        }
    }
    return sizes == 1 || sizes == 2 ? sizes : 0;
}

class Vectorizer {
public:
    Vectorizer(Version& version, Type vector)
        : version_(version), function_(version.function), trace_(version.trace),
          lanes_(version, vector, findDirection()), mustBeNumber_(trace_.table<bool>()) {}

    void run() {
        version_.gate.separateAccesses();
        bool areLoadsBounded = false;
        const std::span<const Value> checks = version_.gate.remainingChecks();
        for (const Value check : checks) {
            if (version_.isPoll(check)) {
                if (version_.pollsEachRound)
                    version_.check(version_.scalar(function_[check].operands[0]));
            } else {
                if (lanes_.isPacked()) {
                    throw Obstacle{"the loop makes a test between its bytes",
                                   function_[check].origin};
                }
                if (!std::exchange(areLoadsBounded, true))
                    requireBoundedLoads(check);
                addCheck(function_[check].operands[0]);
            }
        }
        for (const Value access : trace_.accesses()) {
            if (function_[access].op == Op::Store) {
                const Value content = function_[access].operands[0];
                lanes_.pack(content, byteSize(function_[content].type) == 8);
            }
        }
        checkNumbers();
        lanes_.checkFailures();
        for (const Value access : trace_.accesses())
            if (function_[access].op == Op::Store)
                lanes_.store(access);
    }

private:
    /// Whether the accesses descend.
    bool findDirection() const {
        std::optional<bool> descends;
        for (const Value access : trace_.accesses()) {
            if (!isMoving(function_, trace_, access))
                continue;
            const Gate::Stream stream = version_.gate.streamOf(access);
            const std::optional<int64_t> stride = version_.gate.constantOf(stream.address.stride);
            const Origin origin = function_[access].origin;
            if (stride == 0)
                throw sharedPlace(origin);
            if (stride != stream.size && stride != -stream.size) {
                throw Obstacle{
                    "successive iterations do not use neighbouring items", origin,
                    "order the loops so that the innermost one steps an index by one item"};
            }
            if (descends.value_or(stride < 0) != (stride < 0))
                throw Obstacle{"one index goes up while another goes down", origin};
            descends = stride < 0;
        }
        return descends.value_or(false);
    }

    /// A round reads the items of all its iterations before it knows that they pass their checks.
    void requireBoundedLoads(Value check) const {
        for (const Value access : trace_.accesses()) {
            if (function_[access].op == Op::Load && !trace_.isInvariant(access) &&
                !version_.gate.isBounded(access)) {
                throw Obstacle{"the loop may stop early, and what lies beyond may not be readable",
                               function_[check].origin};
            }
        }
    }

    void requireNumber(Value value) {
        while (function_[value].op == Op::Bitcast && trace_.isStep(value))
            value = function_[value].operands[0];
        if (!trace_.isInvariant(value)) {
            mustBeNumber_[trace_.indexOf(value)] = trace_.roleOf(value) != Role::Whole;
            return;
        }
        Draft& gate = version_.gate.draft();
        Value number = version_.gate.first(value);
        number = gate.unary(Op::Bitcast, floatTypeOf(number), number);
        version_.gate.require(gate.compare(Condition::Ordered, number, number));
    }

    Type floatTypeOf(Value value) const {
        return byteSize(function_[value].type) == 8 ? Type::F64 : Type::F32;
    }

    void addCheck(Value condition) {
        const Instruction test = function_[condition];
        const Value subject = subjectOfNumberTest(function_, condition);
        if (test.op == Op::Compare && test.condition == Condition::Ordered) {
            requireNumber(test.operands[0]);
            requireNumber(test.operands[1]);
        } else if (subject.valid() && !trace_.isInvariant(subject) && lanes_.isWide(subject)) {
            requireNumber(subject);
        } else {
            lanes_.failIfAny(lanes_.mask(condition, false));
        }
    }

    /// The operands that make the result a NaN, or make the round fail, by being one.
    std::span<const Value> contagiousOperands(const Instruction& instruction) const {
        const std::span<const Value> operands = instruction.operands;
        switch (instruction.op) {
        case Op::FloatMin:
        case Op::FloatMax:
        case Op::FloatCopySign:
        case Op::FloatAbs:
        case Op::FloatNeg:
        case Op::FloatToInt:
        case Op::Bitcast: return operands.first(1);
        default:
            return isFloat(instruction.type) && choosesNan(instruction.op) ? operands
                                                                           : operands.first(0);
        }
    }

    void checkNumbers() {
        const std::span<bool> isCovered = trace_.table<bool>();
        for (const Value step : trace_.steps()) {
            if (!lanes_.isComputed(step))
                continue;
            for (const Value operand : contagiousOperands(function_[step])) {
                if (trace_.isStep(operand) && mustBeNumber_[trace_.indexOf(operand)]) {
                    isCovered[trace_.indexOf(operand)] = true;
                    mustBeNumber_[trace_.indexOf(step)] = function_[step].op != Op::FloatToInt;
                }
            }
        }
        for (const Value step : trace_.steps()) {
            if (mustBeNumber_[trace_.indexOf(step)] && !isCovered[trace_.indexOf(step)]) {
                const bool wide = floatTypeOf(step) == Type::F64;
                const Pack number = lanes_.pack(step, wide);
                lanes_.failIfAny(lanes_.compare(Condition::Unordered,
                                                wide ? Lanes::F64x2 : Lanes::F32x4, {number.low},
                                                {wide ? number.high : number.low}));
            }
        }
    }

    Version& version_;
    Function& function_;
    const Trace& trace_;
    LaneWriter lanes_;
    /// By step: the round must fail if a lane of it is a NaN.
    std::span<bool> mustBeNumber_;
};

} // namespace

uint32_t chooseVectorWidth(const Function& function, const Trace& trace, Type vector) {
    const auto readsAhead = [&](const Trace::Carried& carried) {
        return function[carried.next].op == Op::Load && !trace.isInvariant(carried.next);
    };
    if (std::ranges::any_of(trace.carried(), readsAhead)) {
        throw Obstacle{"each iteration reads the item for the next one, as `for ... in` does",
                       {},
                       "loop over the indices instead"};
    }
    for (const Trace::Carried& carried : trace.carried()) {
        if (trace.roleOf(carried.now) == Role::Data) {
            throw Obstacle{"each iteration needs a value from the one before; a sum keeps its "
                           "order, so that the result stays the same",
                           function[carried.next].origin, "compute it in a loop of its own"};
        }
    }
    bool stores = false;
    for (const Value access : trace.accesses()) {
        stores |= function[access].op == Op::Store;
        if (!trace.isRegular(access)) {
            throw Obstacle{
                "each iteration looks up a different table or buffer", function[access].origin,
                "keep the numbers in one array, and walk along it in the innermost loop"};
        }
    }
    if (!stores)
        throw Obstacle{"the loop stores nothing"};
    const uint32_t size = bitwiseItemSize(function, trace);
    return size != 0 ? byteSize(vector) / size : laneCount(Lanes::I32x4, vector);
}

void writeVectorBody(Version& version, Type vector) {
    Vectorizer(version, vector).run();
    version.usesWideVectors = vector == Type::V256;
}

} // namespace kalua::backend
