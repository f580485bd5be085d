#include "runtime/SharedCodeHeap.h"

#include "runtime/CodePool.h"
#include "runtime/System.h"

#include <mutex>

namespace kalua::backend {
namespace {

constinit std::mutex heapMutex;

// A child has none of its parent's other threads, so none of them may be in the heap at a fork.
// This is arranged on loading, because a fork could overtake a first installation that did it.
// Coming before the host's own handlers, it locks after them, as an installation under theirs does.
constinit int forkError = 0;
[[gnu::constructor(101)]] void guardForks() {
    forkError = system::callAroundForks([] { heapMutex.lock(); }, [] { heapMutex.unlock(); });
}

class SharedHeap final : public CodeOwner {
public:
    /// The caller holds the mutex.
    uint8_t* install(std::span<const uint8_t> code, std::error_code& error) {
        uint8_t* start = packed_.install(code, error);
        // The system may refuse to move pages, as a sandbox does, and still grant whole ones.
        return start != nullptr ? start : wholePages_.install(code, error);
    }

    void free(uint8_t* start, size_t size) noexcept override {
        const std::scoped_lock lock(heapMutex);
        if (!packed_.free(start, size))
            wholePages_.free(start, size);
    }

private:
    CodePool packed_{kCodeGranule};
    CodePool wholePages_{system::pageSize()};
};

/// Made under the mutex, and never destroyed, since code may outlive any static object.
constinit SharedHeap* heap = nullptr;

} // namespace

InstalledCode installShared(std::span<const uint8_t> code, std::string& error) {
    InstalledCode installed;
    if (code.empty() || code.size() > CodePool::kChunkSize) {
        // So much gains nothing by sharing, and other threads need not wait while it is copied.
        installed = CodeHeap().install(code, error);
    } else if (forkError != 0) {
        error = describeRefusal({forkError, std::generic_category()});
    } else {
        std::error_code refusal;
        const std::scoped_lock lock(heapMutex);
        if (heap == nullptr)
            heap = new SharedHeap;
        if (uint8_t* start = heap->install(code, refusal))
            installed = {{std::shared_ptr<void>(), heap}, start, code.size()};
        else
            error = describeRefusal(refusal);
    }
    if (installed)
        system::synchronizeThreads();
    return installed;
}

} // namespace kalua::backend
