#include "support/Host.h"
#include "luacodegen.h"

#include <cstdio>

int main() {
    lua_State* L = luaL_newstate();
    luau_codegen_create(L);
    luaL_openlibs(L);
    if (!loadSource(L, "=script", "local sum = 0 for i = 1, 1000 do sum += i end return sum"))
        return 1;
    luau_codegen_compile(L, -1);
    lua_call(L, 0, 1);
    std::printf("supported %d, sum %d\n", luau_codegen_supported(), lua_tointeger(L, -1));
    lua_close(L);
}
