#include "system/Memory.h"

#include <windows.h>

namespace kalua::backend::system {
namespace {

std::error_code errorIf(bool failed) {
    return {failed ? static_cast<int>(GetLastError()) : 0, std::system_category()};
}

uint8_t* mapPages(size_t size, DWORD kind, DWORD protection, std::error_code& error) {
    void* start = VirtualAlloc(nullptr, size, kind, protection);
    error = errorIf(start == nullptr);
    return static_cast<uint8_t*>(start);
}

/// Any of the pages may have been only reserved.
std::error_code protect(uint8_t* start, size_t size, DWORD protection) {
    DWORD before = 0;
    return errorIf(VirtualAlloc(start, size, MEM_COMMIT, protection) == nullptr ||
                   VirtualProtect(start, size, protection, &before) == 0);
}

} // namespace

size_t pageSize() {
    SYSTEM_INFO info;
    GetSystemInfo(&info);
    return info.dwPageSize;
}

uint8_t* reservePages(size_t size, std::error_code& error) {
    return mapPages(size, MEM_RESERVE, PAGE_NOACCESS, error);
}

uint8_t* allocatePages(size_t size, std::error_code& error) {
    return mapPages(size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE, error);
}

void releasePages(uint8_t* start, size_t /*size*/) {
    VirtualFree(start, 0, MEM_RELEASE);
}

void discardPages(uint8_t* start, size_t size) {
    VirtualFree(start, size, MEM_DECOMMIT);
}

void retirePages(uint8_t* start, size_t size) {
    discardPages(start, size);
}

std::error_code makeWritable(uint8_t* start, size_t size) {
    return protect(start, size, PAGE_READWRITE);
}

std::error_code makeExecutable(uint8_t* start, size_t size) {
    return protect(start, size, PAGE_EXECUTE_READ);
}

void synchronizeInstructions(uint8_t* start, size_t size) {
    FlushInstructionCache(GetCurrentProcess(), start, size);
}

// Changing a page interrupts the cores that may have fetched from it.
void synchronizeThreads() {}

const Patching kPatching = Patching::Impossible;

std::error_code movePages(uint8_t* /*start*/, size_t /*size*/, uint8_t* /*to*/) {
    return std::make_error_code(std::errc::not_supported);
}

void preferHugePages(void* /*start*/, size_t /*size*/) {}

} // namespace kalua::backend::system
