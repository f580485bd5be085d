// Another thread suspends the sampled one, which may hold any lock, and so takes none meanwhile.
#include "system/SampleTimer.h"

#include <array>
#include <system_error>
#include <thread>

#include <windows.h>

namespace kalua::cli::system {

namespace {

/// CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, which older headers lack. Any other kind of timer ticks
/// 64 times a second.
constexpr DWORD kHighResolution = 2;

using Handle = std::unique_ptr<void, decltype(&CloseHandle)>;

Handle own(HANDLE handle) {
    if (handle == nullptr)
        throw std::system_error(int(GetLastError()), std::system_category(),
                                "cannot start the profiler's timer");
    return {handle, CloseHandle};
}

} // namespace

struct SampleTimer::State {
    Handle sampled =
        own(OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT, FALSE, GetCurrentThreadId()));
    Handle timer = own(CreateWaitableTimerExW(nullptr, nullptr, kHighResolution, TIMER_ALL_ACCESS));
    Handle end = own(CreateEventW(nullptr, TRUE, FALSE, nullptr));
    std::thread sampler;

    /// False once it is to end.
    [[nodiscard]] bool sleepFor(std::chrono::nanoseconds interval) const {
        LARGE_INTEGER fromNow{};
        fromNow.QuadPart = -interval.count() / 100;
        const std::array events{end.get(), timer.get()};
        return SetWaitableTimer(timer.get(), &fromNow, 0, nullptr, nullptr, FALSE) != 0 &&
               WaitForMultipleObjects(events.size(), events.data(), FALSE, INFINITE) ==
                   WAIT_OBJECT_0 + 1;
    }

    void sample(Profiler& profiler) const {
        if (SuspendThread(sampled.get()) == DWORD(-1))
            return;
        CONTEXT context{};
        context.ContextFlags = CONTEXT_CONTROL;
        context.ContextFlags |= CONTEXT_INTEGER;
        if (GetThreadContext(sampled.get(), &context) != 0) // which waits until it has stopped
            profiler.sample(&context);
        ResumeThread(sampled.get());
    }
};

SampleTimer::SampleTimer(Profiler& profiler, std::chrono::nanoseconds interval)
    : state_(std::make_unique<State>()) {
    state_->sampler = std::thread([&state = *state_, &profiler, interval] {
        while (state.sleepFor(interval))
            state.sample(profiler);
    });
}

SampleTimer::~SampleTimer() {
    SetEvent(state_->end.get());
    state_->sampler.join();
}

} // namespace kalua::cli::system
