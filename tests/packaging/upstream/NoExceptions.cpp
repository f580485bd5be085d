// Errors pass over C++ that has no exceptions and no unwind tables.
#include "Luau/Compiler.h"
#include "kalua/Bindings.h"
#include "luacodegen.h"
#include "lualib.h"

#include <cstdio>

namespace {

double twice(double number) {
    return 2 * number;
}

int half(lua_State* L) {
    lua_pushnumber(L, luaL_checknumber(L, 1) / 2);
    return 1;
}

} // namespace

int main() {
    lua_State* L = luaL_newstate();
    luau_codegen_create(L);
    luaL_openlibs(L);
    kalua::pushFunction<twice>(L, "twice");
    lua_setglobal(L, "twice");
    lua_pushcfunction(L, half, "half");
    lua_setglobal(L, "half");
    const std::string bytecode = Luau::compile(R"(
        local sum, failures = 0, 0
        for i = 1, 100000 do
            local ok, value = pcall(function() return half(twice(if i % 1000 == 0 then {} else 1)) end)
            if ok then sum += value else failures += 1 end
        end
        return `{sum} and {failures}: {select(2, pcall(half))}`)");
    luau_load(L, "=script", bytecode.data(), bytecode.size(), 0);
    luau_codegen_compile(L, -1);
    const int status = lua_pcall(L, 0, 1, 0);
    std::puts(lua_tostring(L, -1));
    lua_close(L);
    return status;
}
