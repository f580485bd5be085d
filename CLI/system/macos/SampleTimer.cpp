// No timer of macOS can signal a chosen thread, so another thread does.
#include "system/SampleTimer.h"

#include "system/posix/SampleSignal.h"

#include <atomic>
#include <thread>

#include <pthread.h>

namespace kalua::cli::system {

struct SampleTimer::State {
    Profiler& profiler;
    std::atomic<bool> isSampleDue = false;
    std::thread sender{};

    static inline std::atomic<State*> current = nullptr;

    static void onSignal(void* context) {
        if (State* state = current.load()) {
            state->profiler.sample(context);
            state->isSampleDue = false;
        }
    }
};

SampleTimer::SampleTimer(Profiler& profiler, std::chrono::nanoseconds interval)
    : state_(new State{profiler}) {
    handleSampleSignal<State>();
    State::current = state_.get();
    state_->sender = std::thread([state = state_.get(), interval, sampled = pthread_self()] {
        while (State::current == state) {
            const bool isLastTaken = !state->isSampleDue;
            std::this_thread::sleep_for(interval);
            if (isLastTaken) {
                state->isSampleDue = true;
                pthread_kill(sampled, SIGPROF);
            }
        }
    });
}

SampleTimer::~SampleTimer() {
    State::current = nullptr;
    state_->sender.join();
}

} // namespace kalua::cli::system
