#include "regions/Trace.h"

#include "regions/Regions.h"

namespace kalua::backend {
namespace {

// All later work on a loop is bounded by these, so they are checked while the trace grows.
constexpr size_t kLongestTrace = 400;
constexpr size_t kMostAccesses = 128;
constexpr size_t kMostOpenBranches = 32;
constexpr Obstacle kTooLong{"the body of the loop is too long", {}, "split it into several loops"};
constexpr Obstacle kNeverRepeats{"the loop always leaves its fast path"};

} // namespace

/// Visits the hot blocks in order, keeping the edges that have been taken and not yet followed.
class Trace::Recorder {
public:
    Recorder(Trace& trace, const ControlFlow& flow, LoopId loop, Value loopBranch,
             ValueTable<Value>& copies)
        : trace_(trace), function_(trace.function_), draft_(trace.draft_), flow_(flow), loop_(loop),
          header_(flow[loop].header), loopBranch_(loopBranch), copies_(copies) {}

    void run() {
        for (const Value phi : function_.phis(header_)) {
            copies_.at(phi) = draft_.emit(function_[phi], {});
            trace_.carried_.push(trace_.scratch_, {phi, copies_.get(phi), {}});
            checkLength();
        }
        recordBlock(header_);
        for (uint32_t position = flow_[loop_].begin + 1; position < flow_[loop_].end; ++position) {
            const BlockId block = flow_.order()[position];
            if (arrive(block)) {
                for (const Value phi : function_.phis(block)) {
                    copies_.at(phi) = merge(phi);
                    checkLength();
                }
                recordBlock(block);
            }
        }
        if (!arrive(header_) || !pending_.empty() || !trace_.loopTest_.valid())
            throw Obstacle(kNeverRepeats);
        for (Carried& carried : trace_.carried_) {
            carried.next = merge(carried.phi);
            checkLength();
        }
    }

private:
    struct Edge {
        BlockId from;
        BlockId to;
        /// None if every iteration takes it.
        Value condition;
    };

    bool isInside(BlockId block) const {
        return block.valid() && flow_.knows(block) && flow_.contains(loop_, block);
    }
    bool isOnPath(BlockId block) const { return isInside(block) && !flow_.isCold(block); }
    Value copyOf(Value value) const {
        return isInside(function_[value].block) ? copies_.get(value) : value;
    }

    void checkLength() const {
        if (draft_.values().size() > kLongestTrace)
            throw Obstacle(kTooLong);
    }

    /// Takes the pending edges into a block, if there are any.
    bool arrive(BlockId block) {
        arrivals_.clear();
        pending_.eraseIf([&](const Edge& edge) {
            if (edge.to == block)
                arrivals_.push(trace_.scratch_, edge);
            return edge.to == block;
        });
        condition_ = {};
        for (uint32_t index = 0; index < arrivals_.size() && !pending_.empty(); ++index) {
            const Value taken = arrivals_[index].condition;
            condition_ = index == 0 ? taken : draft_.binary(Op::Or, condition_, taken);
        }
        return !arrivals_.empty();
    }

    Value inputOf(Value phi, BlockId from) const {
        const List<BlockId>& predecessors = function_[function_[phi].block].predecessors;
        return function_[phi]
            .operands[std::ranges::find(predecessors, from) - predecessors.begin()];
    }

    Value merge(Value phi) {
        Value merged = copyOf(inputOf(phi, arrivals_.back().from));
        for (uint32_t index = arrivals_.size() - 1; index-- > 0;) {
            const Edge edge = arrivals_[index];
            merged = draft_.add({.op = Op::Select, .type = function_[phi].type},
                                {edge.condition, copyOf(inputOf(phi, edge.from)), merged});
        }
        return merged;
    }

    void recordBlock(BlockId block) {
        for (const Value value : function_[block].instructions) {
            draft_.origin = function_[value].origin;
            if (function_[value].op != Op::Phi)
                record(value);
            checkLength();
        }
    }

    void record(Value value) {
        const Instruction instruction = function_[value];
        const Type content =
            function_[instruction.op == Op::Store ? instruction.operands[0] : value].type;
        if (instruction.op == Op::Switch ||
            (instruction.mayTrap && !instruction.is(OpInfo::kExits)))
            throw Obstacle{"the loop has a switch, or an access that may trap", instruction.origin};
        if (isWord(content) &&
            (instruction.access != Access::Full || instruction.is(OpInfo::kExits)))
            throw Obstacle{"the loop has a narrow or checked operation on a word",
                           instruction.origin};
        switch (instruction.op) {
        case Op::Jump: return follow(instruction.block, 0, condition_);
        case Op::Branch: return recordBranch(value);
        case Op::Guard: return draft_.check(copyOf(instruction.operands[0]), kNeverRepeats);
        case Op::CheckedAdd: return recordChecked(value, Op::Add);
        case Op::CheckedSub: return recordChecked(value, Op::Sub);
        case Op::CheckedMul: return recordChecked(value, Op::Mul);
        default: break;
        }
        if (instruction.op == Op::FrameSlot ||
            (instruction.isVolatile &&
             (instruction.op == Op::Store || !isBookkeeping(function_, instruction))))
            throw Obstacle{"the loop has an access that must not be moved", instruction.origin};
        if (condition_.valid() && !instruction.is(OpInfo::kPure)) {
            throw Obstacle{"only some iterations make this access", instruction.origin,
                           "read before the `if`, choose a value in it, and write after it"};
        }
        copy(value);
    }

