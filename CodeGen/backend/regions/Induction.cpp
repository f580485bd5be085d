#include "regions/Induction.h"

#include "ir/Semantics.h"

#include <cmath>

namespace kalua::backend {
namespace {

/// Whatever lies deeper in an expression is taken to be erratic.
constexpr int kDeepestExpression = 40;
constexpr uint32_t kWidestJoin = 24;
/// A header with more edges into it has no variables, since each exit would look at them all.
constexpr uint32_t kMostWaysRound = 64;
constexpr double kLargestStep = 1 << 20;

Variation either(Variation a, Variation b) {
    return {std::max(a.changes, b.changes), std::max(a.erratic, b.erratic)};
}

Variation irregular(Variation variation) {
    return {variation.changes, variation.changes};
}

bool isSum(Op op) {
    return op == Op::Add || op == Op::FloatAdd || op == Op::CheckedAdd;
}

bool isDifference(Op op) {
    return op == Op::Sub || op == Op::FloatSub || op == Op::CheckedSub;
}

bool keepsNumber(Op op) {
    return op == Op::SignExtend || op == Op::ZeroExtend || op == Op::Truncate ||
           op == Op::IntToFloat || op == Op::FloatToInt;
}

} // namespace

std::optional<double> numberOf(const Instruction& instruction) {
    if (instruction.op != Op::Constant)
        return std::nullopt;
    const uint64_t bits = constantBits(instruction).low;
    if (instruction.type == Type::Tagged)
        return floatValue(Type::F64, bits);
    return isFloat(instruction.type) ? floatValue(instruction.type, bits)
                                     : static_cast<double>(signedValue(instruction.type, bits));
}

bool isFraction(const Instruction& instruction) {
    const std::optional<double> number = numberOf(instruction);
    return number && *number != std::trunc(*number);
}

Induction::Induction(const Function& function, const ControlFlow& flow, Arena& scratch)
    : function_(function), flow_(flow), known_(scratch.array<Known>(function.instructions.size())),
      loops_(scratch.array<LoopState>(flow.loops().size())) {
    findWriters();
    findExits(scratch);
}

void Induction::findWriters() {
    for (const BlockId block : flow_.order()) {
        if (const LoopId loop = flow_.loopOf(block); loop.valid() && !flow_.isCold(block))
            for (const Value value : function_[block].instructions)
                loops_[loop].written |= function_[value].written();
    }
    for (size_t loop = loops_.size(); loop-- > 0;)
        if (const LoopId parent = flow_.loops()[loop].parent; parent.valid())
            loops_[parent].written |= loops_[loop].written;
    for (LoopId loop(0); loop < loops_.size(); ++loop.index) {
        const LoopId parent = flow_[loop].parent;
        const bool isAlike = parent.valid() && loops_[parent].written == loops_[loop].written;
        loops_[loop].writesMore = isAlike ? loops_[parent].writesMore : parent;
    }
}

// A block is on every hot way round if no hot edge from before it reaches past it. An edge can
// pass the blocks only of the innermost loop that has both its ends.
void Induction::findExits(Arena& scratch) {
    const std::span<uint32_t> reaches = scratch.array<uint32_t>(loops_.size());
    for (const BlockId block : flow_.order()) {
        const LoopId loop = flow_.loopOf(block);
        if (!loop.valid() || flow_.isCold(block))
            continue;
        const List<BlockId>& arms = function_[block].successors;
        if (std::max(reaches[loop], flow_[loop].begin) == flow_.position(block) &&
            function_[function_.terminator(block)].op == Op::Branch &&
            flow_.contains(loop, arms[0]) != flow_.contains(loop, arms[1]))
            loops_[loop].exits.push(scratch, block);
        for (const BlockId next : arms) {
            LoopId common = flow_.loopOf(next);
            if (common.valid() && !flow_.contains(common, block))
                common = flow_[common].parent;
            if (common.valid() && !flow_.isCold(next)) {
                const Loop& shape = flow_[common];
                reaches[common] = std::max(reaches[common],
                                           next == shape.header ? shape.end : flow_.position(next));
            }
        }
    }
}

Value Induction::hotInput(Value phi) const {
    Value& input = known_[phi].hotInput;
    if (input.valid())
        return input;
    const Instruction& instruction = function_[phi];
    for (uint32_t edge = 0; edge < instruction.operands.size(); ++edge) {
        if (!flow_.isCold(function_[instruction.block].predecessors[edge])) {
            const Value given = instruction.operands[edge];
            input = input.valid() && input != given ? phi : given;
        }
    }
    input = input.valid() ? input : phi;
    return input;
}

Value Induction::hotValue(Value value) const {
    // The bound also ends the walk round a cycle of phis in irreducible flow.
    for (int depth = 0; depth < kDeepestExpression; ++depth) {
        const Instruction& instruction = function_[value];
        if (instruction.op == Op::Bitcast) {
            value = instruction.operands[0];
            continue;
        }
        if (instruction.op != Op::Phi || flow_.isLoopHeader(instruction.block) ||
            hotInput(value) == value)
            break;
        value = hotInput(value);
    }
    return value;
}

std::optional<Induction::Variable> Induction::variableOf(Value phi) const {
    const Instruction& instruction = function_[phi];
    if (instruction.op != Op::Phi || !flow_.isLoopHeader(instruction.block) ||
        instruction.operands.size() > kMostWaysRound)
        return std::nullopt;
    // By whether it comes from inside: the one hot input, or the phi itself if there are several.
    std::array<Value, 2> inputs;
    for (uint32_t edge = 0; edge < instruction.operands.size(); ++edge) {
        const BlockId from = function_[instruction.block].predecessors[edge];
        if (!flow_.isCold(from)) {
            Value& input = inputs[flow_.contains(flow_.loopOf(instruction.block), from) ? 1 : 0];
            const Value given = hotValue(instruction.operands[edge]);
            input = input.valid() && input != given ? phi : given;
        }
    }
    if (!inputs[0].valid() || !inputs[1].valid())
        return std::nullopt;
    const Value start = inputs[0] == phi ? Value() : inputs[0];
    const Instruction& next = function_[inputs[1]];
    // Another phi with the same inputs is the same variable, perhaps under another type.
    const auto isEqual = [&](Value a, Value b) {
        const Instruction& x = function_[hotValue(a)];
        const Instruction& y = function_[hotValue(b)];
        return &x == &y || (x.op == Op::Constant && y.op == x.op && y.immediate == x.immediate);
    };
    const auto isOwn = [&](Value value) {
        const Instruction& other = function_[hotValue(value)];
        return other.op == Op::Phi && other.block == instruction.block &&
               std::ranges::equal(other.operands, instruction.operands, isEqual);
    };
    if ((isSum(next.op) || isDifference(next.op)) && isOwn(next.operands[0]))
        return Variable{start, next.operands[1], isDifference(next.op)};
    if (isSum(next.op) && isOwn(next.operands[1]))
        return Variable{start, next.operands[0]};
    return std::nullopt;
}

Variation Induction::variationOf(Value value, BlockId user, int depth) {
    value = hotValue(value);
    const BlockId home = function_[value].block;
    if (!home.valid() || !flow_.loopOf(home).valid())
        return {};
    Known& known = known_[value];
    if (!known.isSet) {
        // This is also what a cycle finds when it comes back to the value.
        known.variation = irregular({flow_.loopDepth(home)});
        known.isSet = true;
        if (depth < kDeepestExpression)
            known.variation = derive(value, depth + 1);
    }
    // What a finished loop leaves behind is anything, but only the loops around that change it.
    const LoopId finished = flow_.outermostLoopWithout(home, user);
    return finished.valid() && known.variation.changes >= flow_[finished].depth
               ? irregular({flow_[finished].depth - 1})
               : known.variation;
}

Variation Induction::derive(Value value, int depth) {
    const Instruction& instruction = function_[value];
    const BlockId home = instruction.block;
    const Variation unknown = irregular({flow_.loopDepth(home)});
    const auto of = [&](Value operand) { return variationOf(operand, home, depth); };
    const auto operand = [&](uint32_t index) { return of(instruction.operands[index]); };

    if (instruction.op == Op::Phi) {
        if (!flow_.isLoopHeader(home))
            return deriveJoin(value, depth);
        const std::optional<Variable> variable = variableOf(value);
        if (!variable)
            return unknown;
        const uint32_t start =
            variable->start.valid() ? of(variable->start).erratic : unknown.changes - 1;
        return {unknown.changes, std::max(start, of(variable->step).changes)};
    }

    Variation all;
    for (const Value input : instruction.operands)
        all = either(all, of(input));
    const Op op = instruction.op;
    if (isSum(op) || isDifference(op) || keepsNumber(op) || op == Op::Neg || op == Op::FloatNeg)
        return all;
    switch (op) {
    case Op::Mul:
    case Op::CheckedMul:
    case Op::FloatMul:
        if (std::ranges::any_of(instruction.operands,
                                [&](Value factor) { return isFraction(function_[factor]); }))
            return irregular(all);
        return either(all, irregular({std::min(operand(0).changes, operand(1).changes)}));
    case Op::ShiftLeft: return either(all, irregular(operand(1)));
    case Op::Select: return either(all, irregular(operand(0)));
    case Op::Load: {
        LoopId loop = flow_.loopOf(home);
        while (loop.valid() && (loops_[loop].written & aliasSet(instruction.alias)) == 0)
            loop = loops_[loop].writesMore;
        return instruction.isVolatile
                   ? unknown
                   : irregular(either(all, {loop.valid() ? flow_[loop].depth : 0}));
    }
    default: return instruction.is(OpInfo::kPure) || instruction.isPure ? irregular(all) : unknown;
    }
}

// Like a Select on the hot branches between the join and its dominator.
Variation Induction::deriveJoin(Value phi, int depth) {
    const BlockId home = function_[phi].block;
    const uint32_t end = flow_.position(home);
    const uint32_t begin = flow_.position(flow_.immediateDominator(home));
    if (end - begin > kWidestJoin)
        return irregular({flow_.loopDepth(home)});
    const auto isHot = [&](BlockId block) { return !flow_.isCold(block); };
    Variation all;
    for (const BlockId block : flow_.order().subspan(begin, end - begin)) {
        if (std::ranges::count_if(function_[block].successors, isHot) >= 2 && isHot(block)) {
            const Value condition = function_[function_.terminator(block)].operands[0];
            all = either(all, irregular(variationOf(condition, home, depth)));
        }
    }
    for (uint32_t edge = 0; edge < function_[phi].operands.size(); ++edge)
        if (isHot(function_[home].predecessors[edge]))
            all = either(all, variationOf(function_[phi].operands[edge], home, depth));
    return all;
}

// A bound may also be rounded, or be the least or greatest of several.
uint32_t Induction::erraticAsBound(Value value, BlockId user, int depth) {
    constexpr int kDeepestBound = 8;
    const Variation variation = variationOf(value, user);
    const Instruction& instruction = function_[hotValue(value)];
    std::span<const Value> parts = instruction.operands;
    if (instruction.op == Op::Select) {
        const Instruction& test = function_[parts[0]];
        parts = parts.subspan(1);
        if (test.op != Op::Compare || !std::ranges::is_permutation(test.operands, parts))
            return variation.erratic;
    } else if (!keepsNumber(instruction.op) && instruction.op != Op::FloatFloor &&
               instruction.op != Op::FloatCeil && instruction.op != Op::FloatMin &&
               instruction.op != Op::FloatMax) {
        return variation.erratic;
    }
    if (variation.erratic == 0 || depth == kDeepestBound)
        return variation.erratic;
    uint32_t erratic = 0;
    for (const Value part : parts)
        erratic = std::max(erratic, erraticAsBound(part, user, depth + 1));
    return erratic;
}

std::optional<Counting> Induction::count(LoopId loop) {
    std::optional<Counting> found;
    for (const BlockId block : loops_[loop].exits) {
        const std::optional<Counting> counting = countBy(loop, block);
        found = counting ? counting : found;
    }
    return found;
}

std::optional<Counting> Induction::countBy(LoopId loop, BlockId block) {
    const List<BlockId>& arms = function_[block].successors;
    Counting counting{.branch = function_.terminator(block), .mostTrips = std::nullopt};
    const Value condition = function_[counting.branch].operands[0];
    const Instruction& test = function_[condition];
    const bool compares = test.op == Op::Compare;
    const std::span<const Value> sides =
        compares ? std::span<const Value>(test.operands) : std::span(&condition, 1);
    Condition continues = compares ? test.condition : Condition::NotEqual;
    if (!flow_.contains(loop, arms[0]))
        continues = negated(continues, function_[sides[0]].type);

    const uint32_t depth = flow_[loop].depth;
    uint32_t varying = 0;
    for (uint32_t side = 0; side < sides.size(); ++side) {
        counting.erratic = std::max(counting.erratic, erraticAsBound(sides[side], block, 0));
        if (variationOf(sides[side], block).changes == depth) {
            counting.side = side;
            ++varying;
        }
    }
    const bool isOrder = continues == Condition::NotEqual || swapped(continues) != continues;
    if (varying == 0 || counting.erratic >= depth || !isOrder)
        return std::nullopt;
    if (varying == 1) {
        measure(loop, counting, counting.side == 0 ? continues : swapped(continues),
                sides[counting.side], compares ? sides[1 - counting.side] : Value());
    }
    return counting;
}

void Induction::measure(LoopId loop, Counting& counting, Condition continues, Value counter,
                        Value bound) {
    const Term tested = termOf(counter);
    const std::optional<Variable> variable =
        tested.base.valid() ? variableOf(tested.base) : std::nullopt;
    if (!variable)
        return;
    const double amount = numberOf(function_[variable->step]).value_or(0);
    const double step = variable->subtracts ? -amount : amount;
    if (step == 0 || !(std::abs(step) <= kLargestStep))
        return;
    counting.step = step == std::trunc(step) ? static_cast<int64_t>(step) : 0;
    if (!variable->start.valid())
        return;

    const Term start = termOf(variable->start);
    const Term limit = bound.valid() ? termOf(bound) : Term();
    double distance = limit.offset - start.offset;
    const std::optional<Extent> starts = extentOf(start);
    const std::optional<Extent> limits = extentOf(limit);
    if (starts && limits) {
        loops_[loop].extent = {tested.base, step > 0 ? starts->low : limits->low,
                               step > 0 ? limits->high : starts->high};
    }
    if (start.base != limit.base) {
        if (!starts || !limits)
            return;
        distance = step > 0 ? limits->high - starts->low : limits->low - starts->high;
    }
    const double steps = (distance - tested.offset) / step;
    const bool isInclusive = holds(continues, function_[counter].type, 0, 0);
    // A test of the stepped variable comes after the body, which has then run once more.
    counting.mostTrips = std::max(0.0, isInclusive ? std::floor(steps) + 1 : std::ceil(steps)) +
                         (tested.offset != 0 ? 1 : 0) +
                         (function_[flow_[loop].header].isPeeled ? 1 : 0);
}

Induction::Term Induction::termOf(Value value) const {
    Term term{hotValue(value)};
    for (int depth = 0; depth < kDeepestExpression; ++depth) {
        const Instruction& instruction = function_[term.base];
        if (const std::optional<double> number = numberOf(instruction))
            return {{}, term.offset + *number};
        if (isSum(instruction.op) || isDifference(instruction.op)) {
            const std::optional<double> number = numberOf(function_[instruction.operands[1]]);
            if (!number)
                break;
            term.offset += isSum(instruction.op) ? *number : -*number;
        } else if (!keepsNumber(instruction.op)) {
            break;
        }
        term.base = hotValue(instruction.operands[0]);
    }
    return term;
}

std::optional<Induction::Extent> Induction::extentOf(Term term) const {
    Extent extent;
    if (term.base.valid()) {
        const BlockId home = function_[term.base].block;
        if (!home.valid() || !flow_.loopOf(home).valid())
            return std::nullopt;
        extent = loops_[flow_.loopOf(home)].extent;
    }
    return extent.variable == term.base
               ? std::optional(Extent{{}, extent.low + term.offset, extent.high + term.offset})
               : std::nullopt;
}

} // namespace kalua::backend
