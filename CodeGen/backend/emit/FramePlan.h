// What a frame on the machine stack holds. Each target's StackFrame lays it out.
#pragma once

#include "machine/Registers.h"

namespace kalua::backend {

struct FramePlan {
    RegisterSet saved{};
    /// Below the saved registers; a multiple of 16.
    uint32_t bytes = 0;
    bool makesCalls = false;
    /// As in MachineFunction.
    uint32_t incomingBytes = 0;
    uint32_t incomingGrowth = 0;
};

/// A prologue touches the stack this often, so as not to step over the guard page.
inline constexpr uint32_t kProbeInterval = 4096;

} // namespace kalua::backend
