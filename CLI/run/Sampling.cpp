// The timer is the wall clock's, since those of processor time tick only every few milliseconds. A
// thread that is not running takes one sample when it resumes, however long it waited.
#include "run/Sampling.h"

#include <atomic>
#include <cerrno>
#include <csignal>

#include <pthread.h>
#include <sys/time.h>

namespace kalua::cli {

namespace {

/// Prime, so that it is less likely to keep step with a loop.
constexpr int kMicrosecondsApart = 251;

std::atomic<Profiler*> current = nullptr;
pthread_t sampledThread;

void setTimer(int microseconds) {
    const itimerval once{{}, {0, microseconds}};
    setitimer(ITIMER_REAL, &once, nullptr);
}

// The next sample is timed from the end of this one, so the program always gets to run.
void onSignal(int /*number*/) {
    const int savedError = errno;
    if (Profiler* profiler = current.load()) {
        if (pthread_equal(pthread_self(), sampledThread) != 0)
            profiler->sample();
        setTimer(kMicrosecondsApart);
    }
    errno = savedError;
}

} // namespace

Sampling::Sampling(lua_State* L) : profiler_(L) {
    sampledThread = pthread_self();
    current = &profiler_;
    struct sigaction action {};
    action.sa_handler = onSignal;
    action.sa_flags = SA_RESTART;
    sigaction(SIGALRM, &action, nullptr);
    setTimer(kMicrosecondsApart);
}

void Sampling::stop() {
    current = nullptr;
    setTimer(0);
}

Sampling::Result Sampling::finish() {
    stop();
    const double seconds = double(std::clock() - start_) / CLOCKS_PER_SEC;
    return {profiler_.profile(), seconds};
}

} // namespace kalua::cli
