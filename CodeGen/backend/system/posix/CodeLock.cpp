#include "system/CodeLock.h"

#include <pthread.h>

namespace kalua::backend::system {
namespace {

/// Never destroyed, since code may outlive any static object.
union Lasting {
    constexpr Lasting() : mutex() {}
    ~Lasting() {} // NOLINT(modernize-use-equals-default)

    std::mutex mutex;
};
constinit Lasting lasting;

// A child has none of its parent's other threads, so none of them may hold the mutex at a fork.
// This is arranged on loading, because a fork could overtake a first installation that did it.
// Coming before the host's own handlers, it locks after them, as an installation under theirs does.
constinit int forkError = 0;
[[gnu::constructor(101)]] void guardForks() {
    const auto unlock = [] { lasting.mutex.unlock(); };
    forkError = pthread_atfork([] { lasting.mutex.lock(); }, unlock, unlock);
}

} // namespace

std::mutex& codeMutex() {
    return lasting.mutex;
}

std::error_code codeMutexFault() {
    return {forkError, std::generic_category()};
}

} // namespace kalua::backend::system
