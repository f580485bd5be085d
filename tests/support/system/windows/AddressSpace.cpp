#include "support/system/AddressSpace.h"

#include "Win32.h"

#include <malloc.h>

namespace kalua::test {

std::vector<Mapping> allMappings() {
    constexpr DWORD kReadable = kWritable | PAGE_READONLY | PAGE_EXECUTE_READ;
    std::vector<Mapping> mappings;
    MEMORY_BASIC_INFORMATION region{};
    for (uintptr_t at = 0; VirtualQuery(reinterpret_cast<void*>(at), &region, sizeof region) != 0;
         at += region.RegionSize) {
        if (region.State == MEM_COMMIT)
            mappings.push_back({at, at + region.RegionSize, (region.Protect & kReadable) != 0,
                                (region.Protect & kWritable) != 0,
                                (region.Protect & kExecutable) != 0, region.Type == MEM_PRIVATE});
    }
    return mappings;
}

size_t pageSize() {
    SYSTEM_INFO information{};
    GetSystemInfo(&information);
    return information.dwPageSize;
}

bool isResident(uintptr_t page) {
    MEMORY_BASIC_INFORMATION region{};
    check(VirtualQuery(reinterpret_cast<void*>(page), &region, sizeof region) != 0, "VirtualQuery");
    return region.State == MEM_COMMIT;
}

size_t allocatedBytes() {
    auto* const heap = reinterpret_cast<HANDLE>(_get_heap_handle());
    size_t bytes = 0;
    HeapLock(heap);
    for (PROCESS_HEAP_ENTRY entry{}; HeapWalk(heap, &entry) != 0;)
        bytes += (entry.wFlags & PROCESS_HEAP_ENTRY_BUSY) != 0 ? entry.cbData : 0;
    const bool isWhole = GetLastError() == ERROR_NO_MORE_ITEMS;
    HeapUnlock(heap);
    check(isWhole && bytes != 0, "HeapWalk");
    return bytes;
}

} // namespace kalua::test
