#include "system/CodeLock.h"

namespace kalua::backend::system {

std::mutex& codeMutex() {
    static auto* const mutex = new std::mutex;
    return *mutex;
}

std::error_code codeMutexFault() {
    return {};
}

} // namespace kalua::backend::system
