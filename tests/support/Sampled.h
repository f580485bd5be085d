// A profiler with a handler for SIGUSR2, and if wanted a timer that sends it.
#pragma once

#include "kalua/Profiler.h"

#include <cerrno>
#include <csignal>
#include <ctime>
#include <functional>
#include <system_error>

class Sampled {
public:
    static constexpr int kSignal = SIGUSR2;

    /// One may exist at a time, and its process must have no other thread that takes the signal.
    explicit Sampled(lua_State* L) : profiler(L) {
        current = this;
        struct sigaction action {};
        action.sa_sigaction = [](int, siginfo_t*, void* context) {
            const int saved = errno;
            if (current != nullptr) {
                current->take(context);
                current->setTimer();
            }
            errno = saved;
        };
        action.sa_flags = SA_SIGINFO | SA_RESTART;
        sigaction(kSignal, &action, nullptr);
    }
    Sampled(const Sampled&) = delete;
    Sampled& operator=(const Sampled&) = delete;
    ~Sampled() { stop(); }

    void sampleEvery(long microseconds) {
        sigevent event{};
        event.sigev_notify = SIGEV_SIGNAL;
        event.sigev_signo = kSignal;
        if (timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0)
            throw std::system_error(errno, std::generic_category(), "timer_create");
        nanoseconds_ = 1000 * microseconds;
        setTimer();
    }

    kalua::Profile finish() {
        stop();
        return profiler.profile();
    }

    kalua::Profiler profiler;
    std::function<void(const void* context)> take = [this](const void* context) {
        profiler.sample(context);
    };

private:
    void setTimer() const {
        const itimerspec once{{}, {0, nanoseconds_}};
        if (nanoseconds_ != 0)
            timer_settime(timer_, 0, &once, nullptr);
    }

    void stop() {
        current = nullptr;
        if (nanoseconds_ != 0)
            timer_delete(timer_);
        nanoseconds_ = 0;
    }

    static inline Sampled* volatile current = nullptr;
    timer_t timer_{};
    long nanoseconds_ = 0;
};
