// Times the pauses for compiling, for `JitOptions::onPause` alone, and shows them to a profiler.
#pragma once

#include "kalua/CodeGen.h"
#include "objects/Observation.h"

#include <ctime>
#include <utility>

namespace kalua::jit {

class Pauses {
public:
    Pauses(const JitOptions& options, vm::Observation& observation)
        : options_(options), observation_(observation) {}

    /// Adds what one clock measures during its life to the pause under way.
    template <clockid_t clock, double Pauses::*total>
    class Timer {
    public:
        explicit Timer(Pauses& pauses)
            : pauses_(pauses), compiling_(pauses.observation_, activity()) {
            pauses_.*total -= now();
        }
        Timer(const Timer&) = delete;
        Timer& operator=(const Timer&) = delete;
        ~Timer() { pauses_.*total += now(); }

    private:
        /// The compile thread is late mostly for listing the code, if it does that.
        [[nodiscard]] vm::Activity activity() const {
            return clock == CLOCK_MONOTONIC && pauses_.options_.mapCode ? vm::Activity::Report
                                                                        : vm::Activity::Compiler;
        }

        [[nodiscard]] double now() const {
            timespec time{};
            if (pauses_.options_.onPause)
                clock_gettime(clock, &time);
            return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
        }

        Pauses& pauses_;
        vm::Doing compiling_;
    };

    /// The program is about to go on.
    void end() {
        if (busy_ > 0)
            options_.onPause(std::exchange(busy_, 0), std::exchange(waiting_, 0));
    }

private:
    const JitOptions& options_;
    vm::Observation& observation_;
    double busy_ = 0;
    double waiting_ = 0;

public:
    using Busy = Timer<CLOCK_THREAD_CPUTIME_ID, &Pauses::busy_>;
    using Waiting = Timer<CLOCK_MONOTONIC, &Pauses::waiting_>;
};

} // namespace kalua::jit
