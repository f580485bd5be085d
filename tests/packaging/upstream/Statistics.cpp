// Uses upstream's C++ headers alone, as C++17.
#include "Luau/BytecodeSummary.h"
#include "Luau/CodeGen.h"
#include "Luau/Compiler.h"
#include "Luau/Require.h"
#include "lualib.h"

#include <cstdio>

#ifndef LUAU_FASTMATH_BEGIN
#error "bindings would not take this for Luau"
#endif

int main() {
    lua_State* L = luaL_newstate();
    Luau::CodeGen::create(L);
    luaL_openlibs(L);
    const std::string bytecode =
        Luau::compile("local function f() return vector.one end return f()");
    if (luau_load(L, "=script", bytecode.data(), bytecode.size(), 0) != LUA_OK)
        return 1;

    Luau::CodeGen::LoweringStats stats;
    stats.functionStatsFlags = Luau::CodeGen::FunctionStats_Enable;
    Luau::CodeGen::getAssembly(L, -1, {}, &stats);
    const size_t summaries = Luau::CodeGen::summarizeBytecode(L, -1, 0).size();
    const std::string result = toString(Luau::CodeGen::compile(L, -1, 0).result);
    lua_call(L, 0, 1);
    std::printf("%s: %zu rows, %zu summaries, %s\n", result.c_str(), stats.functions.size(),
                summaries, luaL_tolstring(L, -1, nullptr));
    lua_settop(L, 0);
    luarequire_clearcache(L);
    lua_close(L);
}
