#include "system/posix/Placement.h"

namespace kalua::jit::system {

// Linux may start a thread on the core of its maker, which then waits milliseconds to be moved. If
// any call for affinity fails, that is all that happens.
int createOnAnotherCore(pthread_t& thread, pthread_attr_t& attributes, void* (*body)(void*),
                        void* argument) {
    cpu_set_t allowed{};
    sched_getaffinity(0, sizeof(allowed), &allowed);
    cpu_set_t others = allowed;
    CPU_CLR(sched_getcpu(), &others);
    if (CPU_COUNT(&others) > 0)
        pthread_attr_setaffinity_np(&attributes, sizeof(others), &others);
    const int error = pthread_create(&thread, &attributes, body, argument);
    if (error == 0)
        pthread_setaffinity_np(thread, sizeof(allowed), &allowed);
    return error;
}

} // namespace kalua::jit::system
