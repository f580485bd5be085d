// The `require` functions: from a path to the host's cursor, and from there to a value.
#include "Luau/Require.h"

#include "Cache.h"
#include "Host.h"
#include "Navigation.h"
#include "Text.h"

#include "lualib.h"

#include <new>

namespace kalua::require {

namespace {

constexpr const char* kUnsupported = "require is not supported in this context";

/// Runs when `load` has returned, or when the thread that it suspended is resumed.
int finishLoading(lua_State* L, int /*status*/) {
    luaL_checkstack(L, LUA_MINSTACK, "require");
    const int results = lua_gettop(L) - kLoadName;
    if (results == 1) {
        keepModule(L);
        return 1;
    }
    abandonModule(L);
    if (results != 0)
        luaL_error(L, "module must return a single value");
    return 0;
}

void pushName(lua_State* L, const Host& host, Host::Writer writer, std::string_view what) {
    if (!host.pushWritten(L, writer))
        raise(L, {"could not get ", what, " for module"});
}

int requireFor(lua_State* L, const char* requirer) {
    const auto& host = *static_cast<const Host*>(lua_touserdata(L, lua_upvalueindex(1)));
    const luarequire_Configuration& callbacks = host.callbacks;
    const char* path = luaL_checkstring(L, kPath);
    luaL_checkstack(L, 2 * LUA_MINSTACK, "require"); // so that callbacks have their usual room
    if (pushRegisteredModule(L, path))
        return 1;

    if (!callbacks.is_require_allowed(L, host.context, requirer))
        raise(L, {kUnsupported});
    navigate(L, host, requirer);
    if (!callbacks.is_module_present(L, host.context))
        raise(L, {"no module present at resolved path"});

    lua_settop(L, kPath);
    pushName(L, host, callbacks.get_cache_key, "cache key");
    if (pushCachedModule(L))
        return 1;
    pushName(L, host, callbacks.get_chunkname, "chunkname");
    pushName(L, host, callbacks.get_loadname, "loadname");

    if (callbacks.load(L, host.context, path, lua_tostring(L, kChunkName),
                       lua_tostring(L, kLoadName)) != -1)
        return finishLoading(L, LUA_OK);
    if (lua_gettop(L) != kLoadName)
        luaL_error(L, "stack cannot be modified when require yields");
    return lua_yield(L, 0);
}

int requireForCaller(lua_State* L) {
    lua_settop(L, kPath);
    // The nearest Luau function is the requirer, so that `pcall(require, ...)` works.
    lua_Debug frame;
    for (int level = 1; lua_getinfo(L, level, "s", &frame); ++level)
        if (std::string_view(frame.what) != "C")
            return requireFor(L, frame.source);
    luaL_error(L, "%s", kUnsupported);
}

int requireByProxy(lua_State* L) {
    return requireFor(L, luaL_checkstring(L, 2));
}

void checkCallbacks(lua_State* L, const luarequire_Configuration& callbacks) {
    const auto need = [L](bool isSet, const char* name) {
        if (!isSet)
            luaL_error(L, "require configuration is missing required function pointer: %s", name);
    };
    need(callbacks.is_require_allowed, "is_require_allowed");
    need(callbacks.reset, "reset");
    need(callbacks.jump_to_alias, "jump_to_alias");
    need(callbacks.to_parent, "to_parent");
    need(callbacks.to_child, "to_child");
    need(callbacks.is_module_present, "is_module_present");
    need(callbacks.get_chunkname, "get_chunkname");
    need(callbacks.get_loadname, "get_loadname");
    need(callbacks.get_cache_key, "get_cache_key");
    need(callbacks.get_config_status, "get_config_status");
    need(callbacks.get_alias || callbacks.get_config, "either get_alias or get_config (not both)");
    if (callbacks.get_alias && callbacks.get_config)
        luaL_error(L, "require configuration cannot define both get_alias and get_config");
    need(callbacks.load, "load");
}

int pushFunction(lua_State* L, lua_CFunction function, const char* name,
                 luarequire_Configuration_init init, void* context) {
    auto& host = *new (lua_newuserdata(L, sizeof(Host))) Host{.context = context};
    init(&host.callbacks);
    checkCallbacks(L, host.callbacks);
    lua_pushcclosurek(L, function, name, 1, finishLoading);
    return 1;
}

} // namespace

} // namespace kalua::require

using namespace kalua::require;

int luarequire_pushrequire(lua_State* L, luarequire_Configuration_init init, void* context) {
    return pushFunction(L, requireForCaller, "require", init, context);
}

void luaopen_require(lua_State* L, luarequire_Configuration_init init, void* context) {
    luarequire_pushrequire(L, init, context);
    lua_setglobal(L, "require");
}

int luarequire_pushproxyrequire(lua_State* L, luarequire_Configuration_init init, void* context) {
    return pushFunction(L, requireByProxy, "proxyrequire", init, context);
}

void luarequire_setconfigname(lua_State* L, int index, Host::Writer writer) {
    const lua_CFunction function = lua_tocfunction(L, index);
    if (function != requireForCaller && function != requireByProxy)
        luaL_error(L, "luarequire_setconfigname needs a require function");
    lua_getupvalue(L, index, 1);
    static_cast<Host*>(lua_touserdata(L, -1))->configName = writer;
    lua_pop(L, 1);
}
