// Lets an edge skip a block that has nothing to do for it: one that only jumps on, or only branches
// on a phi whose input on that edge decides the branch. The block's values must be used nowhere but
// in itself and its successors' phis, so that SSA needs no repair.
#include "ir/Semantics.h"
#include "passes/Passes.h"
#include "passes/Rewrite.h"

namespace kalua::backend {
namespace {

/// Moving an edge is linear in the predecessors at both of its ends.
constexpr uint32_t kMostPredecessors = 64;

class Threader {
public:
    explicit Threader(PassContext& context)
        : function_(context.function), scratch_(context.scratch) {}

    bool run() {
        for (BlockId block(1); block < function_.blocks.size(); ++block.index) {
            if (!isPassage(block))
                continue;
            for (uint32_t index = function_[block].predecessors.size(); index-- > 0;)
                thread(block, index);
        }
        return changed_;
    }

private:
    /// Whether the block is no more than phis, at most one comparison for its branch, and a way on.
    bool isPassage(BlockId id) {
        const Block& block = function_[id];
        if (block.successors.empty() || endsInSwitch(id) ||
            block.predecessors.size() > kMostPredecessors ||
            std::ranges::find(block.successors, id) != block.successors.end())
            return false;
        const size_t phiCount = function_.phis(id).size();
        const size_t others = block.instructions.size() - phiCount - 1;
        if (block.successors.size() == 1)
            return others == 0 && (phiCount == 0 || !leaks(id));
        const Value condition = function_[function_.terminator(id)].operands[0];
        const bool isCompared = others == 1 && block.instructions[phiCount] == condition &&
                                function_[condition].op == Op::Compare;
        return phiCount > 0 && (others == 0 || isCompared) && !leaks(id);
    }

    bool endsInSwitch(BlockId block) const {
        return function_[function_.terminator(block)].op == Op::Switch;
    }

    /// Whether a value of the block is used elsewhere than in it and on its outgoing edges.
    bool leaks(BlockId block) {
        if (leaks_.empty())
            findLeaks();
        return leaks_[block];
    }

    void findLeaks() {
        leaks_ = scratch_.array<bool>(function_.blocks.size());
        const auto use = [&](Value value, BlockId place) {
            const BlockId home = function_[value].block;
            if (home.valid() && home != place)
                leaks_[home] = true;
        };
        for (BlockId id(0); id < function_.blocks.size(); ++id.index) {
            for (const Value value : function_[id].instructions) {
                const Instruction& user = function_[value];
                for (uint32_t index = 0; index < user.operands.size(); ++index) {
                    use(user.operands[index],
                        user.op == Op::Phi ? function_[id].predecessors[index] : id);
                }
            }
        }
        for (const FrameState& state : function_.states)
            for (const Value value : state.values)
                use(value, {});
    }

    /// What `value` is when `block` is entered by its edge number `edge`; none if it takes work.
    Value along(BlockId block, uint32_t edge, Value value) {
        const Instruction& instruction = function_[value];
        if (instruction.block != block)
            return value;
        if (instruction.op == Op::Phi)
            return instruction.operands[edge];
        const Instruction& a = function_[along(block, edge, instruction.operands[0])];
        const Instruction& b = function_[along(block, edge, instruction.operands[1])];
        if (a.op != Op::Constant || b.op != Op::Constant)
            return {};
        const bool result =
            holds(instruction.condition, a.type, constantBits(a).low, constantBits(b).low);
        return function_.constant(Type::I32, result ? 1 : 0);
    }

    /// Gives the phis of successor `arm` the inputs for a new edge that stands for `edge`.
    void extendPhis(BlockId block, uint32_t edge, uint32_t arm) {
        const uint32_t through = function_.predecessorIndex(block, arm);
        for (const Value phi : function_.phis(function_[block].successors[arm])) {
            const Value input = along(block, edge, function_[phi].operands[through]);
            function_[phi].operands.push(function_.arena, input);
        }
    }

    bool isCrowded(BlockId block) const {
        return function_[block].predecessors.size() > kMostPredecessors;
    }

    void thread(BlockId block, uint32_t edge) {
        const List<BlockId>& arms = function_[block].successors;
        if (arms.size() == 1) {
            skip(block, edge, 0);
            return;
        }
        const Value tested = function_[function_.terminator(block)].operands[0];
        const Value condition = along(block, edge, tested);
        if (!condition.valid())
            return;
        if (function_[condition].op == Op::Constant)
            skip(block, edge, function_[condition].immediate != 0 ? 0 : 1);
        else if (function_[condition].op == Op::Compare && tested != condition)
            copyBranch(block, edge, condition);
    }

    void skip(BlockId block, uint32_t edge, uint32_t arm) {
        const BlockId from = function_[block].predecessors[edge];
        const BlockId to = function_[block].successors[arm];
        const List<BlockId>& successors = function_[from].successors;
        if (isCrowded(to) || endsInSwitch(from))
            return;
        if (successors.size() == 2) {
            // An empty arm is where the moves for phis go, and is what marks an edge as cold.
            const bool isNeeded =
                function_[block].instructions.size() == 1 &&
                (!function_.phis(to).empty() || (function_[block].cold && !function_[to].cold));
            if (isNeeded || successors[0] == successors[1] ||
                std::ranges::find(successors, to) != successors.end())
                return;
        }
        extendPhis(block, edge, arm);
        redirectEdge(function_, from, successors[0] == block ? 0 : 1, to);
        changed_ = true;
    }

    /// A predecessor that computes the condition branches on it, so that it is never a number.
    void copyBranch(BlockId block, uint32_t edge, Value condition) {
        const BlockId from = function_[block].predecessors[edge];
        const std::array arms = {function_[block].successors[0], function_[block].successors[1]};
        if (function_[from].successors.size() != 1 || isCrowded(arms[0]) || isCrowded(arms[1]))
            return;
        extendPhis(block, edge, 0);
        extendPhis(block, edge, 1);
        function_.removeEdge(from, 0);
        function_.addEdge(from, arms[0]);
        function_.addEdge(from, arms[1]);
        Instruction& terminator = function_[function_.terminator(from)];
        terminator.op = Op::Branch;
        terminator.operands.push(function_.arena, condition);
        changed_ = true;
    }

    Function& function_;
    Arena& scratch_;
    std::span<bool> leaks_;
    bool changed_ = false;
};

} // namespace

bool threadJumps(PassContext& context) {
    return Threader(context).run();
}

} // namespace kalua::backend
