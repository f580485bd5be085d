#include "run/PauseTimes.h"

#include "report/Text.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace kalua::cli {

namespace {

Row rowOf(const char* name, std::vector<double> seconds) {
    const auto milliseconds = [](double time) { return fmt::format("{:.3f}", time * 1000); };
    std::ranges::sort(seconds);
    const auto percentile = [&](size_t percent) {
        return milliseconds(seconds.empty() ? 0 : seconds[(seconds.size() * percent - 1) / 100]);
    };
    return {name,
            std::to_string(seconds.size()),
            milliseconds(std::reduce(seconds.begin(), seconds.end())),
            percentile(50),
            percentile(99),
            percentile(100)};
}

} // namespace

void PauseTimes::add(double busySeconds, double waitingSeconds) {
    busy_.push_back(busySeconds);
    if (waitingSeconds > 0)
        waiting_.push_back(waitingSeconds);
}

std::string PauseTimes::table() const {
    return formatTable({{"pauses, in ms", "count", "total", "median", "99%", "longest"},
                        rowOf("compiling", busy_),
                        rowOf("waiting", waiting_)},
                       1);
}

} // namespace kalua::cli
