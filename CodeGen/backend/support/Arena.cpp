#include "support/Arena.h"

#include <new>
#include <sys/mman.h>

namespace kalua::backend {

namespace {

constexpr size_t kHugePage = size_t{2} << 20;

/// A very large function spends much of its time on page faults and TLB misses.
void preferHugePages(void* start, size_t bytes) {
    if (std::align(kHugePage, kHugePage, start, bytes) != nullptr)
        madvise(start, bytes - bytes % kHugePage, MADV_HUGEPAGE);
}

} // namespace

Arena::~Arena() {
    clear();
}

void Arena::clear() {
    next_ = end_ = nullptr;
    bytesTaken_ = 0;
    while (last_ != nullptr) {
        Chunk* previous = last_->previous;
        ::operator delete(last_);
        last_ = previous;
    }
}

void Arena::grow(size_t bytes) {
    const size_t least = bytesTaken_ < 2 * kHugePage
                             ? std::clamp(bytesTaken_, firstChunk_, kUsualChunk)
                             : 4 * kHugePage;
    const size_t size = std::max({bytes, least, bytesTaken_ / 4});
    last_ = new (::operator new(sizeof(Chunk) + size)) Chunk{last_};
    preferHugePages(last_, size);
    next_ = reinterpret_cast<std::byte*>(last_ + 1);
    end_ = next_ + size;
}

void* Arena::do_allocate(size_t bytes, size_t alignment) {
    size_t space = std::max<size_t>(bytes, 1) + (alignment > kAlignment ? alignment : 0);
    void* block = take(space);
    return std::align(alignment, bytes, block, space);
}

} // namespace kalua::backend
