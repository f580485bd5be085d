// The registers of a thread that has been stopped for a sample. All else in the profiler is the
// same on every system.
#pragma once

#include <array>
#include <cstdint>
#include <thread>

namespace kalua::jit {

/// All zero if they are not known.
struct Interruption {
    const void* pc = nullptr;
    /// Where it would return to, if it had just been called.
    const void* returnAddress = nullptr;
    /// By hardware number.
    std::array<uintptr_t, 31> registers{};
    /// None where the sample is taken from another thread.
    std::thread::id thread{};
};

/// `context` is what `Profiler::sample` is given, or null.
Interruption interruptionOf(const void* context);

/// That context, for a handler that was not given it: Linux has left it on the stack. Null if
/// none is found.
const void* findSignalContext();

} // namespace kalua::jit
