#include "system/posix/Pages.h"

#include "system/Memory.h"

#include <sys/mman.h>
#include <unistd.h>

namespace kalua::backend::system {

uint8_t* mapPages(size_t size, int protection, int flags, std::error_code& error) {
    void* start = mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANON | flags, -1, 0);
    error = errorIf(start == MAP_FAILED);
    return error ? nullptr : static_cast<uint8_t*>(start);
}

uint8_t* allocatePages(size_t size, std::error_code& error) {
    return mapPages(size, PROT_READ | PROT_WRITE, 0, error);
}

size_t pageSize() {
    return static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

void releasePages(uint8_t* start, size_t size) {
    munmap(start, size);
}

} // namespace kalua::backend::system
