// What a host pays for: compiling, running the programs in bench/programs, and crossing the C API.
#include "kalua/CodeGen.h"
#include "lua.h"
#include "luacode.h"
#include "luacodegen.h"
#include "lualib.h"

#include <benchmark/benchmark.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <set>
#include <sstream>
#include <stdexcept>

namespace {

using kalua::JitMode;
using kalua::Target;

constexpr int kCallsPerRun = 1000;

std::string compileToBytecode(const std::string& source) {
    size_t size = 0;
    std::unique_ptr<char, void (*)(void*)> bytes(
        luau_compile(source.data(), source.size(), nullptr, &size), std::free);
    return {bytes.get(), size};
}

/// A sandboxed state with a chunk on its stack.
class Chunk {
public:
    Chunk(const std::string& source, JitMode mode) : state_(luaL_newstate(), lua_close) {
        lua_State* L = state_.get();
        kalua::configure(L, {.mode = mode});
        luaL_openlibs(L);
        luaL_sandbox(L);
        luaL_sandboxthread(L);
        std::string bytecode = compileToBytecode(source);
        if (luau_load(L, "=benchmark", bytecode.data(), bytecode.size(), 0) != LUA_OK)
            throw std::runtime_error(lua_tostring(L, -1));
        luau_codegen_compile(L, -1);
    }

    lua_State* thread() const { return state_.get(); }

private:
    std::unique_ptr<lua_State, void (*)(lua_State*)> state_;
};

void toBytecode(benchmark::State& timer, const std::string& source) {
    for ([[maybe_unused]] auto iteration : timer)
        benchmark::DoNotOptimize(compileToBytecode(source));
    timer.SetBytesProcessed(timer.iterations() * int64_t(source.size()));
}

void toNativeCode(benchmark::State& timer, const std::string& source, Target target) {
    Chunk chunk(source, JitMode::Off);
    for ([[maybe_unused]] auto iteration : timer)
        benchmark::DoNotOptimize(kalua::compileNow(chunk.thread(), -1, {.target = target}));
    timer.SetBytesProcessed(timer.iterations() * int64_t(source.size()));
}

/// A program returns the function to time, which checks its own result.
void runProgram(benchmark::State& timer, const std::string& source, JitMode mode) {
    Chunk chunk(source, mode);
    lua_State* L = chunk.thread();
    lua_call(L, 0, 1);
    for ([[maybe_unused]] auto iteration : timer) {
        lua_pushvalue(L, -1);
        if (lua_pcall(L, 0, 0, 0) != LUA_OK)
            throw std::runtime_error(lua_tostring(L, -1));
    }
}

void callLuauFromC(benchmark::State& timer, JitMode mode) {
    Chunk chunk("return function(a, b) return a + b end", mode);
    lua_State* L = chunk.thread();
    lua_call(L, 0, 1);
    for ([[maybe_unused]] auto iteration : timer) {
        lua_pushvalue(L, -1);
        lua_pushnumber(L, 1);
        lua_pushnumber(L, 2);
        lua_call(L, 2, 1);
        benchmark::DoNotOptimize(lua_tonumber(L, -1));
        lua_pop(L, 1);
    }
}

int add(lua_State* L) {
    lua_pushnumber(L, luaL_checknumber(L, 1) + luaL_checknumber(L, 2));
    return 1;
}

void callCFromLuau(benchmark::State& timer, JitMode mode) {
    Chunk chunk("local add, n = ... local sum = 0 for i = 1, n do sum = add(sum, i) end", mode);
    lua_State* L = chunk.thread();
    lua_pushcfunction(L, add, "add");
    while (timer.KeepRunningBatch(kCallsPerRun)) {
        lua_pushvalue(L, -2);
        lua_pushvalue(L, -2);
        lua_pushinteger(L, kCallsPerRun);
        lua_call(L, 2, 0);
    }
}

template <typename... Arguments>
benchmark::internal::Benchmark* define(const std::string& name, const Arguments&... arguments) {
    return benchmark::RegisterBenchmark(name.c_str(), arguments...);
}

bool defineBenchmarks() {
    const std::pair<std::string, JitMode> modes[] = {{"/off", JitMode::Off},
                                                     {"/auto", JitMode::Auto}};
    std::filesystem::directory_iterator folder(KALUA_SOURCE_DIR "/bench/programs");
    for (const auto& path : std::set<std::filesystem::path>(begin(folder), end(folder))) {
        std::string name = path.stem().string();
        std::string source = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
        for (const auto& [suffix, mode] : modes)
            define(("run/" + name).append(suffix), &runProgram, source, mode)
                ->Unit(benchmark::kMillisecond);
        for (auto* compiling :
             {define("compile/" + name + "/bytecode", &toBytecode, source),
              define("compile/" + name + "/x64", &toNativeCode, source, Target::X64),
              define("compile/" + name + "/a64", &toNativeCode, source, Target::A64)})
            compiling->Unit(benchmark::kMicrosecond);
    }
    for (const auto& [suffix, mode] : modes) {
        define("call/LuauFromC" + suffix, &callLuauFromC, mode);
        define("call/CFromLuau" + suffix, &callCFromLuau, mode);
    }
    return true;
}

[[maybe_unused]] const bool kDefined = defineBenchmarks();

} // namespace
