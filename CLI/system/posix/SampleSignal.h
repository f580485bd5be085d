#pragma once

#include <cerrno>
#include <csignal>

namespace kalua::cli::system {

/// Has `Timer::onSignal(context)` called for each SIGPROF, with `errno` kept. The handler stays,
/// since a last signal may still be on its way.
template <typename Timer>
void handleSampleSignal() {
    struct sigaction action {};
    action.sa_sigaction = [](int /*number*/, siginfo_t* /*info*/, void* context) {
        const int savedError = errno;
        Timer::onSignal(context);
        errno = savedError;
    };
    action.sa_flags = SA_RESTART | SA_SIGINFO;
    sigaction(SIGPROF, &action, nullptr);
}

} // namespace kalua::cli::system
