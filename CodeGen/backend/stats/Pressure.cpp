#include "stats/Pressure.h"

#include "regalloc/Liveness.h"

namespace kalua::backend {

RegisterPressure measurePressure(Compilation& compilation, const Isa& isa,
                                 const MachineFunction& machine) {
    const RegisterSet pinned =
        machine.isManaged() ? RegisterSet{isa.frame, isa.context, isa.global} : RegisterSet{};
    const RegisterSet usable = isa.allocatable - pinned;
    RegisterPressure pressure{static_cast<unsigned>((usable & kGeneralRegisters).size()),
                              static_cast<unsigned>((usable & kVectorRegisters).size())};

    // An arena of its own keeps this out of the passes' figures.
    Arena scratch;
    const Liveness liveness(machine, scratch);
    // By position and class: how many more values are live than at the position before.
    std::vector<std::array<int, 2>> changes(writePosition(machine.nodes.size()) + 1);
    for (const Value value : liveness.values()) {
        const size_t kind = isInteger(machine.ir[value].type) ? 0 : 1;
        for (const Span range : liveness.ranges(value)) {
            ++changes[range.begin][kind];
            --changes[range.end][kind];
        }
    }
    for (size_t position = 1; position < changes.size(); ++position) {
        changes[position][0] += changes[position - 1][0];
        changes[position][1] += changes[position - 1][1];
    }

    for (const MachineBlock& block : machine.blocks) {
        for (uint32_t node = block.nodes.begin; node < block.nodes.end && !block.cold; ++node) {
            const Origin origin = machine.ir[machine.nodes[node].source].origin;
            const auto [general, floating] = changes[readPosition(node)];
            pressure.points.push_back({origin.reportedLine(), static_cast<unsigned>(general),
                                       static_cast<unsigned>(floating)});
            if (compilation.options.mapCode)
                compilation.result.map.pressureSites.push_back(compilation.mapper.siteOf(origin));
        }
    }
    return pressure;
}

} // namespace kalua::backend
