#include "Host.h"

#include "luacode.h"
#include "luacodegen.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>

namespace conformance {
namespace {

void* allocate(void* context, void* memory, size_t /*oldSize*/, size_t newSize) {
    const Run& run = *static_cast<Run*>(context);
    if (newSize == 0) {
        std::free(memory);
        return nullptr;
    }
    const bool isRefused = run.refuseMemory || newSize > run.plan.largestBlock;
    return isRefused ? nullptr : std::realloc(memory, newSize);
}

bool usesJit(const Run& run) {
    return run.jit.mode != kalua::JitMode::Off && !run.plan.interpretOnly;
}

std::string compile(std::string_view source, lua_CompileOptions* options) {
    size_t size = 0;
    char* bytes = luau_compile(source.data(), source.size(), options, &size);
    std::string bytecode(bytes, size);
    std::free(bytes);
    return bytecode;
}

bool load(lua_State* L, std::string_view bytecode, const char* chunkName) {
    const bool loaded = luau_load(L, chunkName, bytecode.data(), bytecode.size(), 0) == 0;
    if (loaded && usesJit(Run::of(L)))
        luau_codegen_compile(L, -1);
    return loaded;
}

int loadString(lua_State* L) {
    const char* source = luaL_checkstring(L, 1);
    lua_setsafeenv(L, LUA_ENVIRONINDEX, 0);
    const char* chunkName = luaL_optstring(L, 2, source);
    if (load(L, compile(textAt(L, 1), nullptr), chunkName))
        return 1;
    lua_pushnil(L);
    lua_pushvalue(L, -2);
    return 2;
}

int collectGarbage(lua_State* L) {
    // In the order of lua_GCOp.
    constexpr std::array<const char*, 11> names{"stop",       "restart",     "collect", "count",
                                                "countb",     "isrunning",   "step",    "setgoal",
                                                "setstepmul", "setstepsize", nullptr};
    const int operation = luaL_checkoption(L, 1, "collect", names.data());
    const int answer = lua_gc(L, operation, luaL_optinteger(L, 2, 0));
    if (operation == LUA_GCSTEP || operation == LUA_GCISRUNNING)
        lua_pushboolean(L, answer);
    else
        lua_pushinteger(L, answer);
    return 1;
}

/// Only eager mode promises native code, so only there can the answer be no.
int isNative(lua_State* L) {
    const bool isPromised = Run::of(L).jit.mode == kalua::JitMode::Eager;
    lua_pushboolean(L, !isPromised || lua_incustomexecution(L, 1) != 0);
    return 1;
}

} // namespace

void fail(std::string_view message) {
    std::cerr << message << '\n';
    std::_Exit(EXIT_FAILURE);
}

void define(lua_State* L, const char* name, lua_CFunction function, lua_Continuation continuation) {
    lua_pushcclosurek(L, function, name, 0, continuation);
    lua_setglobal(L, name);
}

std::string_view textAt(lua_State* L, int index) {
    size_t size = 0;
    const char* text = lua_tolstring(L, index, &size);
    return text != nullptr ? std::string_view(text, size) : "(no text)";
}

void Run::execute(std::string_view source, const std::string& bytecode) {
    lua_State* L = lua_newstate(allocate, this);
    lua_callbacks(L)->userdata = this;
    kalua::configure(L, jit);
    luaL_openlibs(L);
    define(L, "print", [](lua_State*) { return 0; });
    define(L, "loadstring", loadString);
    define(L, "collectgarbage", collectGarbage);
    define(L, "is_native", isNative);
    define(L, "is_native_if_supported", isNative);
    if (plan.prepare != nullptr)
        plan.prepare(L);
    luaL_sandbox(L);
    luaL_sandboxthread(L);
    lua_pushvalue(L, LUA_GLOBALSINDEX);
    lua_setglobal(L, "_G");
    lua_settop(L, 0);

    lua_CompileOptions options{};
    options.optimizationLevel = std::min(optimizationLevel, plan.highestLevel);
    options.debugLevel = plan.debugLevel;
    options.coverageLevel = plan.coverageLevel;
    const std::string chunkName = std::string("=").append(plan.script).append(".luau");
    if (!load(L, bytecode.empty() ? compile(source, &options) : bytecode, chunkName.c_str()))
        fail(textAt(L, -1));

    int status = lua_resume(L, nullptr, 0);
    while (plan.resume != nullptr && (status == LUA_YIELD || status == LUA_BREAK))
        status = plan.resume(L);
    if (status != LUA_OK)
        fail(std::string(textAt(L, -1)).append("\n").append(lua_debugtrace(L)));
    EXPECT(textAt(L, -1) == "OK");
    lua_settop(L, 0);
    if (plan.finish != nullptr)
        plan.finish(L);
    lua_close(L);
}

} // namespace conformance
