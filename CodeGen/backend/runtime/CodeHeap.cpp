#include "runtime/CodeHeap.h"

#include "runtime/System.h"
#include "support/Text.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

namespace kalua::backend {
namespace {

/// A cache line, so that alignment within the code is alignment in memory.
constexpr size_t kGranule = 64;
constexpr size_t kChunkSize = size_t{256} * 1024;

size_t roundUp(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

} // namespace

/// Chunks of pages, each with an address-ordered list of its free stretches. Freeing never
/// allocates, because each list has room for one stretch more than there are pieces of code in its
/// chunk.
class CodePages {
public:
    CodePages() = default;
    CodePages(const CodePages&) = delete;
    CodePages& operator=(const CodePages&) = delete;
    ~CodePages() {
        for (const Chunk& chunk : chunks_)
            system::releasePages(chunk.start, chunk.size);
    }

    uint8_t* allocate(size_t size, std::error_code& error) {
        for (Chunk& chunk : chunks_) {
            const auto fit = std::ranges::find_if(
                chunk.free, [&](Stretch stretch) { return stretch.size >= size; });
            if (fit != chunk.free.end())
                return take(chunk, static_cast<size_t>(fit - chunk.free.begin()), size);
        }
        Chunk chunk{nullptr, roundUp(size, kChunkSize), 0, {}};
        chunk.free.reserve(4);
        chunks_.reserve(chunks_.size() + 1);
        chunk.start = system::reservePages(chunk.size, error);
        if (chunk.start == nullptr)
            return nullptr;
        chunk.free.push_back({chunk.start, chunk.size});
        bytesMapped += chunk.size;
        return take(chunks_.emplace_back(std::move(chunk)), 0, size);
    }

    void free(uint8_t* start, size_t size) noexcept {
        const auto chunk = std::ranges::find_if(chunks_, [&](const Chunk& candidate) {
            return start >= candidate.start && start < candidate.start + candidate.size;
        });
        bytesInUse -= size;
        if (--chunk->pieces == 0) {
            system::releasePages(chunk->start, chunk->size);
            bytesMapped -= chunk->size;
            chunks_.erase(chunk);
            return;
        }
        std::vector<Stretch>& list = chunk->free;
        auto next = std::ranges::upper_bound(list, start, {}, &Stretch::start);
        if (next != list.end() && start + size == next->start) {
            size += next->size;
            next = list.erase(next);
        }
        if (next != list.begin() && std::prev(next)->start + std::prev(next)->size == start)
            std::prev(next)->size += size;
        else
            list.insert(next, {start, size});
    }

    size_t bytesInUse = 0;
    size_t bytesMapped = 0;

private:
    struct Stretch {
        uint8_t* start;
        size_t size;
    };
    struct Chunk {
        uint8_t* start;
        size_t size;
        size_t pieces;
        std::vector<Stretch> free;
    };

    uint8_t* take(Chunk& chunk, size_t index, size_t size) {
        chunk.free.reserve(std::bit_ceil(chunk.pieces + 2));
        Stretch& stretch = chunk.free[index];
        uint8_t* start = stretch.start;
        stretch = {start + size, stretch.size - size};
        if (stretch.size == 0)
            chunk.free.erase(chunk.free.begin() + static_cast<ptrdiff_t>(index));
        ++chunk.pieces;
        bytesInUse += size;
        return start;
    }

    std::vector<Chunk> chunks_;
};

InstalledCode::InstalledCode(InstalledCode&& other) noexcept {
    *this = std::move(other);
}

InstalledCode& InstalledCode::operator=(InstalledCode&& other) noexcept {
    if (this != &other) {
        if (start_ != nullptr)
            pages_->free(start_, roundUp(size_, kGranule));
        pages_ = std::move(other.pages_);
        start_ = std::exchange(other.start_, nullptr);
        size_ = std::exchange(other.size_, 0);
    }
    return *this;
}

InstalledCode::~InstalledCode() {
    if (start_ != nullptr)
        pages_->free(start_, roundUp(size_, kGranule));
}

CodeHeap::CodeHeap(size_t limit) : pages_(std::make_shared<CodePages>()), limit_(limit) {}

size_t CodeHeap::bytesInUse() const {
    return pages_->bytesInUse;
}
size_t CodeHeap::bytesMapped() const {
    return pages_->bytesMapped;
}

InstalledCode CodeHeap::install(std::span<const uint8_t> code, std::string& error) {
    const size_t size = roundUp(code.size(), kGranule);
    if (size == 0 || size > limit_ - pages_->bytesInUse) {
        error = size == 0 ? "there is no code"
                          : "code memory is full: the limit is " + toChars(limit_) + " bytes";
        return {};
    }
    std::error_code refusal;
    InstalledCode installed;
    installed.pages_ = pages_;
    installed.size_ = code.size();
    installed.start_ = pages_->allocate(size, refusal);
    if (!refusal) {
        const size_t intoPage = reinterpret_cast<uintptr_t>(installed.start_) % system::pageSize();
        uint8_t* pages = installed.start_ - intoPage;
        const size_t length = roundUp(intoPage + size, system::pageSize());
        // Asking first shows a refusal before any neighbour on these pages has stopped being
        // executable.
        refusal = system::makeExecutable(pages, length);
        refusal = refusal ? refusal : system::makeWritable(pages, length);
        if (!refusal) {
            std::ranges::copy(code, installed.start_);
            refusal = system::makeExecutable(pages, length);
        }
    }
    if (refusal) {
        error = "the system refused executable memory: " + refusal.message();
        return {};
    }
    system::synchronizeInstructions(installed.start_, code.size());
    return installed;
}

} // namespace kalua::backend
