// The ways out of a block are equally likely, but for those that are cold or leave its loop. A loop
// repeats a fixed number of times, and what leaves it is scaled to equal what entered.
#include "machine/Frequencies.h"

namespace kalua::backend {
namespace {

constexpr float kTrips = 8;
constexpr float kLeavingWeight = 1.0F / kTrips;
constexpr float kColdWeight = 1.0F / 1024;
/// These keep long chains of branches and deep nests of loops within range.
constexpr float kLeast = 1e-9F;
constexpr float kMost = 1e18F;

struct Balance {
    float entering = 0;
    float leaving = 0;
};

} // namespace

void estimateFrequencies(MachineFunction& machine, Arena& scratch) {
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
