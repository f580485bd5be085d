#include "system/CodeLock.h"

#include "support/Lasting.h"

namespace kalua::backend::system {

std::mutex& codeMutex() {
    static Lasting<std::mutex> mutex;
    return mutex.value;
}

std::error_code codeMutexFault() {
    return {};
}

} // namespace kalua::backend::system
