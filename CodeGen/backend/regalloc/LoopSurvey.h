// What the allocator must know of a loop before it plans the registers at its header.
#pragma once

#include "regalloc/Liveness.h"

namespace kalua::backend {

inline size_t classIndex(Type type) {
    return isInteger(type) ? 0 : 1;
}

struct LoopState {
    /// What the calls on every path round the loop overwrite, and the first of them.
    RegisterSet clobbers;
    uint32_t firstCall = Liveness::kNever;
    /// By register class: the most values at once that the loop itself defines.
    std::array<int, 2> pressure{};
    /// The allocator fills this in, when it has planned the header.
    RegisterSet headerRegisters;
    /// How often its own blocks make calls.
    float calls = 0;
    bool hasSwitch = false;
};

/// By loop. `calls` are the hot nodes that are calls, in order. With `weighsPaths`, what runs
/// seldom is left out.
std::span<LoopState> surveyLoops(const MachineFunction& machine, const Liveness& liveness,
                                 std::span<const uint32_t> calls, bool weighsPaths, Arena& scratch);

} // namespace kalua::backend
