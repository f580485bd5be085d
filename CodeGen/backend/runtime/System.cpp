#include "runtime/System.h"

#include <cerrno>
#include <sys/mman.h>
#include <unistd.h>

namespace kalua::backend::system {
namespace {

std::error_code errorIf(bool failed) {
    return failed ? std::error_code(errno, std::generic_category()) : std::error_code();
}

} // namespace

size_t pageSize() {
    return static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

uint8_t* reservePages(size_t size, std::error_code& error) {
    void* start = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    error = errorIf(start == MAP_FAILED);
    return error ? nullptr : static_cast<uint8_t*>(start);
}

void releasePages(uint8_t* start, size_t size) {
    munmap(start, size);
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

} // namespace kalua::backend::system
