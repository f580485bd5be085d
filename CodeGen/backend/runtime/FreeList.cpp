#include "runtime/FreeList.h"

#include <algorithm>
#include <bit>

namespace kalua::backend {

FreeList::FreeList(size_t size) : bytesFree_(size) {
    stretches_.reserve(4);
    stretches_.push_back({0, size});
}

size_t FreeList::take(size_t size) {
    stretches_.reserve(std::bit_ceil(pieces_ + 2));
    const auto fit = std::ranges::find_if(
        stretches_, [&](Stretch stretch) { return stretch.end - stretch.begin >= size; });
    if (fit == stretches_.end())
        return kNoRoom;
    const size_t offset = fit->begin;
    fit->begin += size;
    if (fit->begin == fit->end)
        stretches_.erase(fit);
    ++pieces_;
    bytesFree_ -= size;
    return offset;
}

FreeList::Stretch FreeList::giveBack(size_t offset, size_t size) noexcept {
    --pieces_;
    bytesFree_ += size;
    Stretch joined{offset, offset + size};
    auto next = std::ranges::upper_bound(stretches_, offset, {}, &Stretch::begin);
    if (next != stretches_.end() && next->begin == joined.end) {
        joined.end = next->end;
        next = stretches_.erase(next);
    }
    if (next != stretches_.begin() && std::prev(next)->end == joined.begin) {
        joined.begin = std::prev(next)->begin;
        *std::prev(next) = joined;
    } else {
        stretches_.insert(next, joined);
    }
    return joined;
}

size_t FreeList::bytesFreeFor(size_t size) const {
    size_t bytes = 0;
    for (const Stretch stretch : stretches_)
        bytes += stretch.end - stretch.begin >= size ? stretch.end - stretch.begin : 0;
    return bytes;
}

bool FreeList::isFree(size_t begin, size_t end) const {
    const auto next = std::ranges::upper_bound(stretches_, begin, {}, &Stretch::begin);
    return begin == end || (next != stretches_.begin() && std::prev(next)->end >= end);
}

} // namespace kalua::backend
