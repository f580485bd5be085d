#pragma once

#include <mutex>
#include <system_error>

#include <pthread.h>

namespace kalua::backend::system {

/// A mutex for each `Owner`, which no thread holds at a fork: a child has none of the others.
template <class Owner>
class ForkSafeMutex {
public:
    /// To be called on loading, because a fork could overtake a first use that did it.
    static void guardForks() {
        const auto release = [] { mutex.unlock(); };
        forkError = pthread_atfork([] { mutex.lock(); }, release, release);
    }

    /// Throws if forks could not be guarded.
    static void require() {
        if (forkError != 0)
            throw std::system_error(forkError, std::generic_category(), "cannot prepare for forks");
    }

    static inline constinit std::mutex mutex;

private:
    static inline constinit int forkError = 0;
};

} // namespace kalua::backend::system
