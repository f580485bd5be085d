#pragma once

#include "Luau/Require.h"

#include <array>
#include <string_view>

namespace kalua::require {

/// What a `require` function knows of its host. It is the function's upvalue.
struct Host {
    using Writer = luarequire_WriteResult (*)(lua_State*, void*, char*, size_t, size_t*);

    /// The capacities that a callback is offered at first.
    static constexpr size_t kShortText = 64;
    static constexpr size_t kLongText = 1024;

    luarequire_Configuration callbacks{};
    void* context = nullptr;
    Writer configName = nullptr;

    /// Pushes the text that `writer` gives for these `arguments`, or returns false.
    template <size_t Capacity = kShortText, typename Callback, typename... Arguments>
    bool pushWritten(lua_State* L, Callback writer, Arguments... arguments) const {
        const int top = lua_gettop(L);
        std::array<char, Capacity> first{};
        char* buffer = first.data();
        size_t capacity = Capacity;
        size_t size = 0;
        luarequire_WriteResult result = writer(L, context, arguments..., buffer, capacity, &size);
        if (result == WRITE_BUFFER_TOO_SMALL) {
            capacity = size;
            // One byte more, for a host that ends its text with a zero and does not count it.
            buffer = static_cast<char*>(lua_newbuffer(L, capacity + 1));
            result = writer(L, context, arguments..., buffer, capacity, &size);
        }
        if (result != WRITE_SUCCESS || size > capacity) {
            lua_settop(L, top);
            return false;
        }

        std::string_view text(buffer, size);
        if (text.ends_with('\0'))
            text.remove_suffix(1);
        lua_pushlstring(L, text.data(), text.size());
        lua_insert(L, top + 1);
        lua_settop(L, top + 1);
        return true;
    }
};

} // namespace kalua::require
