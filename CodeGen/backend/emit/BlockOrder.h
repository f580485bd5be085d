// Chooses the order in which blocks are emitted: the hot ones as allocated, save that a loop which
// tests at the top has that test moved to the bottom; then detours; then the cold ones. Empty
// blocks vanish.
#pragma once

#include "machine/Machine.h"

namespace kalua::backend {

class BlockOrder {
public:
    BlockOrder(const MachineFunction& machine, Arena& scratch);

    /// The positions of the blocks that have code, in the order of emission.
    const List<uint32_t>& sequence() const { return sequence_; }
    /// The block itself, or where it leads if it has no code.
    uint32_t destinationOf(uint32_t position) const { return plans_[position].destination; }
    bool isAligned(uint32_t position) const { return plans_[position].isAligned; }

private:
    struct BlockPlan {
        uint32_t destination = 0;
        bool isAligned = false;
    };

    static bool isOutOfLine(const MachineBlock& block) { return block.cold || block.isDetour; }
    void placeHotBlocks();
    bool shouldRotate(const Loop& loop) const;

    const MachineFunction& machine_;
    Arena& scratch_;
    std::span<BlockPlan> plans_;
    List<uint32_t> sequence_;
};

} // namespace kalua::backend
