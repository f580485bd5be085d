#include "support/Parallel.h"

#include "support/Arena.h"
#include "system/Cancellation.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace kalua::backend {

void forEachInParallel(size_t count, size_t threads, const std::function<Work()>& start) {
    const system::DeferredCancellation uninterrupted;
    // Indices are taken in order, so every one below a failure has been started.
    std::atomic<size_t> next = 0;
    std::mutex mutex;
    size_t failedAt = count;
    std::exception_ptr failure;
    const auto drain = [&] {
        const Arena::Recycler recycler;
        Work work;
        for (size_t index = next++; index < count; index = next++) {
            try {
                if (!work)
                    work = start();
                work(index);
            } catch (...) {
                next = count;
                const std::scoped_lock lock(mutex);
                if (index < failedAt) {
                    failedAt = index;
                    failure = std::current_exception();
                }
            }
        }
    };
    {
        std::vector<std::jthread> others;
        others.reserve(std::min(threads, count));
        try {
            while (others.size() + 1 < std::min(threads, count))
                others.emplace_back(drain);
        } catch (const std::system_error&) {
            // The system has no more threads, and those that there are do the same work.
        }
        drain();
    }
    if (failure)
        std::rethrow_exception(failure);
}

} // namespace kalua::backend
