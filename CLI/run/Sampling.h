#pragma once

#include "kalua/Profiler.h"

#include <csignal>
#include <ctime>

namespace kalua::cli {

/// Samples the calling thread from now on. The process has one handler, so one may exist at a time.
class Sampling {
public:
    Sampling(lua_State* L, unsigned hertz, Profiler::Detail detail);
    Sampling(const Sampling&) = delete;
    Sampling& operator=(const Sampling&) = delete;
    ~Sampling();

    struct Result {
        Profile profile;
        /// Of processor time: of the process, and of the sampled thread.
        double seconds;
        double threadSeconds;
    };
    Result finish();

private:
    static void onSignal(int number, siginfo_t* info, void* context);
    void setTimer() const;

    Profiler profiler_;
    timespec interval_;
    timer_t timer_{};
    double start_;
    double threadStart_;
};

} // namespace kalua::cli
