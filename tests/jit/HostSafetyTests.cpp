// What the JIT promises the process that it lives in.
#include "Native.h"
#include "support/system/AddressSpace.h"
#include "support/system/ExecutionRequests.h"

#include <thread>

namespace {

using namespace kalua::test;

/// This program has its own `operator new`, which the tests watch and sabotage.
struct System {
    /// Counts down to the one `new` that fails.
    long newsBeforeFailure = -1;
    long liveNews = 0;
};
thread_local System watched;

constexpr std::string_view kWork = R"(
    local Point = {} Point.__index = Point
    function Point:norm() return self.x * self.x + #self.name end
    local total = 0
    for i = 1, 1000 do
        local point = setmetatable({x = if i < 900 then i else "2", name = "p" .. i % 3}, Point)
        total += point:norm()
    end
    return total)";
constexpr const char* kWorkResult = "242597554";

size_t executableBytes() {
    size_t bytes = 0;
    for (const Mapping& mapping : allMappings())
        bytes += mapping.isExecutable ? mapping.end - mapping.begin : 0;
    return bytes;
}

/// Gives whether the work ran to its end. Any other error than lack of memory is in `problem`.
bool attemptWork(lua_State* L, const std::string& bytecode, std::string& problem) {
    const lua_CFunction work = [](lua_State* L) {
        const auto& bytes = *static_cast<const std::string*>(lua_tolightuserdata(L, 1));
        if (luau_load(L, "=work", bytes.data(), bytes.size(), 0) != 0)
            lua_error(L);
        luau_codegen_compile(L, -1);
        lua_call(L, 0, 1);
        if (std::string_view(lua_tostring(L, -1)) != kWorkResult)
            luaL_error(L, "wrong result");
        return 0;
    };
    if (lua_cpcall(L, work, const_cast<std::string*>(&bytecode)) == LUA_OK)
        return true;
    if (!std::string_view(lua_tostring(L, -1)).ends_with("not enough memory"))
        problem = lua_tostring(L, -1);
    lua_settop(L, 0);
    return false;
}

} // namespace

void* operator new(size_t size) {
    void* block = watched.newsBeforeFailure-- == 0 ? nullptr : std::malloc(size);
    if (block == nullptr)
        throw std::bad_alloc();
    ++watched.liveNews;
    return block;
}

void operator delete(void* block) noexcept {
    watched.liveNews -= static_cast<long>(block != nullptr);
    std::free(block);
}

void operator delete(void* block, size_t /*size*/) noexcept {
    operator delete(block);
}

JIT_TEST("no memory is ever both writable and executable") {
    executionRequests.count = 0;
    CHECK(runNative(kWork) == kWorkResult);
    CHECK(executionRequests.count > 0);
    CHECK(executionRequests.alsoWritable == 0);
    for (const Mapping& mapping : allMappings())
        CHECK_FALSE((mapping.isWritable && mapping.isExecutable));
}

JIT_TEST("refused executable memory leaves the program in the interpreter, and is reported") {
    const bool isRefusedFromTheStart = GENERATE(true, false);
    runNative(isRefusedFromTheStart ? "" : "function earlier() return 7 end earlier()");
    executionRequests.areRefused = true;
    const std::string result = runNative(kWork);
    executionRequests.areRefused = false;
    CHECK(result == kWorkResult);
    CHECK_THAT(rowOf(report(), "norm").skipped, Catch::Contains("refused executable memory"));
    if (!isRefusedFromTheStart)
        CHECK(run("return earlier()") == "7");
}

