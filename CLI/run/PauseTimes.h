// What `--pause-stats` prints.
#pragma once

#include <string>
#include <vector>

namespace kalua::cli {

class PauseTimes {
public:
    /// As `JitOptions::onPause`.
    void add(double busySeconds, double waitingSeconds);
    [[nodiscard]] std::string table() const;

private:
    std::vector<double> busy_;
    std::vector<double> waiting_;
};

} // namespace kalua::cli
