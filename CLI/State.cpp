#include "State.h"

#include "lualib.h"

#include <new>

namespace kalua::cli {

OwnedState newState(lua_Alloc allocate, void* allocator) {
    OwnedState state(allocate ? lua_newstate(allocate, allocator) : luaL_newstate());
    if (!state)
        throw std::bad_alloc();
    luaL_openlibs(state.get());
    return state;
}

std::string_view toText(lua_State* L, int index) {
    size_t size = 0;
    const char* text = lua_tolstring(L, index, &size);
    return text ? std::string_view(text, size) : std::string_view("");
}

void raiseError(lua_State* L, std::string_view message) {
    lua_pushlstring(L, message.data(), message.size());
    lua_error(L);
}

} // namespace kalua::cli
