// The `schedule` pass: a list scheduler that orders each block so that it needs fewer registers.
//
// A block is cut at its calls into runs, which have no safepoint inside, so that any value may live
// anywhere in one. A run is scheduled from its end: of the instructions whose users are all placed,
// the one that adds least to what is live goes next, and on a tie the one that came last. The new
// order is kept if it lowers the run's peak, or at the same peak shortens the lives of its values.
//
// Selection merges a comparison with its branch and a load with its user, which then need no
// register. Extra edges keep such pairs together; the graph refuses those that cannot be had.
#include "passes/Effects.h"
#include "passes/Passes.h"
#include "scheduling/DependenceGraph.h"

#include <tuple>
#include <utility>

namespace kalua::backend {
namespace {

using Node = DependenceGraph::Node;

/// Finding dependences and choosing are quadratic in the length of a run.
constexpr uint32_t kLongestRun = 96;
constexpr uint32_t kShortestRun = 3;
constexpr Node kNoNode = UINT32_MAX;

/// General and vector registers.
using Pressure = std::array<int, 2>;

class Scheduler {
public:
    explicit Scheduler(PassContext& context)
        : context_(context), function_(context.function), flow_(context.flow()),
          scratch_(context.scratch), graph_(scratch_, context.counters),
          values_(scratch_.array<ValueState>(function_.instructions.size())),
          seenStates_(scratch_.array<bool>(function_.states.size())) {}

    // Backwards, so that what later blocks use is known to be live.
    void run() {
        for (const BlockId block : flow_.order()) {
            for (const Value phi : function_.phis(block))
                for (const Value input : function_[phi].operands)
                    values_[input].isUsedLater = true;
        }
        for (size_t position = flow_.order().size(); position-- > 0;) {
            block_ = flow_.order()[position];
            scheduleBlock();
        }
    }

private:
    struct ValueState {
        /// The walk in which it was last found to be live.
        uint32_t liveIn = 0;
        Node node = kNoNode;
        bool isUsedLater = false;
    };
    struct NodeState {
        uint32_t waitingFor = 0;
        uint32_t users = 0;
        /// What should come just before it.
        Node partner = kNoNode;
    };
    struct Profile {
        Pressure peak{};
        Pressure atStart{};
        /// The pressure summed over all instructions.
        int area = 0;
    };

    void scheduleBlock() {
        const std::span<Value> all = function_[block_].instructions;
        bool isReordered = false;
        for (size_t end = all.size(); end > 0;) {
            size_t begin = end - 1;
            while (begin > 0 && end - begin < kLongestRun && !endsRun(function_[all[begin - 1]]))
                --begin;
            run_ = all.subspan(begin, end - begin);
            isReordered |= run_.size() >= kShortestRun && !isChain() && scheduleRun();
            noteUses();
            end = begin;
        }
        context_.counters.add("scheduler.blocksReordered", isReordered ? 1 : 0);
    }

    static bool endsRun(const Instruction& instruction) {
        return instruction.is(OpInfo::kCall) || instruction.op == Op::Phi ||
               instruction.op == Op::Parameter || instruction.op == Op::FrameSlot ||
               instruction.op == Op::Result;
    }

    void noteUses() {
        const auto note = [&](Value value) { values_[value].isUsedLater = true; };
        for (const Value value : run_) {
            const Instruction& instruction = function_[value];
            std::ranges::for_each(instruction.operands, note);
            for (StateId state = instruction.state;
                 state.valid() && !std::exchange(seenStates_[state], true);
                 state = function_[state].parent)
                std::ranges::for_each(function_[state].values, note);
        }
    }

    // Pressure, counted from what is live at the end of the run.

    int& classOf(Pressure& pressure, Value value) const {
        return pressure[isInteger(function_[value].type) ? 0 : 1];
    }

    bool isLive(Value value) const {
        const BlockId home = function_[value].block;
        const LoopId loop = flow_.loopOf(block_);
        return values_[value].liveIn == walk_ || values_[value].isUsedLater || !home.valid() ||
               (loop.valid() && !flow_.contains(loop, home));
    }

    /// How the pressure changes on passing backwards over an instruction.
    Pressure changeAt(Value value) const {
        Pressure change{};
        const Instruction& instruction = function_[value];
        if (instruction.type != Type::Void && isLive(value))
            --classOf(change, value);
        for (const Value* operand = instruction.operands.begin();
             operand != instruction.operands.end(); ++operand)
            if (!isLive(*operand) &&
                std::find(instruction.operands.begin(), operand, *operand) == operand)
                ++classOf(change, *operand);
        return change;
    }

    void pass(Value value, Profile& profile) {
        const Pressure change = changeAt(value);
        for (const Value operand : function_[value].operands)
            values_[operand].liveIn = walk_;
        for (const size_t kind : {0, 1})
            profile.atStart[kind] += change[kind];
        function_.forEachStateValue(function_[value].state, [&](Value held) {
            classOf(profile.atStart, held) += isLive(held) ? 0 : 1;
            values_[held].liveIn = walk_;
        });
        for (const size_t kind : {0, 1}) {
            profile.peak[kind] = std::max(profile.peak[kind], profile.atStart[kind]);
            profile.area += profile.atStart[kind];
        }
    }

    /// Whether each result goes straight into the next instruction, so that no order is better.
    bool isChain() const {
        for (size_t index = 0; index + 1 < run_.size(); ++index) {
            const auto& next = function_[run_[index + 1]].operands;
            if (function_[run_[index]].type != Type::Void &&
                std::ranges::find(next, run_[index]) == next.end())
                return false;
        }
        return true;
    }

