#include "support/system/Interruptions.h"

#include <cerrno>
#include <csignal>
#include <ctime>
#include <system_error>

namespace kalua::test {
namespace {

constexpr int kSignal = SIGUSR2;

const Interruptions::Handler* volatile current = nullptr;
timer_t timer{};
/// Zero while there is no timer.
volatile long nanoseconds = 0;

void setTimer() {
    const itimerspec once{{}, {0, nanoseconds}};
    if (nanoseconds != 0)
        timer_settime(timer, 0, &once, nullptr);
}

/// Gives the action that it replaces.
struct sigaction handle(int number) {
    struct sigaction action {};
    action.sa_sigaction = [](int, siginfo_t*, void* context) {
        const int saved = errno;
        if (current != nullptr) {
            (*current)(context);
            setTimer();
        }
        errno = saved;
    };
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    struct sigaction before {};
    sigaction(number, &action, &before);
    return before;
}

} // namespace

class Interruptions::Timer {
public:
    explicit Timer(std::chrono::nanoseconds interval) {
        sigevent event{};
        event.sigev_notify = SIGEV_SIGNAL;
        event.sigev_signo = kSignal;
        if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0)
            throw std::system_error(errno, std::generic_category(), "timer_create");
        nanoseconds = interval.count();
        setTimer();
    }
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer() {
        nanoseconds = 0;
        timer_delete(timer);
    }
};

Interruptions::Interruptions(const Handler& handler) {
    current = &handler;
    handle(kSignal);
}

Interruptions::~Interruptions() {
    stop();
}

void Interruptions::causeOne() {
    std::raise(kSignal);
}

void Interruptions::causeEvery(std::chrono::microseconds interval) {
    timer_ = std::make_unique<Timer>(interval);
}

#if defined(__x86_64__)
void Interruptions::causeAtEachInstruction(const std::function<void()>& work) {
    constexpr uint64_t kTrapFlag = 0x100;
    const struct sigaction before = handle(SIGTRAP);
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | kTrapFlag);
    work();
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~kTrapFlag);
    sigaction(SIGTRAP, &before, nullptr);
}
#endif

void Interruptions::stop() {
    current = nullptr;
    timer_.reset();
}

} // namespace kalua::test
