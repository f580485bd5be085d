#include "runtime/ManagedSpace.h"

#include "runtime/FreeList.h"
#include "runtime/Managed.h"
#include "runtime/Pages.h"
#include "system/CodeLock.h"
#include "system/Unwinder.h"

#include <algorithm>

namespace kalua::backend {
namespace {

constexpr size_t kUsualRegion = 128 * kManagedChunkUnit;

struct Region {
    /// One page more than the room, for the system's records.
    Pages pages;
    FreeList room;
    std::unique_ptr<system::Announcement> announcement;
    std::unique_ptr<Region> next;
};

/// Never destroyed, since code may outlive any static object.
constinit Region* regions = nullptr;

std::unique_ptr<Region> makeRegion(size_t size, std::error_code& error) {
    const size_t total = size + system::pageSize();
    Pages pages(system::reservePages(total, error), {total});
    if (error)
        return nullptr;
    const std::array frames{managedFrames(kHostTarget, static_cast<uint32_t>(size))};
    const std::vector<uint8_t> records = system::recordsAfterCode(frames, frames[0].size);
    uint8_t* start = pages.get();
    if (!records.empty() && (error = writePages(start + size, records)))
        return nullptr;
    return std::make_unique<Region>(Region{
        std::move(pages), FreeList(size), system::announce({start, frames, start + size}), {}});
}

} // namespace

uint8_t* takeManagedChunk(size_t size, std::error_code& error) {
    if ((error = system::codeMutexFault()))
        return nullptr;
    const std::scoped_lock lock(system::codeMutex());
    for (Region* region = regions; region != nullptr; region = region->next.get())
        if (const size_t offset = region->room.take(size); offset != FreeList::kNoRoom)
            return region->pages.get() + offset;
    std::unique_ptr<Region> region = makeRegion(std::max(size, kUsualRegion), error);
    if (region == nullptr)
        return nullptr;
    region->next.reset(regions);
    regions = region.release();
    return regions->pages.get() + regions->room.take(size);
}

void giveBackManagedChunk(uint8_t* start, size_t size) noexcept {
    system::retirePages(start, size);
    const std::scoped_lock lock(system::codeMutex());
    std::unique_ptr<Region> first(regions);
    std::unique_ptr<Region>* link = &first;
    const auto offsetIn = [&](const Region& region) {
        return reinterpret_cast<uintptr_t>(start) - reinterpret_cast<uintptr_t>(region.pages.get());
    };
    while (offsetIn(**link) >= (*link)->pages.get_deleter().size)
        link = &(*link)->next;
    (*link)->room.giveBack(offsetIn(**link), size);
    if ((*link)->room.isUnused())
        *link = std::move((*link)->next);
    regions = first.release();
}

} // namespace kalua::backend