    void copy(Value value) {
        const Value step = draft_.copy(value, [&](Value operand) { return copyOf(operand); });
        copies_.at(value) = step;
    }

    void recordChecked(Value value, Op op) {
        const auto wide = [&](Value narrow) {
            return draft_.unary(Op::SignExtend, Type::I64, narrow);
        };
        const Value a = copyOf(function_[value].operands[0]);
        const Value b = copyOf(function_[value].operands[1]);
        const Value result = draft_.binary(op, a, b);
        const Value wideA = wide(a);
        const Value exact = draft_.binary(op, wideA, wide(b));
        draft_.check(draft_.compare(Condition::Equal, wide(result), exact), kNeverRepeats);
        copies_.at(value) = result;
    }

    void follow(BlockId block, uint32_t arm, Value condition) {
        if (pending_.size() == kMostOpenBranches)
            throw Obstacle{"the body of the loop branches", draft_.origin};
        pending_.push(trace_.scratch_, {block, function_[block].successors[arm], condition});
    }

    void recordBranch(Value branch) {
        const BlockId block = function_[branch].block;
        const Value condition = copyOf(function_[branch].operands[0]);
        const List<BlockId> arms = function_[block].successors;
        if (arms[0] == arms[1])
            throw Obstacle{"the body of the loop branches", draft_.origin};
        if (isOnPath(arms[0]) && isOnPath(arms[1])) {
            trace_.wasFlattened_ = true;
            for (const uint32_t arm : {0, 1}) {
                const Value taken = draft_.test(condition, arm == 0);
                follow(block, arm,
                       condition_.valid() ? draft_.binary(Op::And, condition_, taken) : taken);
            }
            return;
        }
        const uint32_t arm = isOnPath(arms[0]) ? 0 : 1;
        Value stays = draft_.test(condition, arm == 0);
        if (branch == loopBranch_)
            trace_.loopTest_ = stays;
        if (const Value returns = recordDetour(block, arm); returns.valid())
            stays = draft_.binary(Op::Or, stays, returns);
        else if (condition_.valid() && !isInside(arms[1 - arm]))
            stays = draft_.binary(Op::Or, stays, draft_.test(condition_, false));
        draft_.check(stays, kNeverRepeats);
        follow(block, arm, condition_);
    }

    /// Follows an edge through blocks that only jump on.
    Edge farEnd(BlockId from, uint32_t arm) const {
        Edge edge{from, function_[from].successors[arm], {}};
        while (isInside(edge.to) && edge.to != header_ &&
               flow_.position(edge.to) > flow_.position(edge.from) &&
               function_[edge.to].instructions.size() == 1 &&
               function_[edge.to].successors.size() == 1)
            edge = {edge.to, function_[edge.to].successors[0], {}};
        return edge;
    }

    /// A cold arm may only make a second test and come straight back, as a write barrier does for
    /// a number. Gives the condition for that, or none.
    Value recordDetour(BlockId block, uint32_t hotArm) {
        const BlockId detour = function_[block].successors[1 - hotArm];
        if (!isInside(detour) || function_[function_.terminator(detour)].op != Op::Branch)
            return {};
        const Edge direct = farEnd(block, hotArm);
        const uint32_t arm = farEnd(detour, 0).to == direct.to ? 0 : 1;
        const Edge back = farEnd(detour, arm);
        const std::span<const Value> all = function_[detour].instructions;
        const std::span<const Value> phis = function_.phis(detour);
        const std::span<const Value> others = all.first(all.size() - 1).subspan(phis.size());
        const auto isPure = [&](Value value) { return function_[value].is(OpInfo::kPure); };
        const auto agrees = [&](Value phi) {
            return inputOf(phi, direct.from) == inputOf(phi, back.from);
        };
        if (back.to != direct.to || !std::ranges::all_of(others, isPure) ||
            !std::ranges::all_of(function_.phis(back.to), agrees))
            return {};
        for (const Value phi : phis)
            copies_.at(phi) = copyOf(inputOf(phi, block));
        for (const Value value : others) {
            copy(value);
            checkLength();
        }
        return draft_.test(copyOf(function_[all.back()].operands[0]), arm == 0);
    }

    Trace& trace_;
    Function& function_;
    Draft& draft_;
    const ControlFlow& flow_;
    LoopId loop_;
    BlockId header_;
    Value loopBranch_;
    ValueTable<Value>& copies_;
    List<Edge> pending_;
    List<Edge> arrivals_;
    /// When the current block runs; none if it always does.
    Value condition_;
};

Trace::Trace(Function& function, const ControlFlow& flow, LoopId loop, const Counting& counting,
             ValueTable<Value>& copies, Arena& scratch)
    : function_(function), scratch_(scratch), firstStep_(function.instructions.size()),
      draft_(function, scratch) {
    Recorder(*this, flow, loop, counting.branch, copies).run();
    roles_ = scratch.array<Role>(function.instructions.size() - firstStep_);
    for (const Value step : steps()) {
        const Instruction& instruction = function[step];
        if (instruction.op == Op::Store || (instruction.op == Op::Load && !instruction.isVolatile))
            accesses_.push(scratch, step);
    }
    if (accesses_.size() > kMostAccesses)
        throw Obstacle(kTooLong);
    assignRoles();
}

} // namespace kalua::backend
