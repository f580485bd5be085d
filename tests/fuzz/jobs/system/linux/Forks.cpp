#include "Trial.h"

#include <cerrno>

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

constexpr bool kIsEmulated = KALUA_IS_EMULATED != 0;

bool areThreadsRefused = false;
int refusals = 0;

template <bool ChildMayHaveThreads>
void forkAndGoOn(Trial& trial) {
    const pid_t child = fork();
    require(child >= 0, "fork works");
    // QEMU 7.2 itself aborts at a new thread in the child of a process that had several.
    areThreadsRefused = child == 0 && (!ChildMayHaveThreads || kIsEmulated);
    trial.finish();
    if (child == 0) {
        trial.run(kScript);
        const unsigned before = trial.versions;
        trial.stepUntil([&] { return trial.versions > before; });
        lua_close(trial.L);
        _exit(refusals > 0 || !areThreadsRefused || !trial.hasThread ? 0 : 1);
    }
    int status = -1;
    require(waitpid(child, &status, 0) == child && status == 0, "the child goes on compiling");
}

const bool kAreAdded = addEvents({forkAndGoOn<true>, forkAndGoOn<false>});

} // namespace

// The linker sends the program's calls of `pthread_create` here.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" decltype(pthread_create) __real_pthread_create;
extern "C" int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                     void* (*body)(void*), void* argument) {
    if (!areThreadsRefused)
        return __real_pthread_create(thread, attributes, body, argument);
    ++refusals;
    return EAGAIN;
}
// NOLINTEND(readability-identifier-naming)
