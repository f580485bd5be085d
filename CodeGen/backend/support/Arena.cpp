#include "support/Arena.h"

#include "system/Memory.h"

#include <bit>
#include <new>
#include <utility>

namespace kalua::backend {

namespace {

constexpr size_t kHugePage = size_t{2} << 20;

/// A very large function spends much of its time on page faults and TLB misses.
void preferHugePages(void* start, size_t bytes) {
    if (std::align(kHugePage, kHugePage, start, bytes) != nullptr)
        system::preferHugePages(start, bytes - bytes % kHugePage);
}

thread_local Arena::Recycler* recycler = nullptr;

} // namespace

Arena::Recycler::Recycler() : outer_(std::exchange(recycler, this)) {}

Arena::Recycler::~Recycler() {
    recycler = outer_;
    for (Chunk* spare : spares_)
        while (spare != nullptr)
            ::operator delete(std::exchange(spare, spare->previous));
}

Arena::~Arena() {
    clear();
}

void Arena::clear() {
    next_ = end_ = nullptr;
    bytesTaken_ = 0;
    while (last_ != nullptr) {
        Chunk* chunk = std::exchange(last_, last_->previous);
        if (recycler != nullptr && std::has_single_bit(chunk->size))
            chunk->previous =
                std::exchange(recycler->spares_[std::countr_zero(chunk->size)], chunk);
        else
            ::operator delete(chunk);
    }
}

void Arena::grow(size_t bytes) {
    const size_t least = bytesTaken_ < 2 * kHugePage
                             ? std::clamp(bytesTaken_, firstChunk_, kUsualChunk)
                             : 4 * kHugePage;
    size_t size = std::max({bytes, least, bytesTaken_ / 4});
    void* memory = nullptr;
    if (recycler != nullptr) {
        size = std::bit_ceil(size);
        if (Chunk*& spare = recycler->spares_[std::countr_zero(size)]; spare != nullptr)
            memory = std::exchange(spare, spare->previous);
    }
    if (memory == nullptr) {
        memory = ::operator new(sizeof(Chunk) + size);
        preferHugePages(memory, size);
    }
    last_ = new (memory) Chunk{last_, size};
    next_ = reinterpret_cast<std::byte*>(last_ + 1);
    end_ = next_ + size;
}

void* Arena::do_allocate(size_t bytes, size_t alignment) {
    size_t space = std::max<size_t>(bytes, 1) + (alignment > kAlignment ? alignment : 0);
    void* block = take(space);
    return std::align(alignment, bytes, block, space);
}

} // namespace kalua::backend
