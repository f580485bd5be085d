// The surgery of block linearization: cold copies of hot blocks, and the repair of SSA after it.
//
// A copied value has two definitions, and each use must get the one that reaches it. The search
// for that goes backwards from the use and adds a phi where paths merge (as in Braun et al.), but
// it never walks far. Within the region there are few blocks. A use beyond it is dominated by a
// block whose immediate dominator is in the region, and sees the same value as that block does.
#pragma once

#include "passes/DominatorWalk.h"
#include "passes/Rewrite.h"

#include <unordered_map>

namespace kalua::backend {

class ColdCopies {
public:
    /// `flow` describes the function before any copying.
    ColdCopies(Function& function, const ControlFlow& flow, Arena& scratch);

    /// Copies `blocks`, which lie in `region`, and sends every edge into one of them from a cold
    /// block of the region to the copy. A region is a run of the flow's order without a cycle,
    /// entered only at its first block; regions must not overlap. Does nothing, and returns false,
    /// if the region has too many ways out.
    bool copy(std::span<const BlockId> region, std::span<const BlockId> blocks);

    /// Gives each use of a copied value the definition that reaches it.
    void repair();

private:
    struct BlockFacts {
        /// The block that this one copies, or itself.
        BlockId original;
        BlockId copy;
        /// An index into `frontiers_`.
        Id<struct RegionTag> region;
        /// Equal for hot blocks of a region between which no copy rejoins.
        uint32_t stretch = 0;
    };

    BlockId copyBlock(BlockId block);
    void copyEdges(BlockId block);
    void moveColdEdges(BlockId block);

    Value reaching(Value value, BlockId block);
    Value reachingStart(Value value, BlockId block);
    StateId reaching(StateId state, BlockId block);

    Function& function_;
    const ControlFlow& flow_;
    Arena& scratch_;
    DominatorTree tree_;
    List<BlockFacts> blocks_;
    /// By region: the blocks outside it whose immediate dominator is inside.
    List<List<BlockId>> frontiers_;
    ValueTable<Value> copies_;
    uint32_t stretchCount_ = 0;
    /// By a value or a state, and a block.
    std::pmr::unordered_map<uint64_t, Value> merges_;
    std::pmr::unordered_map<uint64_t, StateId> states_;
    /// Phis that `repair` has made, and not yet put in their blocks.
    List<Value> phis_;
};

} // namespace kalua::backend
