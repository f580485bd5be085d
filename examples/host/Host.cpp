// Exposes a C++ type to a sandboxed script, runs it under the JIT, and prints what was compiled.
#include "kalua/Bindings.h"
#include "kalua/CodeGen.h"
#include "lua.h"
#include "luacode.h"
#include "luacodegen.h"
#include "lualib.h"

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>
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
histogram.width = 50
for n = 1, 10000 do
    histogram:add(collatzSteps(n))
end
for bucket = 1, #histogram do
    print(`under {bucket * histogram.width} steps: {histogram:count(bucket)}`)
end

-- Declared bindings check their arguments, and turn exceptions into errors.
assert(histogram.total == 10000 and not pcall(function() histogram.total = 0 end))
assert(not pcall(histogram.add, histogram, {}) and not pcall(histogram.add, histogram, 300))
-- The sandbox keeps a script from changing what other scripts see.
assert(not pcall(function() Histogram.new = nil end))
)";

struct Histogram {
    std::vector<int> counts;
    double width = 1;
    int total = 0;

    [[nodiscard]] int size() const noexcept { return static_cast<int>(counts.size()); }

    [[nodiscard]] int count(int bucket) const noexcept {
        return bucket >= 1 && bucket <= size() ? counts[bucket - 1] : 0;
    }

    void add(double value) {
        const double bucket = value / width;
        if (!(bucket >= 0 && bucket < size()))
            throw std::out_of_range("no bucket holds that value");
        ++counts[static_cast<size_t>(bucket)];
        ++total;
    }
};

// A tag identifies the type without a lookup, and selects its metatable and destructor.
constexpr int kHistogramTag = 1;

// What needs the state is written with the C API.
int newHistogram(lua_State* L) {
    int buckets = luaL_checkinteger(L, 1);
    luaL_argcheck(L, buckets >= 1 && buckets <= 1000, 1, "expected 1 to 1000 buckets");
    kalua::pushUserdata<Histogram>(L).counts.resize(buckets);
    return 1;
}

void openHistogram(lua_State* L) {
    // Native code loads and stores these fields in line, and calls these methods directly.
    kalua::UserdataType<Histogram>(L, kHistogramTag, "Histogram")
        .field("width", &Histogram::width)
        .field("total", &Histogram::total, kalua::Access::ReadOnly)
        .method<&Histogram::add>("add")
        .method<&Histogram::count>("count")
        .method<&Histogram::size>("__len");

    const luaL_Reg library[] = {{"new", newHistogram}, {nullptr, nullptr}};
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
