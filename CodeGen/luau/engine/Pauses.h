// Times the pauses for compiling, for `JitOptions::onPause` alone, and shows them to a profiler.
#pragma once

#include "kalua/CodeGen.h"
#include "lua.h"
#include "objects/Observation.h"
#include "system/Thread.h"

#include <utility>

namespace kalua::jit {

class Pauses {
public:
    Pauses(const JitOptions& options, vm::Observation& observation)
        : options_(options), observation_(observation) {}

    /// Adds its life to the pause under way. One that waits lies within one that is busy.
    template <bool waits>
    class Timer {
    public:
        explicit Timer(Pauses& pauses)
            : pauses_(pauses), compiling_(pauses.observation_, activity()) {
            addClocks(-1);
        }
        Timer(const Timer&) = delete;
        Timer& operator=(const Timer&) = delete;
        ~Timer() { addClocks(1); }

    private:
        /// The compile thread is late mostly for listing the code, if it does that.
        [[nodiscard]] vm::Activity activity() const {
            return waits && pauses_.options_.mapCode ? vm::Activity::Report
                                                     : vm::Activity::Compiler;
        }

        void addClocks(double sign) {
            if (!pauses_.options_.onPause)
                return;
            pauses_.busy_ += (waits ? -sign : sign) * system::threadSeconds();
            if (waits)
                pauses_.waiting_ += sign * lua_clock();
        }

        Pauses& pauses_;
        vm::Doing compiling_;
    };
    using Busy = Timer<false>;
    using Waiting = Timer<true>;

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
};

} // namespace kalua::jit
