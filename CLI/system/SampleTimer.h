#pragma once

#include "kalua/Profiler.h"

#include <chrono>
#include <memory>

namespace kalua::cli::system {

/// Stops the calling thread for a sample again and again. The process may have one at a time.
///
/// It goes by the wall clock, since those of processor time tick only every few milliseconds. Each
/// sample is timed from the end of the last, so the program always gets to run, and the samples do
/// not keep step with any loop.
class SampleTimer {
public:
    SampleTimer(Profiler& profiler, std::chrono::nanoseconds interval);
    SampleTimer(const SampleTimer&) = delete;
    SampleTimer& operator=(const SampleTimer&) = delete;
    ~SampleTimer();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace kalua::cli::system
