// What every test that hosts a state needs: an allocator to watch and starve, and a compiler.
#pragma once

#include "luacode.h"
#include "lualib.h"

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

struct Memory {
    size_t used = 0;
    /// Requests that may still succeed.
    size_t grants = SIZE_MAX;
    size_t limit = SIZE_MAX;

    static void* allocate(void* context, void* block, size_t oldSize, size_t newSize) {
        auto& memory = *static_cast<Memory*>(context);
        if (newSize != 0 && (memory.grants == 0 || memory.used - oldSize + newSize > memory.limit))
            return nullptr;
        memory.used += newSize - oldSize;
        if (newSize == 0) {
            std::free(block);
            return nullptr;
        }
        --memory.grants;
        return std::realloc(block, newSize);
    }
};

inline std::string compile(std::string_view source, lua_CompileOptions options) {
    size_t size = 0;
    char* bytes = luau_compile(source.data(), source.size(), &options, &size);
    std::string bytecode(bytes, size);
    std::free(bytes);
    return bytecode;
}

/// Pushes the chunk, or else its error.
inline bool loadSource(lua_State* L, const char* chunkName, std::string_view source,
                       int coverageLevel = 0) {
    lua_CompileOptions options{};
    options.coverageLevel = coverageLevel;
    options.optimizationLevel = 1;
    options.debugLevel = 1;
    const std::string bytecode = compile(source, options);
    return luau_load(L, chunkName, bytecode.data(), bytecode.size(), 0) == 0;
}

/// "LINE=HITS " for each line that has a counter, in the function on top of the stack.
inline std::string coverageOf(lua_State* L) {
    std::string text;
    lua_getcoverage(L, -1, &text,
                    [](void* out, const char*, int, int, const int* hits, size_t size) {
                        for (size_t line = 0; line < size; ++line)
                            if (hits[line] >= 0)
                                *static_cast<std::string*>(out) +=
                                    std::to_string(line) + '=' + std::to_string(hits[line]) + ' ';
                    });
    return text;
}
