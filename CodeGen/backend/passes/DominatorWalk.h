// Support for walking down the dominator tree while remembering what the blocks above have shown.
#pragma once

#include "analysis/ControlFlow.h"

#include <bit>

namespace kalua::backend {

/// The dominator tree of a ControlFlow, linked downwards. Siblings keep the flow's order.
class DominatorTree {
public:
    DominatorTree(const Function& function, const ControlFlow& flow, Arena& scratch)
        : flow_(flow), links_(scratch.array<Links>(function.blocks.size())) {
        for (size_t index = flow.order().size(); index-- > 1;) {
            const BlockId block = flow.order()[index];
            Links& parent = links_[flow.immediateDominator(block)];
            links_[block].nextSibling = parent.firstChild;
            parent.firstChild = block;
        }
    }

    BlockId firstChild(BlockId block) const { return links_[block].firstChild; }
    BlockId nextSibling(BlockId block) const { return links_[block].nextSibling; }

    /// The next block in preorder, or none. In reducible flow this order reaches a block after all
    /// its predecessors but those on back edges.
    BlockId next(BlockId block) const {
        if (firstChild(block).valid())
            return firstChild(block);
        while (block.valid() && !nextSibling(block).valid())
            block = flow_.immediateDominator(block);
        return block.valid() ? nextSibling(block) : BlockId();
    }

private:
    struct Links {
        BlockId firstChild;
        BlockId nextSibling;
    };

    const ControlFlow& flow_;
    std::span<Links> links_;
};

/// A hash table whose entries are seen only from the blocks that their own block dominates. It
/// must be used in dominator preorder: then an entry that is out of sight stays so, and lies at the
/// front of its bucket, so leaving a block costs nothing.
template <class Entry>
class ScopedTable {
public:
    ScopedTable(const ControlFlow& flow, Arena& scratch, size_t expectedEntries)
        : flow_(flow), scratch_(scratch),
          buckets_(scratch.array<Node*>(std::bit_ceil(expectedEntries + 1))) {}

    void add(BlockId block, uint64_t hash, const Entry& entry) {
        Node*& head = bucket(block, hash);
        head = std::construct_at(scratch_.uninitialized<Node>(1), Node{head, block, entry});
    }

    /// The latest entry that matches, or null. A crowded bucket may hide an old one.
    template <class Predicate>
    const Entry* find(BlockId block, uint64_t hash, Predicate matches) {
        uint32_t budget = kLongestSearch;
        for (Node* node = bucket(block, hash); node != nullptr && budget-- > 0; node = node->next)
            if (matches(node->entry))
                return &node->entry;
        return nullptr;
    }

private:
    static constexpr uint32_t kLongestSearch = 24;

    struct Node {
        Node* next;
        BlockId block;
        Entry entry;
    };

    Node*& bucket(BlockId block, uint64_t hash) {
        Node*& head = buckets_[(hash >> 32) & (buckets_.size() - 1)];
        while (head != nullptr && !flow_.dominates(head->block, block))
            head = head->next;
        return head;
    }

    const ControlFlow& flow_;
    Arena& scratch_;
    std::span<Node*> buckets_;
};

/// Adds a word to a hash, whose upper half is the good one.
constexpr uint64_t mix(uint64_t hash, uint64_t word) {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    return (std::rotl(hash, 29) ^ word) * kGoldenRatio;
}

/// The hash of all that decides an instruction's result, apart from its operands.
inline uint64_t hashFields(const Instruction& instruction) {
    const std::array<uint8_t, 8> fields = {static_cast<uint8_t>(instruction.op),
                                           static_cast<uint8_t>(instruction.type),
                                           static_cast<uint8_t>(instruction.condition),
                                           static_cast<uint8_t>(instruction.lanes),
                                           static_cast<uint8_t>(instruction.access),
                                           instruction.scale,
                                           instruction.alias};
    return mix(mix(0, std::bit_cast<uint64_t>(fields)),
               static_cast<uint64_t>(instruction.immediate));
}

} // namespace kalua::backend
