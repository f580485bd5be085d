#include "regalloc/LoopSurvey.h"

#include "machine/Frequencies.h"

namespace kalua::backend {
namespace {

/// What runs this many times less often than a loop's header has no say in its plan.
constexpr float kSeldom = 8;

class LoopSurvey {
public:
    LoopSurvey(const MachineFunction& machine, const Liveness& liveness,
               std::span<const uint32_t> calls, bool weighsPaths, Arena& scratch,
               std::span<LoopState> loops)
        : machine_(machine), ir_(machine.ir), flow_(machine.flow), liveness_(liveness),
          calls_(calls), weighsPaths_(weighsPaths), scratch_(scratch), loops_(loops) {}

    void run() {
        measurePressure();
        // Inner loops first. Each looks at its own blocks, and takes an inner loop as one.
        for (auto index = static_cast<uint32_t>(loops_.size()); index-- > 0;) {
            const Loop& loop = flow_.loops()[index];
            LoopState& state = loops_[index];
            BlockId latch = loop.header;
            for (const Edge& edge : machine_.edgesInto(machine_.blocks[loop.begin])) {
                const MachineBlock& from = machine_.blocks[edge.from];
                latch = edge.from >= flow_.position(latch) && edge.from < loop.end && !from.cold
                            ? from.id
                            : latch;
            }
            for (uint32_t position = loop.begin; position < loop.end;) {
                const MachineBlock& current = machine_.blocks[position];
                const LoopId inner = flow_.loopOf(current.id);
                const bool unavoidable = flow_.dominates(current.id, latch);
                if (weighsPaths_ && inner == index &&
                    nextCall(current.nodes.begin) < current.nodes.end)
                    state.calls += current.frequency;
                state.hasSwitch |=
                    inner == index && machine_.nodes[current.nodes.end - 1].op == Op::Switch;
                if (inner != index) {
                    if (!current.cold && !isSeldom(current.frequency / kTrips, LoopId(index))) {
                        state.clobbers |= loops_[inner].clobbers;
                        state.firstCall = std::min(state.firstCall, loops_[inner].firstCall);
                    }
                    position = flow_[inner].end;
                    continue;
                }
                for (uint32_t call = nextCall(current.nodes.begin);
                     unavoidable && call < current.nodes.end; call = nextCall(call + 1)) {
                    state.clobbers |= machine_.nodes[call].clobbers;
                    state.firstCall = std::min(state.firstCall, call);
                }
                ++position;
            }
        }
    }

private:
    bool isSeldom(float frequency, LoopId loop) const {
        return weighsPaths_ && kSeldom * frequency < machine_.blocks[flow_[loop].begin].frequency;
    }

    uint32_t nextCall(uint32_t node) const {
        const auto found = std::ranges::lower_bound(calls_, node);
        return found == calls_.end() ? Liveness::kNever : *found;
    }

    // What is live into a header is live throughout the loop, so the rest is the loop's own.
    void measurePressure() {
        using Pressure = std::array<int, 2>;
        const std::span<Pressure> live = scratch_.array<Pressure>(machine_.nodes.size() + 1);
        for (const Value value : liveness_.values()) {
            const size_t kind = classIndex(ir_[value].type);
            for (const Span range : liveness_.ranges(value)) {
                ++live[(range.begin + 1) / 2][kind];
                --live[(range.end + 1) / 2][kind];
            }
        }
        const auto raise = [](Pressure& peak, const Pressure& level) {
            peak = {std::max(peak[0], level[0]), std::max(peak[1], level[1])};
        };
        for (const MachineBlock& current : machine_.blocks) {
            LoopId loop = current.cold ? LoopId() : flow_.loopOf(current.id);
            if (loop.valid() && isSeldom(current.frequency, loop))
                loop = {};
            for (uint32_t node = current.nodes.begin; node < current.nodes.end; ++node) {
                live[node + 1][0] += live[node][0];
                live[node + 1][1] += live[node][1];
                if (loop.valid())
                    raise(loops_[loop].pressure, live[node]);
            }
        }
        for (size_t index = loops_.size(); index-- > 0;) {
            const Loop& loop = flow_.loops()[index];
            Pressure& pressure = loops_[index].pressure;
            if (loop.parent.valid() &&
                !isSeldom(machine_.blocks[loop.begin].frequency / kTrips, loop.parent))
                raise(loops_[loop.parent].pressure, pressure);
            const MachineBlock& header = machine_.blocks[loop.begin];
            pressure[0] -= live[header.nodes.begin][0];
            pressure[1] -= live[header.nodes.begin][1];
            for (const Value phi : machine_.phisOf(header))
                ++pressure[classIndex(ir_[phi].type)];
        }
    }

    const MachineFunction& machine_;
    const Function& ir_;
    const ControlFlow& flow_;
    const Liveness& liveness_;
    std::span<const uint32_t> calls_;
    bool weighsPaths_;
    Arena& scratch_;
    std::span<LoopState> loops_;
};

} // namespace

std::span<LoopState> surveyLoops(const MachineFunction& machine, const Liveness& liveness,
                                 std::span<const uint32_t> calls, bool weighsPaths,
                                 Arena& scratch) {
    const std::span<LoopState> loops = scratch.array<LoopState>(machine.flow.loops().size());
    if (!loops.empty())
        LoopSurvey(machine, liveness, calls, weighsPaths, scratch, loops).run();
    return loops;
}

} // namespace kalua::backend
