#include "run/Sampling.h"

#include "system/Process.h"

#include <algorithm>

namespace kalua::cli {

namespace {

using namespace std::chrono_literals;

/// A shorter interval may be over before the handler has returned, and the program never run.
constexpr std::chrono::nanoseconds kLeastInterval = 50us;

} // namespace

Sampling::Sampling(lua_State* L, unsigned hertz, Profiler::Detail detail)
    : profiler_(L, detail), start_(system::processSeconds()), threadStart_(system::threadSeconds()),
      timer_(std::in_place, profiler_,
             std::max(std::chrono::nanoseconds(1s) / hertz, kLeastInterval)) {}

Sampling::Result Sampling::finish() {
    timer_.reset();
    const double seconds = system::processSeconds() - start_;
    const double threadSeconds = system::threadSeconds() - threadStart_;
    return {profiler_.profile(), seconds, threadSeconds};
}

} // namespace kalua::cli
