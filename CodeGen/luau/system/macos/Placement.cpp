#include "system/posix/Placement.h"

namespace kalua::jit::system {

// macOS lets no program choose a core.
int createOnAnotherCore(pthread_t& thread, pthread_attr_t& attributes, void* (*body)(void*),
                        void* argument) {
    return pthread_create(&thread, &attributes, body, argument);
}

} // namespace kalua::jit::system