    bool scheduleRun() {
        ++walk_;
        Profile before;
        for (size_t index = run_.size(); index-- > 0;)
            pass(run_[index], before);
        buildGraph();
        graph_.sort();
        keepPairsTogether();
        const Profile after = chooseOrder();
        for (const Value value : run_)
            values_[value].node = kNoNode;
        if (after.peak[0] > before.peak[0] || after.peak[1] > before.peak[1] ||
            (after.peak == before.peak && after.area >= before.area))
            return false;
        std::ranges::reverse_copy(chosen_, run_.begin());
        return true;
    }

    // The graph. Node n is instruction n of the run; the last stays last.

    static bool isFence(const Instruction& instruction) {
        return instruction.is(OpInfo::kExits) || instruction.isVolatile || instruction.mayTrap;
    }

    bool mayOverlap(const Instruction& a, const Instruction& b) const {
        const auto endOf = [&](const Instruction& access) {
            const Type type =
                access.op == Op::Store ? function_[access.operands[0]].type : access.type;
            return access.immediate + byteSize(access.access, type);
        };
        if (a.scale == b.scale && std::ranges::equal(addressOf(a), addressOf(b)))
            return a.immediate < endOf(b) && b.immediate < endOf(a);
        // The stores that fill a new object need not have the classes that it is read with.
        return a.alias == b.alias || a.op == Op::Store;
    }

    /// Of two instructions that are not pure. A load may follow a guard that it preceded.
    bool mustStayBefore(const Instruction& a, const Instruction& b) const {
        if (isFence(a))
            return true;
        if (isFence(b))
            return a.op == Op::Store || b.isVolatile || (b.op == Op::Store && mayOverlap(a, b));
        return (a.op == Op::Store || b.op == Op::Store) && mayOverlap(a, b);
    }

    void buildGraph() {
        const Node last = run_.size() - 1;
        graph_.reset(run_.size());
        nodes_.clear();
        ordered_.clear();
        for (Node node = 0; node <= last; ++node) {
            const Instruction& instruction = function_[run_[node]];
            values_[run_[node]].node = node;
            nodes_.push(scratch_, {});
            const auto use = [&](Value value) {
                if (const Node source = values_[value].node; source != kNoNode) {
                    graph_.link(source, node);
                    ++nodes_[source].users;
                }
            };
            std::ranges::for_each(instruction.operands, use);
            function_.forEachStateValue(instruction.state, use);
            if (node != last && !instruction.is(OpInfo::kPure)) {
                for (const Node earlier : ordered_)
                    if (mustStayBefore(function_[run_[earlier]], instruction))
                        graph_.link(earlier, node);
                ordered_.push(scratch_, node);
            }
        }
        for (Node node = 0; node < last; ++node)
            if (graph_.successors(node).empty())
                graph_.link(node, last);
    }

    void keepPairsTogether() {
        for (Node user = run_.size(); user-- > 0;) {
            for (const Value operand : function_[run_[user]].operands) {
                const Node source = values_[operand].node;
                const Op op = function_[operand].op;
                if (source != kNoNode && (op == Op::Compare || op == Op::Load) &&
                    nodes_[source].users == 1 && !values_[operand].isUsedLater &&
                    nodes_[user].partner == kNoNode && join(source, user))
                    nodes_[user].partner = source;
            }
        }
    }

    /// Whatever must follow the first is made to follow the second as well, so that nothing has to
    /// come between them. A store that the second waits for makes that impossible.
    bool join(Node first, Node second) {
        return std::ranges::all_of(
                   graph_.successors(first),
                   [&](Node later) { return later == second || graph_.add(second, later); }) &&
               std::ranges::all_of(
                   graph_.predecessors(second),
                   [&](Node earlier) { return earlier == first || graph_.add(earlier, first); });
    }

    /// Fills `chosen_`, last first.
    Profile chooseOrder() {
        ++walk_;
        for (Node node = 0; node < run_.size(); ++node)
            nodes_[node].waitingFor = graph_.successors(node).size();
        chosen_.clear();
        ready_.clear();
        ready_.push(scratch_, run_.size() - 1);
        Profile profile;
        for (Node wanted = kNoNode; !ready_.empty();) {
            const Node* best = std::ranges::find(ready_, wanted);
            if (best == ready_.end()) {
                best = std::ranges::min_element(
                    ready_, {},
                    [&](Node node) {
                        const Pressure change = changeAt(run_[node]);
                        return std::tuple(change[0] + change[1], change[0], kLongestRun - node);
                    });
            }
            const Node node = *best;
            ready_.erase(best - ready_.begin());
            chosen_.push(scratch_, run_[node]);
            pass(run_[node], profile);
            wanted = nodes_[node].partner;
            for (const Node earlier : graph_.predecessors(node))
                if (--nodes_[earlier].waitingFor == 0)
                    ready_.push(scratch_, earlier);
        }
        return profile;
    }

    PassContext& context_;
    Function& function_;
    const ControlFlow& flow_;
    Arena& scratch_;
    DependenceGraph graph_;
    std::span<ValueState> values_;
    std::span<bool> seenStates_;
    uint32_t walk_ = 0;
    BlockId block_;
    std::span<Value> run_;
    List<NodeState> nodes_;
    /// The nodes so far that are not pure.
    List<Node> ordered_;
    List<Node> ready_;
    List<Value> chosen_;
};

} // namespace

void scheduleBlocks(PassContext& context) {
    Scheduler(context).run();
}

} // namespace kalua::backend
