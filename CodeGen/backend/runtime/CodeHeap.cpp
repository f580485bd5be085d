#include "runtime/CodeHeap.h"

#include "runtime/FreeList.h"
#include "runtime/System.h"
#include "support/Text.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

namespace kalua::backend {
namespace {

constexpr size_t kChunkSize = size_t{256} * 1024;

} // namespace

class CodePages final : public CodeOwner {
public:
    ~CodePages() override {
        for (const Chunk& chunk : chunks_)
            system::releasePages(chunk.start, chunk.size);
    }

    uint8_t* allocate(size_t size, std::error_code& error) {
        for (Chunk& chunk : chunks_)
            if (uint8_t* start = take(chunk, size))
                return start;
        const size_t chunkSize = roundUp(size, kChunkSize);
        Chunk chunk{nullptr, chunkSize, FreeList(chunkSize)};
        chunks_.reserve(chunks_.size() + 1);
        chunk.start = system::reservePages(chunk.size, error);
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
            system::releasePages(chunk->start, chunk->size);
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

CodeHeap::CodeHeap(size_t limit) : pages_(std::make_shared<CodePages>()), limit_(limit) {}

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
    uint8_t* start = pages_->allocate(size, refusal);
    InstalledCode installed(pages_, start, code.size());
    if (!refusal) {
        const size_t intoPage = reinterpret_cast<uintptr_t>(start) % system::pageSize();
        uint8_t* pages = start - intoPage;
        const size_t length = roundUp(intoPage + size, system::pageSize());
        // Asking first shows a refusal before any neighbour on these pages has stopped being
        // executable.
        refusal = system::makeExecutable(pages, length);
        refusal = refusal ? refusal : system::makeWritable(pages, length);
        if (!refusal) {
            std::memcpy(start, code.data(), code.size());
            refusal = system::makeExecutable(pages, length);
        }
    }
    if (refusal) {
        error = describeRefusal(refusal);
        return {};
    }
    system::synchronizeInstructions(start, code.size());
    return installed;
}

std::string describeRefusal(std::error_code refusal) {
    return "the system refused executable memory: " + refusal.message();
}

} // namespace kalua::backend