TEST_CASE("the failure of any one allocation, in the JIT too, is survived and leaks nothing") {
    const kalua::JitOptions options =
        GENERATE(kalua::JitOptions{.mode = kalua::JitMode::Eager},
                 kalua::JitOptions{.optimizeAfter = 400}, kalua::JitOptions{.stressSteps = true});
    const std::string bytecode = compile(kWork, {});
    bool wasReached = true;
    long place = 0;
    for (; wasReached; ++place) {
        CAPTURE(place);
        std::string problem(100, ' ');
        problem.clear();
        const long liveBefore = watched.liveNews;
        Memory memory;
        lua_State* L = lua_newstate(Memory::allocate, &memory);
        luaL_openlibs(L);
        kalua::configure(L, options);

        watched.newsBeforeFailure = place;
        const bool hasFinished = attemptWork(L, bytecode, problem);
        wasReached = std::exchange(watched.newsBeforeFailure, -1) < 0;
        const bool isUsable = hasFinished || attemptWork(L, bytecode, problem);
        lua_close(L);
        const long leaked = watched.liveNews - liveBefore;

        REQUIRE(problem.empty());
        REQUIRE(isUsable);
        REQUIRE(leaked == 0);
        REQUIRE(memory.used == 0);
    }
    CHECK(place > 100);
}

TEST_CASE_METHOD(Native, "memory stays flat over 100,000 cycles of load, compile and drop",
                 "[long]") {
    jit.functionStatsFlags = 0;
    kalua::configure(L, jit);
    const std::string bytecode = compile("return ...", options);
    const auto bytesAfter = [&](int cycles) {
        for (int cycle = 0; cycle < cycles; ++cycle) {
            luau_load(L, "=cycle", bytecode.data(), bytecode.size(), 0);
            luau_codegen_compile(L, -1);
            lua_call(L, 0, 0);
        }
        const size_t beforeCollecting = allocatedBytes();
        collect();
        collect();
        return beforeCollecting + executableBytes();
    };
    const size_t early = bytesAfter(10'000);
    const size_t late = bytesAfter(90'000);
    CHECK(report().stats.totalFunctions == 100'000);
    CHECK(report().stats.skippedFunctions == 0);
    // What even 32 bytes left behind by each cycle would pass.
    CHECK(late < early + size_t{90'000} * 32);
}

JIT_TEST("an interrupt callback set by another thread stops native code") {
    jit.mode = GENERATE(kalua::JitMode::Eager, kalua::JitMode::Auto);
    const std::string endless =
        GENERATE("while true do end", "local x = 0 for i = 1, math.huge do x += i end",
                 "local function f(n) return n < 2 and 1 or f(n - 1) + f(n - 2) end f(99)",
                 "for _ in function() return 1 end do end",
                 "string.find(string.rep('a', 999), string.rep('a*', 20) .. 'b')");
    CAPTURE(endless);
    std::thread watchdog([this] {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        lua_callbacks(L)->interrupt = [](lua_State* L, int gc) {
            if (gc < 0)
                luaL_error(L, "stopped");
        };
    });
    const std::string result = runNative(endless);
    watchdog.join();
    CHECK_THAT(result, Catch::EndsWith("stopped"));
}

JIT_TEST("the interrupt callback stops a library call that would run long") {
    runNative(R"(
        long = string.rep("a", 1e5)
        numbers = table.create(2e5, 1.5)
        strings = table.create(1e3, long .. "b")
    )");
    const std::string call =
        GENERATE("string.gsub(long, '.', '%0')", "string.gsub(long, '.', string.upper)",
                 "string.split(long, 'a')", "table.concat(numbers)",
                 "table.find(strings, long .. 'c')", "table.foreach(numbers, math.randomseed)",
                 "table.foreachi(numbers, math.randomseed)", "table.move(numbers, 1, 2e5, 5e5)",
                 "table.sort(numbers)", "table.sort(strings)", "table.sort(strings, rawequal)");
    CAPTURE(call);
    lua_callbacks(L)->interrupt = [](lua_State* L, int gc) {
        lua_Debug frame;
        if (gc < 0 && lua_getinfo(L, 0, "s", &frame) != 0 && *frame.what == 'C')
            luaL_error(L, "stopped");
    };
    CHECK_THAT(runNative(call), Catch::EndsWith("stopped"));
}
