#include "Cache.h"

#include "Luau/Require.h"
#include "Text.h"

#include "lualib.h"

namespace kalua::require {

namespace {

// Tables in the registry. Hosts use the first two by name.
constexpr const char* kModules = "_MODULES";
constexpr const char* kRegistered = "_REGISTEREDMODULES";
constexpr const char* kScriptResults = "_CONFIGSCRIPTS";
/// By cache key, while a module with a placeholder loads: false, until that has been handed out,
/// and from then on the placeholder.
constexpr const char* kPlaceholders = "_PLACEHOLDERS";

/// Pushes the entry, and gives its type.
int pushEntry(lua_State* L, const char* table, int key) {
    key = lua_absindex(L, key);
    pushRegistryTable(L, table);
    lua_pushvalue(L, key);
    const int type = lua_gettable(L, -2);
    lua_remove(L, -2);
    return type;
}

/// Pops the entry's new value.
void setEntry(lua_State* L, const char* table, int key) {
    key = lua_absindex(L, key);
    pushRegistryTable(L, table);
    lua_pushvalue(L, key);
    lua_pushvalue(L, -3);
    lua_settable(L, -3);
    lua_pop(L, 2);
}

void clearEntry(lua_State* L, const char* table, int key) {
    lua_pushnil(L);
    setEntry(L, table, key);
}

/// Replaces the key on top of the stack with its entry, or pops it and gives false.
bool lookUp(lua_State* L, const char* table) {
    if (pushEntry(L, table, -1) == LUA_TNIL) {
        lua_pop(L, 2);
        return false;
    }
    lua_remove(L, -2);
    return true;
}

int refuseEarlyUse(lua_State* L) {
    luaL_error(L,
               "Cannot %s the exported field '%s' because it has a cyclic dependency on its "
               "requiring module",
               lua_gettop(L) == 3 ? "set" : "access",
               lua_isstring(L, 2) ? lua_tostring(L, 2) : "unknown");
}

} // namespace

bool pushRegisteredModule(lua_State* L, std::string_view path) {
    pushLowerCase(L, path);
    return lookUp(L, kRegistered);
}

bool pushCachedModule(lua_State* L) {
    lua_pushvalue(L, kCacheKey);
    if (!lookUp(L, kModules))
        return false;
    if (pushEntry(L, kPlaceholders, kCacheKey) == LUA_TBOOLEAN) {
        lua_pushvalue(L, -2);
        setEntry(L, kPlaceholders, kCacheKey);
    }
    lua_pop(L, 1);
    return true;
}

void keepModule(lua_State* L) {
    if (pushEntry(L, kPlaceholders, kCacheKey) == LUA_TTABLE && lua_istable(L, -2)) {
        luarequire_populateplaceholder(L, -1, -2);
        lua_replace(L, -2);
    } else {
        lua_pop(L, 1);
    }
    clearEntry(L, kPlaceholders, kCacheKey);
    lua_pushvalue(L, -1);
    setEntry(L, kModules, kCacheKey);
}

void abandonModule(lua_State* L) {
    if (pushEntry(L, kPlaceholders, kCacheKey) != LUA_TNIL) {
        clearEntry(L, kPlaceholders, kCacheKey);
        clearEntry(L, kModules, kCacheKey);
    }
    lua_pop(L, 1);
}

bool pushResultOfScript(lua_State* L, std::string_view source) {
    pushText(L, source);
    return lookUp(L, kScriptResults);
}

void keepResultOfScript(lua_State* L, std::string_view source) {
    pushText(L, source);
    lua_pushvalue(L, -2);
    setEntry(L, kScriptResults, -2);
    lua_pop(L, 1);
}

} // namespace kalua::require

using namespace kalua::require;

int luarequire_registermodule(lua_State* L) {
    if (lua_gettop(L) != 2)
        luaL_error(L, "expected 2 arguments: aliased require path and desired result");
    const std::string_view path = luaL_checkstring(L, 1);
    luaL_argcheck(L, path.starts_with('@'), 1, "path must begin with '@'");
    pushLowerCase(L, path);
    lua_replace(L, 1);
    setEntry(L, kRegistered, 1);
    lua_pop(L, 1);
    return 0;
}

int luarequire_clearcacheentry(lua_State* L) {
    lua_pushstring(L, luaL_checkstring(L, 1));
    clearEntry(L, kModules, lua_gettop(L));
    lua_pop(L, 1);
    return 0;
}

int luarequire_clearcache(lua_State* L) {
    for (const char* table : {kModules, kScriptResults}) {
        lua_newtable(L);
        lua_setfield(L, LUA_REGISTRYINDEX, table);
    }
    return 0;
}

void luarequire_createplaceholder(lua_State* L) {
    if (lua_gettop(L) < kLoadName || lua_type(L, kCacheKey) != LUA_TSTRING)
        luaL_error(L, "luarequire_createplaceholder needs the thread that `load` was given");
    lua_newtable(L);
    luarequire_lockplaceholder(L, -1);
    setEntry(L, kModules, kCacheKey);
    lua_pushboolean(L, false);
    setEntry(L, kPlaceholders, kCacheKey);
}

void luarequire_lockplaceholder(lua_State* L, int index) {
    index = lua_absindex(L, index);
    lua_newtable(L);
    for (const char* event : {"__index", "__newindex"}) {
        lua_pushcfunction(L, refuseEarlyUse, event);
        lua_setfield(L, -2, event);
    }
    lua_pushliteral(L, "The metatable is locked");
    lua_setfield(L, -2, "__metatable");
    lua_setmetatable(L, index);
    lua_setreadonly(L, index, true);
}

void luarequire_populateplaceholder(lua_State* L, int placeholder, int result) {
    placeholder = lua_absindex(L, placeholder);
    result = lua_absindex(L, result);
    const int isFrozen = lua_getreadonly(L, result);
    lua_setreadonly(L, placeholder, false);
    if (!lua_getmetatable(L, result))
        lua_pushnil(L);
    lua_setmetatable(L, placeholder);
    for (lua_pushnil(L); lua_next(L, result);) {
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
        lua_rawset(L, placeholder);
    }
    lua_setreadonly(L, placeholder, isFrozen);
}
