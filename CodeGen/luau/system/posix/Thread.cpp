#include "system/Thread.h"

#include "system/posix/Placement.h"

#include <bit>
#include <csignal>
#include <ctime>

namespace kalua::jit::system {

// Signals are the host's, whose handlers do not expect to run on this thread.
std::optional<Thread> startThread(Task& task) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const auto body = [](void* given) -> void* {
        const Task& own = *static_cast<Task*>(given);
        own.run(own.argument);
        return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kThreadStackBytes);
    pthread_t made{};
    const int error = createOnAnotherCore(made, attributes, body, &task);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return error == 0 ? std::optional(std::bit_cast<Thread>(made)) : std::nullopt;
}

void join(Thread thread) {
    pthread_join(std::bit_cast<pthread_t>(thread), nullptr);
}

bool callAroundForks(void (*before)(), void (*inParent)(), void (*inChild)()) {
    return pthread_atfork(before, inParent, inChild) == 0;
}

double threadSeconds() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

} // namespace kalua::jit::system
