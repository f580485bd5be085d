#include "Trial.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

constexpr bool kIsEmulated = KALUA_IS_EMULATED != 0;

/// No thread can start from now on, since none can have its stack.
void refuseThreads() {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SIZE_MAX / 4);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
    pthread_t thread{};
    const auto idle = [](void*) -> void* { return nullptr; };
    require(pthread_create(&thread, nullptr, idle, nullptr) != 0, "threads are refused");
}

template <bool ChildMayHaveThreads>
void forkAndGoOn(Trial& trial) {
    const pid_t child = fork();
    require(child >= 0, "fork works");
    // QEMU 7.2 itself aborts at a new thread in the child of a process that had several.
    if (child == 0 && (!ChildMayHaveThreads || kIsEmulated))
        refuseThreads();
    trial.finish();
    if (child == 0) {
        trial.run(kScript);
        const unsigned before = trial.versions;
        trial.stepUntil([&] { return trial.versions > before; });
        lua_close(trial.L);
        _exit(0);
    }
    int status = -1;
    require(waitpid(child, &status, 0) == child && status == 0, "the child goes on compiling");
}

const bool kAreAdded = addEvents({forkAndGoOn<true>, forkAndGoOn<false>});

} // namespace
