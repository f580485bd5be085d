#include "system/InterruptKey.h"

#include <atomic>
#include <csignal>

namespace kalua::cli::system {

void onInterruptKey(void (*handler)()) {
    static std::atomic<void (*)()> current;
    static struct sigaction previous;
    if (handler == nullptr) {
        sigaction(SIGINT, &previous, nullptr);
        return;
    }
    current = handler;
    struct sigaction action {};
    action.sa_handler = [](int /*number*/) { current.load()(); };
    sigaction(SIGINT, &action, &previous);
}

} // namespace kalua::cli::system
