// The free stretches of one chunk of code memory, in the order of their addresses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace kalua::backend {

/// A cache line, so that alignment within the code is alignment in memory.
constexpr size_t kCodeGranule = 64;

constexpr size_t roundUp(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

/// Giving back never allocates, because the list has room for one stretch more than there are
/// pieces taken.
class FreeList {
public:
    /// Offsets in the chunk.
    struct Stretch {
        size_t begin;
        size_t end;
    };
    /// What `take` gives if no stretch is long enough.
    static constexpr size_t kNoRoom = SIZE_MAX;

    /// Taking the first piece does not allocate either.
    explicit FreeList(size_t size);

    /// The offset of the first place that is long enough.
    size_t take(size_t size);
    /// Gives the free stretch that the piece is now part of.
    Stretch giveBack(size_t offset, size_t size) noexcept;

    std::span<const Stretch> stretches() const { return stretches_; }
    /// Whether none of a range is taken.
    bool isFree(size_t begin, size_t end) const;
    size_t bytesFree() const { return bytesFree_; }
    /// In the stretches that have room for a piece of this size.
    size_t bytesFreeFor(size_t size) const;
    bool isUnused() const { return pieces_ == 0; }

private:
    std::vector<Stretch> stretches_;
    size_t pieces_ = 0;
    size_t bytesFree_;
};

} // namespace kalua::backend
