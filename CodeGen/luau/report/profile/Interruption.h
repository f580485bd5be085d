// The registers of a thread that a signal has interrupted. All else in the profiler is the same on
// every system.
#pragma once

#include <array>
#include <cstdint>

namespace kalua::jit {

/// All zero if they are not known.
struct Interruption {
    const void* pc = nullptr;
    /// Where it would return to, if it had just been called.
    const void* returnAddress = nullptr;
    /// By hardware number.
    std::array<uintptr_t, 31> registers{};
};

/// `context` is what a handler gets with `SA_SIGINFO`, or null.
Interruption interruptionOf(const void* context);

/// That context, for a handler that was not given it: the kernel has left it on the stack. Null if
/// none is near.
const void* findSignalContext();

} // namespace kalua::jit
