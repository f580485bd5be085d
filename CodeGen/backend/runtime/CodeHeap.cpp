#include "runtime/CodeHeap.h"

#include "runtime/FreeList.h"
#include "runtime/ManagedSpace.h"
#include "runtime/Pages.h"
#include "support/Text.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace kalua::backend {

class CodePages final : public CodeOwner {
public:
    ~CodePages() override {
        for (const Chunk& chunk : chunks_)
            giveBackManagedChunk(chunk.start, chunk.size);
    }

    uint8_t* allocate(size_t size, bool isAnnounced, std::error_code& error) {
        for (Chunk& chunk : chunks_)
            if (uint8_t* start = take(chunk, size))
                return start;
        const size_t chunkSize = roundUp(size, kManagedChunkUnit);
        Chunk chunk{nullptr, chunkSize, FreeList(chunkSize)};
        chunks_.reserve(chunks_.size() + 1);
        chunk.start = takeManagedChunk(chunk.size, isAnnounced, error);
        if (chunk.start == nullptr)
            return nullptr;
        bytesMapped += chunk.size;
        return take(chunks_.emplace_back(std::move(chunk)), size);
    }

    void free(uint8_t* start, size_t size) noexcept override {
        const auto chunk = std::ranges::find_if(chunks_, [&](const Chunk& candidate) {
            return start >= candidate.start && start < candidate.start + candidate.size;
        });
        size = roundUp(size, kCodeGranule);
        bytesInUse -= size;
        chunk->room.giveBack(static_cast<size_t>(start - chunk->start), size);
        if (chunk->room.isUnused()) {
            giveBackManagedChunk(chunk->start, chunk->size);
            bytesMapped -= chunk->size;
            chunks_.erase(chunk);
        }
    }

    size_t bytesInUse = 0;
    size_t bytesMapped = 0;

private:
    struct Chunk {
        uint8_t* start;
        size_t size;
        FreeList room;
    };

    uint8_t* take(Chunk& chunk, size_t size) {
        const size_t offset = chunk.room.take(size);
        if (offset == FreeList::kNoRoom)
            return nullptr;
        bytesInUse += size;
        return chunk.start + offset;
    }

    std::vector<Chunk> chunks_;
};

InstalledCode::InstalledCode(InstalledCode&& other) noexcept {
    *this = std::move(other);
}

InstalledCode& InstalledCode::operator=(InstalledCode&& other) noexcept {
    if (this != &other) {
        if (start_ != nullptr)
            owner_->free(start_, size_);
        owner_ = std::move(other.owner_);
        start_ = std::exchange(other.start_, nullptr);
        size_ = std::exchange(other.size_, 0);
    }
    return *this;
}

InstalledCode::~InstalledCode() {
    if (start_ != nullptr)
        owner_->free(start_, size_);
}

CodeHeap::CodeHeap(size_t limit, bool isAnnounced)
    : pages_(std::make_shared<CodePages>()), limit_(limit), isAnnounced_(isAnnounced) {}

size_t CodeHeap::bytesInUse() const {
    return pages_->bytesInUse;
}
size_t CodeHeap::bytesMapped() const {
    return pages_->bytesMapped;
}

InstalledCode CodeHeap::install(std::span<const uint8_t> code, std::string& error) {
    const size_t size = roundUp(code.size(), kCodeGranule);
    if (size == 0 || size > limit_ - pages_->bytesInUse) {
        error = size == 0 ? "there is no code"
                          : "code memory is full: the limit is " + toChars(limit_) + " bytes";
        return {};
    }
    std::error_code refusal;
    uint8_t* start = pages_->allocate(size, isAnnounced_, refusal);
    InstalledCode installed(pages_, start, code.size());
    refusal = refusal ? refusal : writePages(start, code);
    if (refusal) {
        error = describeRefusal(refusal);
        return {};
    }
    return installed;
}

std::string describeRefusal(std::error_code refusal) {
    return "the system refused executable memory: " + refusal.message();
}

} // namespace kalua::backend
