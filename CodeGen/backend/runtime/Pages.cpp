#include "runtime/Pages.h"

#include "runtime/FreeList.h"

#include <cstring>

namespace kalua::backend {

std::error_code writePages(uint8_t* start, std::span<const uint8_t> code) {
    const size_t intoPage = reinterpret_cast<uintptr_t>(start) % system::pageSize();
    uint8_t* pages = start - intoPage;
    const size_t length = roundUp(intoPage + code.size(), system::pageSize());
    // Asking first shows a refusal before any neighbour on these pages has stopped being
    // executable.
    std::error_code error = system::makeExecutable(pages, length);
    error = error ? error : system::makeWritable(pages, length);
    if (error)
        return error;
    std::memcpy(start, code.data(), code.size());
    error = system::makeExecutable(pages, length);
    if (!error)
        system::synchronizeInstructions(start, code.size());
    return error;
}

} // namespace kalua::backend
