// What the sampler hands to the ranking.
#pragma once

#include "kalua/Profiler.h"
#include "report/Recorder.h"

namespace kalua::jit {

struct Sample {
    enum class Activity : uint8_t {
        Interpreter,
        Native,
        Runtime,
        Library,
        Collector,
        Compiler,
        Loader
    };

    Activity activity = Activity::Native;
    /// Of the function that was running when it was taken in the interpreter or the compiler, or 0.
    int32_t functionId = 0;
    /// How many versions had been compiled, since a later one may reuse an address.
    size_t versions = 0;
    /// In the code that was running or had called out: machine code, or bytecode.
    const void* address = nullptr;
    /// That of the last cold call, which stands in for an `address` inside a stub.
    const void* lastCall = nullptr;
};

/// `recorder` may be null.
Profile rank(std::span<const Sample> samples, const vm::Global& global, const Recorder* recorder);

} // namespace kalua::jit
