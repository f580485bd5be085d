// The native code that all the functions of a state share.
#pragma once

#include "Layout.h"

namespace kalua::jit {

/// The backend's stubs, and after them the entry of functions that have no native code.
struct SharedCode {
    backend::Stubs stubs;
    uint32_t interpreterEntry = 0;
};

struct Routines {
    std::vector<uint8_t> code;
    /// By Routine, and then the entry that `Routine::Call` gives to what is no function.
    std::array<uint32_t, kRoutineCount + 1> entries{};
};

SharedCode generateSharedCode(Cpu cpu);
Routines generateRoutines(Cpu cpu);

} // namespace kalua::jit
