// The timer is the wall clock's, since those of processor time tick only every few milliseconds. A
// thread that is not running takes one sample when it resumes, however long it waited.
#include "run/Sampling.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <system_error>

#include <unistd.h>

namespace kalua::cli {

namespace {

constexpr long kSecond = 1'000'000'000;
/// A shorter interval may be over before the handler has returned, and the program never run.
constexpr long kLeastInterval = 50'000;

timespec intervalFor(unsigned hertz) {
    const long nanoseconds = std::max(kSecond / hertz, kLeastInterval);
    return {nanoseconds / kSecond, nanoseconds % kSecond};
}

std::atomic<Sampling*> current = nullptr;

double secondsOf(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return double(time.tv_sec) + double(time.tv_nsec) / kSecond;
}

} // namespace

Sampling::Sampling(lua_State* L, unsigned hertz, Profiler::Detail detail)
    : profiler_(L, detail), interval_(intervalFor(hertz)),
      start_(secondsOf(CLOCK_PROCESS_CPUTIME_ID)),
      threadStart_(secondsOf(CLOCK_THREAD_CPUTIME_ID)) {
    struct sigaction action {};
    action.sa_sigaction = onSignal;
    action.sa_flags = SA_RESTART | SA_SIGINFO;
    sigaction(SIGPROF, &action, nullptr);

    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGPROF;
    event._sigev_un._tid = gettid();
    if (timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0)
        throw std::system_error(errno, std::generic_category(),
                                "cannot start the profiler's timer");
    current = this;
    setTimer();
}

Sampling::~Sampling() {
    current = nullptr;
    timer_delete(timer_);
}

void Sampling::setTimer() const {
    const itimerspec once{{}, interval_};
    timer_settime(timer_, 0, &once, nullptr);
}

// The next sample is timed from the end of this one, so the program always gets to run, and the
// samples do not keep step with any loop.
void Sampling::onSignal(int /*number*/, siginfo_t* /*info*/, void* context) {
    const int savedError = errno;
    if (Sampling* sampling = current.load()) {
        sampling->profiler_.sample(context);
        sampling->setTimer();
    }
    errno = savedError;
}

Sampling::Result Sampling::finish() {
    current = nullptr;
    const double seconds = secondsOf(CLOCK_PROCESS_CPUTIME_ID) - start_;
    const double threadSeconds = secondsOf(CLOCK_THREAD_CPUTIME_ID) - threadStart_;
    return {profiler_.profile(), seconds, threadSeconds};
}

} // namespace kalua::cli
