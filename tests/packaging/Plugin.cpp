// A shared library with Kalua's static libraries inside.
#include "luacodegen.h"
#include "support/Host.h"

extern "C" int runPlugin() {
    lua_State* L = luaL_newstate();
    luau_codegen_create(L);
    luaL_openlibs(L);
    loadSource(L, "=plugin", "local n = 0 for i = 1, 1e6 do n += i % 3 end pcall(error) return n");
    luau_codegen_compile(L, -1);
    lua_call(L, 0, 1);
    const int result = lua_tointeger(L, -1);
    lua_close(L);
    return result;
}
