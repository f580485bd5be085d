#pragma once

#include "system/SampleTimer.h"

#include <optional>

namespace kalua::cli {

/// Samples the calling thread from now on. The process has one handler, so one may exist at a time.
class Sampling {
public:
    Sampling(lua_State* L, unsigned hertz, Profiler::Detail detail);

    struct Result {
        Profile profile;
        /// Of processor time: of the process, and of the sampled thread.
        double seconds;
        double threadSeconds;
    };
    Result finish();

private:
    Profiler profiler_;
    double start_;
    double threadStart_;
    std::optional<system::SampleTimer> timer_;
};

} // namespace kalua::cli
