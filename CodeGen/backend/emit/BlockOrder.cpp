#include "emit/BlockOrder.h"

#include <utility>

namespace kalua::backend {

BlockOrder::BlockOrder(const MachineFunction& machine, Arena& scratch)
    : machine_(machine), scratch_(scratch),
      plans_(scratch.array<BlockPlan>(machine.blocks.size())) {
    for (auto position = static_cast<uint32_t>(plans_.size()); position-- > 0;) {
        const MachineBlock& block = machine_.blocks[position];
        const Node& first = machine_.nodes[block.nodes.begin];
        plans_[position].destination = position;
        // Keeping every target of a backward edge means that no cycle can vanish.
        const auto comesFromLater = [&](const Edge& edge) { return edge.from >= position; };
        if (position != 0 && first.op == Op::Jump && first.moves.empty() &&
            !machine_.startsWithPrologue(block) &&
            std::ranges::none_of(machine_.edgesInto(block), comesFromLater)) {
            const Edge& edge = machine_.edges[block.outgoing[0]];
            if (!machine_.hasCode(edge))
                plans_[position].destination =
                    edge.to > position ? plans_[edge.to].destination : edge.to;
        }
    }
    sequence_.reserve(scratch_, plans_.size());
    placeHotBlocks();
    for (const bool cold : {false, true}) {
        for (uint32_t position = 0; position < plans_.size(); ++position) {
            const MachineBlock& block = machine_.blocks[position];
            if (isOutOfLine(block) && block.cold == cold &&
                plans_[position].destination == position)
                sequence_.push(scratch_, position);
        }
    }
}

/// Whether the header can leave the loop, and the last hot block would have to jump back to it.
bool BlockOrder::shouldRotate(const Loop& loop) const {
    const auto leaves = [&](uint32_t edge) {
        const uint32_t to = machine_.edges[edge].to;
        return (to < loop.begin || to >= loop.end) && !machine_.blocks[to].cold;
    };
    const auto hasExit = [&](const MachineBlock& block) {
        return block.outgoing.size() == 2 && std::ranges::any_of(block.outgoing, leaves);
    };
    if (!hasExit(machine_.blocks[loop.begin]))
        return false;
    uint32_t last = loop.end - 1;
    while (last > loop.begin &&
           (isOutOfLine(machine_.blocks[last]) || plans_[last].destination != last))
        --last;
    return last != loop.begin && !hasExit(machine_.blocks[last]);
}

void BlockOrder::placeHotBlocks() {
    const ControlFlow& flow = machine_.flow;
    List<LoopId> rotated;
    bool alignNext = false;
    const auto place = [&](uint32_t position) {
        sequence_.push(scratch_, position);
        plans_[position].isAligned = std::exchange(alignNext, false);
    };
    for (uint32_t position = 0; position < plans_.size(); ++position) {
        const MachineBlock& block = machine_.blocks[position];
        if (!isOutOfLine(block) && plans_[position].destination == position) {
            const LoopId loop = flow.isLoopHeader(block.id) ? flow.loopOf(block.id) : LoopId();
            alignNext |= loop.valid() && flow[loop].isInnermost;
            if (loop.valid() && shouldRotate(flow[loop]))
                rotated.push(scratch_, loop);
            else
                place(position);
        }
        while (!rotated.empty() && flow[rotated.back()].end == position + 1)
            place(flow[rotated.pop()].begin);
    }
}

} // namespace kalua::backend
