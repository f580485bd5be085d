// A host that calls a Luau function, which calls back. It uses the C API alone, so the same file
// builds against any implementation of that.
#include "lua.h"
#include "luacode.h"
#include "luacodegen.h"
#include "lualib.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

constexpr int kRepeats = 5;
constexpr int kTrips = 2'000'000;
constexpr std::string_view kScript = "return function(sum, step) return add(sum, step) + 1 end";

int add(lua_State* L) {
    lua_pushnumber(L, luaL_checknumber(L, 1) + luaL_checknumber(L, 2));
    return 1;
}

/// Gives the seconds taken. The function is on top of the stack.
double travel(lua_State* L) {
    const double start = lua_clock();
    double sum = 0;
    for (int trip = 0; trip < kTrips; ++trip) {
        lua_pushvalue(L, -1);
        lua_pushnumber(L, sum);
        lua_pushnumber(L, 2);
        if (lua_pcall(L, 2, 1, 0) != LUA_OK)
            std::abort();
        sum = lua_tonumber(L, -1);
        lua_pop(L, 1);
    }
    if (sum != 3.0 * kTrips)
        std::abort();
    return lua_clock() - start;
}

} // namespace

int main() {
    lua_State* L = luaL_newstate();
    luau_codegen_create(L);
    luaL_openlibs(L);
    lua_pushcfunction(L, add, "add");
    lua_setglobal(L, "add");
    luaL_sandbox(L);
    luaL_sandboxthread(L);

    lua_CompileOptions options{};
    options.optimizationLevel = 2;
    size_t size = 0;
    char* bytecode = luau_compile(kScript.data(), kScript.size(), &options, &size);
    const int status = luau_load(L, "=script", bytecode, size, 0);
    std::free(bytecode);
    if (status != LUA_OK)
        return 1;
    luau_codegen_compile(L, -1);
    lua_call(L, 0, 1);

    double best = travel(L);
    for (int repeat = 1; repeat < kRepeats; ++repeat)
        best = std::min(best, travel(L));
    std::printf("a call from C and back, ns: %f\n", best / kTrips * 1e9);
    lua_close(L);
}
