#pragma once

#include <algorithm>
#include <ctime>
#include <limits>

namespace kalua::bench {

/// The least processor time that some work has taken.
struct BestTime {
    double seconds = std::numeric_limits<double>::infinity();

    template <class Work>
    auto measure(Work work) {
        const double start = now();
        auto result = work();
        seconds = std::min(seconds, now() - start);
        return result;
    }

private:
    static double now() {
        timespec time{};
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
        return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
    }
};

} // namespace kalua::bench
