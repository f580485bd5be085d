#include "system/CodeLock.h"

#include "support/Lasting.h"

#include <pthread.h>

namespace kalua::backend::system {
namespace {

constinit Lasting<std::mutex> mutex;

// A child has none of its parent's other threads, so none of them may hold the mutex at a fork.
// This is arranged on loading, because a fork could overtake a first installation that did it.
// Coming before the host's own handlers, it locks after them, as an installation under theirs does.
constinit int forkError = 0;
[[gnu::constructor(101)]] void guardForks() {
    const auto unlock = [] { mutex.value.unlock(); };
    forkError = pthread_atfork([] { mutex.value.lock(); }, unlock, unlock);
}

} // namespace

std::mutex& codeMutex() {
    return mutex.value;
}

std::error_code codeMutexFault() {
    return {forkError, std::generic_category()};
}

} // namespace kalua::backend::system
