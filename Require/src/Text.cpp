#include "Text.h"

#include "lualib.h"

#include <algorithm>

namespace kalua::require {

namespace {

std::string_view pushMapped(lua_State* L, std::string_view text, char (*map)(char)) {
    luaL_Strbuf result;
    std::ranges::transform(text, luaL_buffinitsize(L, &result, text.size()), map);
    luaL_pushresultsize(&result, text.size());
    return textAt(L, -1);
}

} // namespace

std::string_view textAt(lua_State* L, int index) {
    size_t size = 0;
    const char* text = lua_tolstring(L, index, &size);
    return {text, size};
}

std::string_view pushText(lua_State* L, std::string_view text) {
    lua_pushlstring(L, text.data(), text.size());
    return textAt(L, -1);
}

std::string_view pushJoined(lua_State* L, Pieces pieces) {
    luaL_Strbuf result;
    luaL_buffinit(L, &result);
    for (std::string_view piece : pieces)
        luaL_addlstring(&result, piece.data(), piece.size());
    luaL_pushresult(&result);
    return textAt(L, -1);
}

std::string_view pushLowerCase(lua_State* L, std::string_view text) {
    // Not `tolower`: the host's locale must not change what a path means.
    return pushMapped(L, text, [](char c) { return c >= 'A' && c <= 'Z' ? char(c | 0x20) : c; });
}

std::string_view pushWithForwardSlashes(lua_State* L, std::string_view text) {
    return pushMapped(
        L, text, [](char c) { return c == '\\' ? '/' : c; });
}

void raise(lua_State* L, Pieces message) {
    pushJoined(L, message);
    lua_error(L);
}

void refuse(lua_State* L, Pieces reason) {
    raise(L, {"error requiring module \"", lua_tostring(L, 1), "\": ", pushJoined(L, reason)});
}

void pushRegistryTable(lua_State* L, const char* name) {
    if (luaL_findtable(L, LUA_REGISTRYINDEX, name, 0) != nullptr)
        raise(L, {"the registry's ", name, " is not a table"});
}

} // namespace kalua::require
