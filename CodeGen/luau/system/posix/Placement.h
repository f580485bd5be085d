#pragma once

#include <pthread.h>

namespace kalua::jit::system {

/// `pthread_create`, on a core that is likely to be free.
int createOnAnotherCore(pthread_t& thread, pthread_attr_t& attributes, void* (*body)(void*),
                        void* argument);

} // namespace kalua::jit::system
