// Block order, dominators and natural loops of the reachable part of a function. A snapshot:
// compute a new one after changing edges. Near-linear, and nothing recurses.
#pragma once

#include "ir/Function.h"

namespace kalua::backend {

using LoopId = Id<struct LoopTag>;

/// A natural loop. A cycle with several entries (irreducible flow) is not one.
struct Loop {
    BlockId header;
    LoopId parent;
    /// 1 for an outermost loop.
    uint32_t depth = 0;
    /// Its blocks, inner loops included, are `order()[begin, end)`; the header is the first.
    uint32_t begin = 0;
    uint32_t end = 0;
    bool isInnermost = true;
};

class ControlFlow {
public:
    /// The tables live in `scratch`.
    ControlFlow(const Function& function, Arena& scratch);

    /// The reachable blocks. Each comes after its dominators and, back edges and irreducible flow
    /// aside, after all its predecessors. The blocks of a loop are contiguous.
    std::span<const BlockId> order() const { return order_; }
    uint32_t position(BlockId block) const { return blocks_[block].position; }
    bool isReachable(BlockId block) const { return position(block) != kUnreachable; }
    /// Nothing else may be asked about a block that was added later.
    bool knows(BlockId block) const { return block < blocks_.size(); }
    bool isReducible() const { return isReducible_; }

    /// None for the entry.
    BlockId immediateDominator(BlockId block) const { return blocks_[block].dominator; }
    /// A block dominates itself. Constant time; both must be reachable.
    bool dominates(BlockId a, BlockId b) const {
        return blocks_[b].treeIndex - blocks_[a].treeIndex < blocks_[a].treeSize;
    }

    /// Outer loops come before the loops in them.
    std::span<const Loop> loops() const { return {loops_.begin(), loops_.size()}; }
    const Loop& operator[](LoopId loop) const { return loops_[loop]; }
    /// The innermost loop around a block, or none.
    LoopId loopOf(BlockId block) const { return blocks_[block].loop; }
    uint32_t loopDepth(BlockId block) const {
        return loopOf(block).valid() ? loops_[loopOf(block)].depth : 0;
    }
    bool isLoopHeader(BlockId block) const {
        return loopOf(block).valid() && loops_[loopOf(block)].header == block;
    }
    bool contains(LoopId loop, BlockId block) const {
        return position(block) >= loops_[loop].begin && position(block) < loops_[loop].end;
    }
    /// The outermost loop that contains `inside` but not `outside`, or none. Logarithmic in the
    /// depth.
    LoopId outermostLoopWithout(BlockId inside, BlockId outside) const;

    /// Marked cold, or reached only through cold blocks.
    bool isCold(BlockId block) const { return blocks_[block].cold; }

private:
    static constexpr uint32_t kUnreachable = UINT32_MAX;

    struct BlockFacts {
        uint32_t position = kUnreachable;
        BlockId dominator;
        /// The dominator subtree is `[treeIndex, treeIndex + treeSize)` in its preorder.
        uint32_t treeIndex = 0;
        uint32_t treeSize = 1;
        LoopId loop;
        bool cold = true;
    };
    struct Search;

    void findDominators(const Function& function, const Search& search, Arena& scratch);
    void findLoops(const Function& function, const Search& search, Arena& scratch);
    void placeBlocks(const Search& search, Arena& scratch);
    void findHotBlocks(const Function& function, Arena& scratch);

    std::span<BlockFacts> blocks_;
    std::span<BlockId> order_;
    List<Loop> loops_;
    /// For each loop an ancestor, spaced so that any ancestor is a logarithmic number of hops away.
    std::span<LoopId> farAncestors_;
    bool isReducible_ = true;
};

} // namespace kalua::backend
