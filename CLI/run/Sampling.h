#pragma once

#include "kalua/Profiler.h"

#include <ctime>

namespace kalua::cli {

/// Samples the calling thread from now on. The process has one timer, so one may exist at a time.
class Sampling {
public:
    explicit Sampling(lua_State* L);
    Sampling(const Sampling&) = delete;
    Sampling& operator=(const Sampling&) = delete;
    ~Sampling() { stop(); }

    struct Result {
        Profile profile;
        double seconds;
    };
    Result finish();

private:
    static void stop();

    Profiler profiler_;
    std::clock_t start_ = std::clock();
};

} // namespace kalua::cli
