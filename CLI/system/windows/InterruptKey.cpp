#include "system/InterruptKey.h"

#include <mutex>

#include <windows.h>

namespace kalua::cli::system {

namespace {

/// So that no handler is still running on the console's thread once it has been taken away.
std::mutex guard;
void (*current)() = nullptr;

BOOL WINAPI onConsoleEvent(DWORD event) {
    const std::lock_guard lock(guard);
    if (event != CTRL_C_EVENT || current == nullptr)
        return FALSE;
    current();
    return TRUE;
}

} // namespace

void onInterruptKey(void (*handler)()) {
    SetConsoleCtrlHandler(onConsoleEvent, handler != nullptr ? TRUE : FALSE);
    const std::lock_guard lock(guard);
    current = handler;
}

} // namespace kalua::cli::system
