#pragma once

#include <cstdint>
#include <cstdlib>

namespace kalua::cli {

/// A `lua_Alloc` that keeps count, and refuses to grow past a limit.
struct MemoryLimit {
    uint64_t used = 0;
    uint64_t limit = 0; ///< zero for none

    static void* allocate(void* self, void* block, size_t oldSize, size_t newSize) {
        auto& memory = *static_cast<MemoryLimit*>(self);
        uint64_t afterwards = memory.used - oldSize + newSize;
        if (newSize > oldSize && memory.limit != 0 && afterwards > memory.limit)
            return nullptr;

        void* result = nullptr;
        if (newSize == 0)
            std::free(block);
        else
            result = std::realloc(block, newSize);
        if (result || newSize == 0)
            memory.used = afterwards;
        return result;
    }
};

} // namespace kalua::cli
