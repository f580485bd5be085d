// Where a run's time went, joined with the JIT's remarks. This is what `kalua explain` prints.
#pragma once

#include "kalua/LoweringStats.h"

#include <memory>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

struct lua_State;

namespace kalua {

/// All figures are shares of the samples, from 0 to 1.
struct Profile {
    struct Place {
        std::string source;
        /// Time in the interpreter goes to the line that defines the function.
        int line = -1;
        std::string function;
        double share = 0;
        /// The causes, the costliest first. With none, the time is just the line's work.
        std::vector<Remark> remarks;
    };

    /// A function whose compiling took more of the state's time than its code is likely to have
    /// saved, if that ran three times as fast as the interpreter would have.
    struct Unpaid {
        std::string source;
        int line = -1;
        std::string function;
        unsigned compilations = 0;
        double compiling = 0;
        double native = 0;
    };

    size_t samples = 0;
    double interpreter = 0;
    double native = 0;
    /// The slow paths and C routines that native code calls.
    double runtime = 0;
    double libraries = 0;
    /// With sweeping and finding free memory.
    double collector = 0;
    /// From source to bytecode as well as to native code, but without the compile thread's time.
    double compiler = 0;
    /// The costliest first.
    std::vector<Place> places;
    /// The greatest loss first.
    std::vector<Unpaid> unpaid{};
};

/// Signals belong to the host, so it keeps the timer and calls `sample`. To see native code line by
/// line, configure the state with `JitOptions::recordRemarks`. The state must outlive this object.
class Profiler {
public:
    explicit Profiler(lua_State* L);
    Profiler(const Profiler&) = delete;
    Profiler& operator=(const Profiler&) = delete;
    ~Profiler();

    /// For the handler of a signal that has interrupted the state's own thread.
    void sample() noexcept;

    /// Stop the signals first.
    [[nodiscard]] Profile profile() const;

private:
    class Sampler;
    std::unique_ptr<Sampler> sampler_;
};

} // namespace kalua

#pragma GCC visibility pop
