#include "runtime/SharedCodeHeap.h"

#include "runtime/CodePool.h"
#include "runtime/Pages.h"
#include "system/CodeLock.h"
#include "system/Unwinder.h"

#include <algorithm>

namespace kalua::backend {
namespace {

/// More than this gains little by sharing, and other threads need not wait while it is copied.
constexpr size_t kLargestPooled = CodePool::kChunkSize / 8;

struct Pools {
    CodePool packed{kCodeGranule};
    CodePool wholePages{system::pageSize()};
};

/// Made under the mutex, and never destroyed, since code may outlive any static object.
constinit Pools* pools = nullptr;

/// Code as it is to lie in memory.
struct Image {
    /// With the system's records, if it has any.
    std::span<const uint8_t> bytes;
    uint32_t recordsOffset;
    std::span<const Frames> frames;
};

/// The memory of one piece of code, and what the unwinder knows of it.
class Piece final : public CodeOwner {
public:
    ~Piece() override { release(); }

    /// Gives its start, or null with the reason.
    uint8_t* place(const Image& image, std::error_code& error) {
        size_ = image.bytes.size();
        if (size_ <= kLargestPooled && !placeInPool(image, error))
            release();
        if (!error && start_ == nullptr)
            placeAlone(image, error);
        return start_;
    }

    void free(uint8_t* /*start*/, size_t /*size*/) noexcept override { release(); }

private:
    bool placeInPool(const Image& image, std::error_code& error) {
        const std::scoped_lock lock(system::codeMutex());
        if (pools == nullptr)
            pools = new Pools;
        if (system::kPatching != system::Patching::Impossible)
            start_ = (pool_ = &pools->packed)->install(image.bytes, error);
        // The system may refuse to move pages, as a sandbox does, and still grant whole ones.
        if (start_ == nullptr)
            start_ = (pool_ = &pools->wholePages)->install(image.bytes, error);
        return start_ != nullptr && announce(image, pool_->openChunk());
    }

    void placeAlone(const Image& image, std::error_code& error) {
        const size_t size = roundUp(size_, system::pageSize());
        own_ = Pages(system::reservePages(size, error), {size});
        error = error ? error : writePages(own_.get(), image.bytes);
        if (!error) {
            const std::scoped_lock lock(system::codeMutex());
            start_ = own_.get();
            announce(image, nullptr);
        }
    }

    bool announce(const Image& image, const uint8_t* chunk) {
        if (image.frames.empty())
            return true;
        announcement_ =
            system::announce({start_, image.frames, start_ + image.recordsOffset, chunk});
        return announcement_ != nullptr;
    }

    void release() noexcept {
        if (start_ == nullptr)
            return;
        const std::scoped_lock lock(system::codeMutex());
        announcement_.reset();
        if (own_ == nullptr)
            pool_->free(start_, size_);
        start_ = nullptr;
    }

    uint8_t* start_ = nullptr;
    size_t size_ = 0;
    /// It is in one of these two.
    CodePool* pool_ = nullptr;
    Pages own_{nullptr, {0}};
    std::unique_ptr<system::Announcement> announcement_;
};

} // namespace

InstalledCode installShared(std::span<const uint8_t> code, std::string& error,
                            std::span<const Frames> frames) {
    if (code.empty()) {
        error = "there is no code";
        return {};
    }
    Image image{code, alignedTo16(static_cast<uint32_t>(code.size())), frames};
    std::vector<uint8_t> withRecords;
    if (!frames.empty())
        withRecords = system::recordsAfterCode(frames, image.recordsOffset);
    if (!withRecords.empty()) {
        withRecords.insert(withRecords.begin(), image.recordsOffset, 0);
        std::ranges::copy(code, withRecords.begin());
        image.bytes = withRecords;
    }
    std::error_code refusal = system::codeMutexFault();
    const auto piece = std::make_shared<Piece>();
    uint8_t* start = refusal ? nullptr : piece->place(image, refusal);
    if (start == nullptr) {
        error = describeRefusal(refusal);
        return {};
    }
    system::synchronizeThreads();
    return {piece, start, code.size()};
}

} // namespace kalua::backend
