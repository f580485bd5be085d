// Exposes a C++ type to a sandboxed script, runs it under the JIT, and prints what was compiled.
#include "kalua/CodeGen.h"
#include "lua.h"
#include "luacode.h"
#include "luacodegen.h"
#include "lualib.h"

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <new>
#include <string_view>
#include <vector>

namespace {

constexpr std::string_view kScript = R"(
local function collatzSteps(n: number): number
    local steps = 0
    while n ~= 1 do
        n = if n % 2 == 0 then n / 2 else 3 * n + 1
        steps += 1
    end
    return steps
end

local histogram = Histogram.new(6)
for n = 1, 10000 do
    histogram:add(collatzSteps(n) // 50 + 1)
end
for bucket = 1, #histogram do
    print(`under {bucket * 50} steps: {histogram:count(bucket)}`)
end

-- The sandbox keeps a script from changing what other scripts see.
assert(not pcall(function() Histogram.new = nil end))
)";

struct Histogram {
    std::vector<int> counts;
};

// A tag identifies the type without a lookup, and selects its metatable and destructor.
constexpr int kHistogramTag = 1;

Histogram& checkHistogram(lua_State* L) {
    return *static_cast<Histogram*>(luaL_checkudatatagged(L, 1, kHistogramTag));
}

int& checkBucket(lua_State* L) {
    std::vector<int>& counts = checkHistogram(L).counts;
    int bucket = luaL_checkinteger(L, 2);
    luaL_argcheck(L, bucket >= 1 && size_t(bucket) <= counts.size(), 2, "no such bucket");
    return counts[bucket - 1];
}

int newHistogram(lua_State* L) {
    int buckets = luaL_checkinteger(L, 1);
    luaL_argcheck(L, buckets >= 1 && buckets <= 1000, 1, "expected 1 to 1000 buckets");
    std::vector<int> counts(buckets);
    new (lua_newuserdatataggedwithmetatable(L, sizeof(Histogram), kHistogramTag))
        Histogram{std::move(counts)};
    return 1;
}

int add(lua_State* L) {
    ++checkBucket(L);
    return 0;
}

int count(lua_State* L) {
    lua_pushinteger(L, checkBucket(L));
    return 1;
}

int length(lua_State* L) {
    lua_pushinteger(L, int(checkHistogram(L).counts.size()));
    return 1;
}

void openHistogram(lua_State* L) {
    const luaL_Reg methods[] = {{"add", add}, {"count", count}, {nullptr, nullptr}};
    const luaL_Reg library[] = {{"new", newHistogram}, {nullptr, nullptr}};

    lua_newtable(L);
    lua_newtable(L);
    luaL_register(L, nullptr, methods);
    lua_setfield(L, -2, "__index");
    lua_pushcfunction(L, length, "__len");
    lua_setfield(L, -2, "__len");
    lua_pushstring(L, "Histogram");
    lua_setfield(L, -2, "__type");
    lua_pushstring(L, "The metatable is locked");
    lua_setfield(L, -2, "__metatable");
    lua_setuserdatametatable(L, kHistogramTag);
    lua_setuserdatadtor(L, kHistogramTag, [](lua_State*, void* histogram) {
        static_cast<Histogram*>(histogram)->~Histogram();
    });

    luaL_register(L, "Histogram", library);
    lua_pop(L, 1);
}

bool runSandboxed(lua_State* L, std::string_view source) {
    lua_State* thread = lua_newthread(L);
    luaL_sandboxthread(thread);

    size_t size = 0;
    char* bytecode = luau_compile(source.data(), source.size(), nullptr, &size);
    int status = luau_load(thread, "=collatz", bytecode, size, 0);
    std::free(bytecode);
    if (status == LUA_OK) {
        luau_codegen_compile(thread, -1);
        status = lua_pcall(thread, 0, 0, 0);
    }
    if (status != LUA_OK)
        std::fprintf(stderr, "%s\n", luaL_tolstring(thread, -1, nullptr));
    lua_pop(L, 1);
    return status == LUA_OK;
}

void printStats(const kalua::LoweringStats& stats) {
    std::printf("%u functions, %u skipped; %d spills; %u blocks became %u\n", stats.totalFunctions,
                stats.skippedFunctions, stats.spillsToSlot + stats.spillsToRestore,
                stats.blocksPreOpt, stats.blocksPostOpt);
    for (const kalua::FunctionStats& function : stats.functions)
        std::printf("  %s:%d %s: %u bytecodes became %u instructions\n", function.source.c_str(),
                    function.line, function.name.c_str(), function.bcodeCount, function.asmCount);
}

} // namespace

int main() {
    std::unique_ptr<lua_State, void (*)(lua_State*)> state(luaL_newstate(), lua_close);
    lua_State* L = state.get();

    kalua::JitOptions options;
    options.mode = kalua::JitMode::Eager;
    options.functionStatsFlags = kalua::FunctionStats_Enable;
    kalua::configure(L, options);

    luaL_openlibs(L);
    openHistogram(L);
    luaL_sandbox(L);

    if (!runSandboxed(L, kScript))
        return EXIT_FAILURE;
    printStats(kalua::report(L).stats);
    return EXIT_SUCCESS;
}
