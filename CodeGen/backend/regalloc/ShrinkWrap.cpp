#include "regalloc/ShrinkWrap.h"

#include "analysis/EarlyPaths.h"
#include "machine/Conventions.h"

namespace kalua::backend {
namespace {

/// Where no frameless way out lies ahead, the sooner the prologue the fewer copies of it.
void keepWaysOut(MachineFunction& machine) {
    for (size_t position = machine.blocks.size(); position-- > 0;) {
        MachineBlock& block = machine.blocks[position];
        const Op last = machine.nodes[block.nodes.end - 1].op;
        const auto staysFrameless = [&](uint32_t edge) {
            return machine.blocks[machine.edges[edge].to].isFrameless;
        };
        block.isFrameless =
            block.isFrameless && (((last == Op::Return || last == Op::TailCall) && !block.cold) ||
                                  std::ranges::any_of(block.outgoing, staysFrameless));
    }
}

class FrameUse {
public:
    FrameUse(const Isa& isa, const MachineFunction& machine)
        : machine_(machine), saved_(isa.calleeSaved - pinnedRegistersOf(isa, machine.ir)) {}

    bool in(Span moves) const {
        return std::ranges::any_of(
            MachineFunction::slice(machine_.moves, moves),
            [&](const Move& move) { return in(move.to) || in(move.from); });
    }

    bool in(const MachineBlock& block) const {
        for (const Node& node : MachineFunction::slice(machine_.nodes, block.nodes)) {
            if (in(node.moves) || saved_.has(node.resultRegister))
                return true;
            for (const MachineOperand& operand : machine_.operandsOf(node))
                if (operand.readsValue() && in(machine_.locate(operand)))
                    return true;
        }
        return std::ranges::any_of(machine_.edgesInto(block), [&](const Edge& edge) {
            return !machine_.blocks[edge.from].isFrameless || in(edge.moves);
        });
    }

private:
    bool in(Location location) const {
        return location.isMemory() || (location.isRegister() && saved_.has(location.reg()));
    }

    const MachineFunction& machine_;
    RegisterSet saved_;
};

} // namespace

void planFramelessBlocks(const Isa& isa, MachineFunction& machine, Arena& scratch) {
    const Function& function = machine.ir;
    if (function.isManaged() || function.pinsParameters || machine.incomingBytes != 0 ||
        parameterStackBytes(isa, function) != 0)
        return;
    const std::span<const bool> isEarly = findEarlyBlocks(function, machine.flow, scratch);
    for (MachineBlock& block : machine.blocks)
        block.isFrameless = isEarly[block.id];
    keepWaysOut(machine);
}

void settleFramelessBlocks(const Isa& isa, MachineFunction& machine) {
    if (!machine.blocks[0].isFrameless)
        return;
    const FrameUse use(isa, machine);
    // A larger prologue probes the stack, and is too long to copy.
    constexpr uint32_t kLargestCopied = 4096;
    machine.blocks[0].isFrameless = !use.in(machine.entryMoves) &&
                                    machine.frameBytes() + machine.argumentBytes < kLargestCopied;
    for (MachineBlock& block : machine.blocks)
        block.isFrameless = block.isFrameless && !use.in(block);
    keepWaysOut(machine);
    for (Edge& edge : machine.edges) {
        edge.makesFrame =
            machine.blocks[edge.from].isFrameless && !machine.blocks[edge.to].isFrameless;
    }
}

} // namespace kalua::backend
