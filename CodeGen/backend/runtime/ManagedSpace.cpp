#include "runtime/ManagedSpace.h"

#include "runtime/FreeList.h"
#include "runtime/Managed.h"
#include "runtime/Pages.h"
#include "support/Lasting.h"
#include "system/CodeLock.h"
#include "system/Unwinder.h"

#include <algorithm>
#include <list>

namespace kalua::backend {
namespace {

constexpr size_t kUsualRegion = 128 * kManagedChunkUnit;

struct Region {
    /// One page more than the room, for the system's records.
    Pages pages;
    FreeList room;
    std::unique_ptr<system::Announcement> announcement;

    size_t offsetOf(const uint8_t* address) const {
        return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(pages.get());
    }
};

/// The caller holds the mutex.
std::list<Region>& regions() {
    static Lasting<std::list<Region>> all;
    return all.value;
}

std::error_code addRegion(size_t size, bool isAnnounced) {
    const size_t total = size + system::pageSize();
    std::error_code error;
    Pages pages(system::reservePages(total, error), {total});
    uint8_t* start = pages.get();
    const std::array frames{managedFrames(kHostTarget, static_cast<uint32_t>(size))};
    const std::vector<uint8_t> records = system::recordsAfterCode(frames, frames[0].size);
    if (!error && !records.empty())
        error = writePages(start + size, records);
    if (!error)
        regions().push_back(
            {std::move(pages), FreeList(size),
             isAnnounced ? system::announce({start, frames, start + size}) : nullptr});
    return error;
}

} // namespace

uint8_t* takeManagedChunk(size_t size, bool isAnnounced, std::error_code& error) {
    error = system::codeMutexFault();
    if (error)
        return nullptr;
    const std::scoped_lock lock(system::codeMutex());
    for (Region& region : regions())
        if ((region.announcement != nullptr) == isAnnounced)
            if (const size_t offset = region.room.take(size); offset != FreeList::kNoRoom)
                return region.pages.get() + offset;
    error = addRegion(std::max(size, kUsualRegion), isAnnounced);
    return error ? nullptr : regions().back().pages.get() + regions().back().room.take(size);
}

void giveBackManagedChunk(uint8_t* start, size_t size) noexcept {
    system::retirePages(start, size);
    const std::scoped_lock lock(system::codeMutex());
    const auto region = std::ranges::find_if(regions(), [&](const Region& candidate) {
        return candidate.offsetOf(start) < candidate.pages.get_deleter().size;
    });
    region->room.giveBack(region->offsetOf(start), size);
    if (region->room.isUnused())
        regions().erase(region);
}

} // namespace kalua::backend
