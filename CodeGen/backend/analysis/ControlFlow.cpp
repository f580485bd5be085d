#include "analysis/ControlFlow.h"

#include <numeric>

namespace kalua::backend {

/// A depth-first search from the entry.
struct ControlFlow::Search {
    /// By block: its place in `preorder`.
    std::span<uint32_t> number;
    List<BlockId> preorder;
    /// By preorder number.
    List<uint32_t> parent;
    List<BlockId> reversePostorder;

    Search(const Function& function, Arena& scratch)
        : number(scratch.array<uint32_t>(function.blocks.size(), kUnreachable)) {
        struct Visit {
            BlockId block;
            uint32_t remaining;
        };
        List<Visit> stack;
        preorder.reserve(scratch, number.size());
        parent.reserve(scratch, number.size());
        reversePostorder.reserve(scratch, number.size());
        const auto enter = [&](BlockId block, uint32_t from) {
            number[block] = preorder.size();
            preorder.push(scratch, block);
            parent.push(scratch, from);
            stack.push(scratch, {block, function[block].successors.size()});
        };

        enter(Function::kEntry, 0);
        while (!stack.empty()) {
            Visit& top = stack.back();
            if (top.remaining == 0) {
                reversePostorder.push(scratch, stack.pop().block);
                continue;
            }
            // What is visited last is placed first: the true arm, unless it is cold.
            const List<BlockId>& successors = function[top.block].successors;
            uint32_t index = --top.remaining;
            if (successors.size() == 2 && function[successors[0]].cold)
                index = 1 - index;
            if (number[successors[index]] == kUnreachable)
                enter(successors[index], number[top.block]);
        }
        std::ranges::reverse(reversePostorder);
    }
};

ControlFlow::ControlFlow(const Function& function, Arena& scratch)
    : blocks_(scratch.array<BlockFacts>(function.blocks.size())) {
    const Search search(function, scratch);
    for (uint32_t index = 0; index < search.reversePostorder.size(); ++index)
        blocks_[search.reversePostorder[index]].position = index;
    findDominators(function, search, scratch);
    findLoops(function, search, scratch);
    placeBlocks(search, scratch);
    findHotBlocks(function, scratch);
}

// The semi-NCA algorithm (Georgiadis), on preorder numbers.
void ControlFlow::findDominators(const Function& function, const Search& search, Arena& scratch) {
    const uint32_t count = search.preorder.size();
    struct Vertex {
        uint32_t ancestor;
        /// The least semidominator on the path to `ancestor`.
        uint32_t least;
        uint32_t semidominator;
        uint32_t dominator;
    };
    const std::span<Vertex> vertices = scratch.array<Vertex>(count);
    for (uint32_t index = 0; index < count; ++index)
        vertices[index] = {search.parent[index], index, index, search.parent[index]};

    List<uint32_t> path;
    for (uint32_t current = count - 1; current > 0; --current) {
        uint32_t least = current;
        for (const BlockId predecessor : function[search.preorder[current]].predecessors) {
            const uint32_t from = search.number[predecessor];
            if (from == kUnreachable)
                continue;
            for (uint32_t step = from; vertices[step].ancestor > current;
                 step = vertices[step].ancestor)
                path.push(scratch, step);
            while (!path.empty()) {
                Vertex& vertex = vertices[path.pop()];
                vertex.least = std::min(vertex.least, vertices[vertex.ancestor].least);
                vertex.ancestor = vertices[vertex.ancestor].ancestor;
            }
            least = std::min(least, vertices[from].least);
        }
        vertices[current].semidominator = vertices[current].least = least;
    }

    for (uint32_t current = 1; current < count; ++current) {
        Vertex& vertex = vertices[current];
        while (vertex.dominator > vertex.semidominator)
            vertex.dominator = vertices[vertex.dominator].dominator;
        blocks_[search.preorder[current]].dominator = search.preorder[vertex.dominator];
    }

    // Each subtree first takes an offset within its parent's, then the parent's index is added.
    for (uint32_t current = count - 1; current > 0; --current) {
        BlockFacts& block = blocks_[search.preorder[current]];
        block.treeIndex = blocks_[block.dominator].treeSize;
        blocks_[block.dominator].treeSize += block.treeSize;
    }
    for (uint32_t current = 1; current < count; ++current) {
        BlockFacts& block = blocks_[search.preorder[current]];
        block.treeIndex += blocks_[block.dominator].treeIndex;
    }
}

// Inner loops first, each collapsed into its header by union-find, so a block is walked once.
void ControlFlow::findLoops(const Function& function, const Search& search, Arena& scratch) {
    const auto isBackEdge = [&](BlockId from, BlockId to) {
        return isReachable(from) && position(from) >= position(to) && dominates(to, from);
    };
    for (const BlockId block : search.reversePostorder) {
        for (const BlockId predecessor : function[block].predecessors) {
            if (!isReachable(predecessor) || position(predecessor) < position(block))
                continue;
            if (!dominates(block, predecessor)) {
                isReducible_ = false;
            } else if (!loopOf(block).valid()) {
                blocks_[block].loop = LoopId(loops_.size());
                loops_.push(scratch, {.header = block, .parent = {}});
            }
        }
    }
    if (loops_.empty())
        return;

    const std::span<uint32_t> collapsed = scratch.array<uint32_t>(blocks_.size());
    std::iota(collapsed.begin(), collapsed.end(), 0);
    const auto representative = [&](uint32_t block) {
        while (collapsed[block] != block)
            block = collapsed[block] = collapsed[collapsed[block]];
        return BlockId(block);
    };

    List<BlockId> pending;
    for (uint32_t index = loops_.size(); index-- > 0;) {
        Loop& loop = loops_[index];
        loop.end = 1; // Counts the blocks until `placeBlocks`.
        for (const BlockId predecessor : function[loop.header].predecessors)
            if (isBackEdge(predecessor, loop.header))
                pending.push(scratch, predecessor);
        while (!pending.empty()) {
            const BlockId block = representative(pending.pop());
            if (block == loop.header || !isReachable(block))
                continue;
            collapsed[block] = loop.header;
            if (loopOf(block).valid()) {
                loops_[loopOf(block)].parent = LoopId(index);
                loop.end += loops_[loopOf(block)].end;
                loop.isInnermost = false;
            } else {
                blocks_[block].loop = LoopId(index);
                ++loop.end;
            }
            for (const BlockId predecessor : function[block].predecessors)
                pending.push(scratch, predecessor);
        }
    }
}

// Reverse postorder, except that a header reserves room for its whole loop.
void ControlFlow::placeBlocks(const Search& search, Arena& scratch) {
    order_ = scratch.array<BlockId>(search.preorder.size());
    farAncestors_ = scratch.array<LoopId>(loops_.size());
    const std::span<uint32_t> nextInLoop = scratch.array<uint32_t>(loops_.size());
    uint32_t nextOutside = 0;
    const auto next = [&](LoopId loop) -> uint32_t& {
        return loop.valid() ? nextInLoop[loop] : nextOutside;
    };

    for (const BlockId block : search.reversePostorder) {
        const LoopId id = loopOf(block);
        if (isLoopHeader(block)) {
            Loop& loop = loops_[id];
            loop.begin = nextInLoop[id] = next(loop.parent);
            loop.end = next(loop.parent) += loop.end;
            loop.depth = 1;
            farAncestors_[id] = id;
            if (loop.parent.valid()) {
                // Skew-binary jump pointers (Myers): two hops of equal length merge into one.
                const LoopId hop = farAncestors_[loop.parent];
                const LoopId secondHop = farAncestors_[hop];
                const uint32_t parentDepth = loops_[loop.parent].depth;
                const bool merge =
                    parentDepth - loops_[hop].depth == loops_[hop].depth - loops_[secondHop].depth;
                farAncestors_[id] = merge ? secondHop : loop.parent;
                loop.depth = parentDepth + 1;
            }
        }
        blocks_[block].position = next(id)++;
        order_[position(block)] = block;
    }
}

void ControlFlow::findHotBlocks(const Function& function, Arena& scratch) {
    List<BlockId> pending;
    blocks_[Function::kEntry].cold = false;
    pending.push(scratch, Function::kEntry);
    while (!pending.empty()) {
        for (const BlockId successor : function[pending.pop()].successors) {
            if (blocks_[successor].cold && !function[successor].cold) {
                blocks_[successor].cold = false;
                pending.push(scratch, successor);
            }
        }
    }
}

LoopId ControlFlow::outermostLoopWithout(BlockId inside, BlockId outside) const {
    LoopId loop = loopOf(inside);
    if (!loop.valid() || contains(loop, outside))
        return {};
    while (loops_[loop].parent.valid() && !contains(loops_[loop].parent, outside))
        loop = contains(farAncestors_[loop], outside) ? loops_[loop].parent : farAncestors_[loop];
    return loop;
}

} // namespace kalua::backend
