#include "system/Memory.h"

#include "system/posix/Pages.h"

#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace kalua::backend::system {

uint8_t* reservePages(size_t size, std::error_code& error) {
    return mapPages(size, PROT_NONE, 0, error);
}

void discardPages(uint8_t* start, size_t size) {
    madvise(start, size, MADV_DONTNEED);
}

void retirePages(uint8_t* start, size_t size) {
    discardPages(start, size);
    mprotect(start, size, PROT_NONE);
}

std::error_code makeWritable(uint8_t* start, size_t size) {
    return errorIf(mprotect(start, size, PROT_READ | PROT_WRITE) != 0);
}

std::error_code makeExecutable(uint8_t* start, size_t size) {
    return errorIf(mprotect(start, size, PROT_READ | PROT_EXEC) != 0);
}

void synchronizeInstructions(uint8_t* start, size_t size) {
    __builtin___clear_cache(reinterpret_cast<char*>(start), reinterpret_cast<char*>(start + size));
}

// On x64, changing a page interrupts the cores that may have fetched from it, which is enough. On
// arm64 it does not. Where the call is refused, as before Linux 4.16, no other does the same, and
// what a core has fetched would have to outlast the calls that changed the page to do harm.
void synchronizeThreads() {
#ifdef __aarch64__
    const auto succeeds = [](int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; };
    if (!succeeds(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE) &&
        succeeds(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE))
        succeeds(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
#endif
}

const Patching kPatching = Patching::ByMoving;

// Linux holds the lock of the address space throughout, so a thread that faults there waits.
std::error_code movePages(uint8_t* start, size_t size, uint8_t* to) {
    return errorIf(mremap(start, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to) == MAP_FAILED);
}

void preferHugePages(void* start, size_t size) {
    madvise(start, size, MADV_HUGEPAGE);
}

} // namespace kalua::backend::system
