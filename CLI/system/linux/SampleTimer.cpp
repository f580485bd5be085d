// A thread that is not running takes one sample when it resumes, however long it waited.
#include "system/SampleTimer.h"

#include "system/posix/SampleSignal.h"

#include <atomic>
#include <ctime>
#include <system_error>

#include <unistd.h>

namespace kalua::cli::system {

struct SampleTimer::State {
    Profiler& profiler;
    itimerspec once;
    timer_t timer{};

    static inline std::atomic<State*> current = nullptr;

    void setTimer() const { timer_settime(timer, 0, &once, nullptr); }

    static void onSignal(void* context) {
        if (const State* state = current.load()) {
            state->profiler.sample(context);
            state->setTimer();
        }
    }
};

SampleTimer::SampleTimer(Profiler& profiler, std::chrono::nanoseconds interval)
    : state_(new State{
          profiler, {{}, {interval.count() / std::nano::den, interval.count() % std::nano::den}}}) {
    handleSampleSignal<State>();
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGPROF;
    event._sigev_un._tid = gettid();
    if (timer_create(CLOCK_MONOTONIC, &event, &state_->timer) != 0)
        throw std::system_error(errno, std::generic_category(),
                                "cannot start the profiler's timer");
    State::current = state_.get();
    state_->setTimer();
}

SampleTimer::~SampleTimer() {
    State::current = nullptr;
    timer_delete(state_->timer);
}

} // namespace kalua::cli::system
