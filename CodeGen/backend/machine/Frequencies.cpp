// The ways out of a block are equally likely, but for those that are cold, leave its loop or
// make a detour for a call. A loop repeats a fixed number of times, and what leaves it is scaled to
// equal what entered.
#include "machine/Frequencies.h"

namespace kalua::backend {
namespace {

constexpr float kLeavingWeight = 1.0F / kTrips;
constexpr float kDetourWeight = 1.0F / 3;
constexpr float kColdWeight = 1.0F / 1024;
/// These keep long chains of branches and deep nests of loops within range.
constexpr float kLeast = 1e-9F;
constexpr float kMost = 1e18F;

struct Balance {
    float entering = 0;
    float leaving = 0;
};

bool makesCall(const MachineFunction& machine, const MachineBlock& block) {
    return std::ranges::any_of(
        MachineFunction::slice(machine.nodes, block.nodes),
        [](const Node& node) { return !node.clobbers.empty() && node.passesArguments; });
}

/// One arm of a branch makes a call and then joins the other, which makes none.
void markDetours(MachineFunction& machine) {
    const auto target = [&](uint32_t edge) -> MachineBlock& {
        return machine.blocks[machine.edges[edge].to];
    };
    const auto isArm = [&](const MachineBlock& block) {
        return machine.edgesInto(block).size() == 1 && block.outgoing.size() == 1;
    };
    for (const MachineBlock& block : machine.blocks) {
        for (size_t side = 0; side < 2 && block.outgoing.size() == 2; ++side) {
            MachineBlock& arm = target(block.outgoing[side]);
            const MachineBlock& other = target(block.outgoing[1 - side]);
            if (!isArm(arm) || other.cold || !makesCall(machine, arm))
                continue;
            const MachineBlock& join = target(arm.outgoing[0]);
            arm.isDetour = &join == &other || (isArm(other) && !makesCall(machine, other) &&
                                               &target(other.outgoing[0]) == &join);
        }
    }
}

} // namespace

void estimateFrequencies(MachineFunction& machine, Arena& scratch) {
    if (!machine.isManaged())
        markDetours(machine);
    const ControlFlow& flow = machine.flow;
    const std::span<Balance> loops = scratch.array<Balance>(flow.loops().size());
    for (uint32_t position = 0; position < machine.blocks.size(); ++position) {
        MachineBlock& block = machine.blocks[position];
        float frequency = position == 0 ? 1 : 0;
        for (Edge& edge : MachineFunction::slice(machine.edges, block.incoming)) {
            if (edge.from >= position)
                continue;
            const LoopId left = flow.outermostLoopWithout(machine.blocks[edge.from].id, block.id);
            frequency += left.valid() ? edge.frequency / loops[left].leaving * loops[left].entering
                                      : edge.frequency;
        }
        const LoopId loop = flow.loopOf(block.id);
        if (flow.isLoopHeader(block.id)) {
            loops[loop].entering = frequency;
            frequency *= kTrips;
        }
        block.frequency = std::clamp(frequency, kLeast, kMost);

        const auto weightOf = [&](uint32_t edge) {
            const MachineBlock& target = machine.blocks[machine.edges[edge].to];
            return target.cold && !block.cold                        ? kColdWeight
                   : loop.valid() && !flow.contains(loop, target.id) ? kLeavingWeight
                   : target.isDetour                                 ? kDetourWeight
                                                                     : 1;
        };
        float total = 0;
        for (const uint32_t edge : block.outgoing)
            total += weightOf(edge);
        for (const uint32_t index : block.outgoing) {
            Edge& edge = machine.edges[index];
            edge.frequency = block.frequency * weightOf(index) / total;
            const LoopId left = flow.outermostLoopWithout(block.id, machine.blocks[edge.to].id);
            if (left.valid())
                loops[left].leaving += edge.frequency;
        }
    }
}

} // namespace kalua::backend
