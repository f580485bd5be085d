#include "system/Stack.h"

#include <cstdint>

#include <pthread.h>

namespace kalua::vm::system {

size_t stackRoom() {
#ifdef __APPLE__
    const pthread_t self = pthread_self();
    const size_t size = pthread_get_stacksize_np(self);
    const size_t used = reinterpret_cast<uintptr_t>(pthread_get_stackaddr_np(self)) -
                        reinterpret_cast<uintptr_t>(&self);
    // A host's own fibers lie outside the thread's stack.
    return used < size ? size - used : SIZE_MAX;
#else
    return SIZE_MAX;
#endif
}

} // namespace kalua::vm::system
