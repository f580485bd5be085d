// When functions are compiled, where that goes by cost.
#include "Native.h"

namespace {

struct ByCost : Native {
    ByCost() {
        jit.mode = kalua::JitMode::Auto;
        jit.optimizeAfter = 0;
        jit.compileThread = GENERATE(false, true);
        CAPTURE(jit.compileThread);
    }

    void call(const char* name, int times) const {
        for (int time = 0; time < times; ++time) {
            lua_getglobal(L, name);
            lua_pushinteger(L, time);
            lua_call(L, 1, 0);
        }
    }

    /// The step and the reason of each of a function's versions.
    [[nodiscard]] std::string historyOf(std::string_view name) const {
        std::string history;
        for (const kalua::FunctionStats& row : versionsOf(report(), name))
            history += (history.empty() ? "" : ", ") + row.step + " for " + row.reason;
        return history;
    }
};

/// Inlining makes `outer` several times as large.
const std::string kCaller = "local function inner(x) " + numbered("x = x * 0.5 + # ", 30) +
                            "return x end function outer(x) return inner(x) + inner(-x) end";

} // namespace

#define COST_TEST(name) TEST_CASE_METHOD(ByCost, name)

COST_TEST("work counts towards compiling, and calls do not") {
    runNative("function small(x) return x end function large(x) " +
              numbered("x = x * 0.5 + # ", 60) + "return x end");
    call("small", 500);
    CHECK(historyOf("small").empty());
    call("large", 50'000);
    const kalua::FunctionStats row = rowOf(report(), "large");
    CHECK(row.reason == "calls");
    CHECK(row.work > row.cost / 8);
}

COST_TEST("code that a call skips is no work") {
    runNative("function f(x) if x < 0 then " + numbered("x = x * 0.5 + # ", 2'000) + "end end");
    call("f", 500);
    CHECK(report().stats.totalFunctions == 0);
}

COST_TEST("what stays hot is compiled a second time, with its callees") {
    runNative(kCaller);
    call("outer", 400'000);
    REQUIRE(historyOf("outer") == "quick for calls, full for stayed hot");
    CHECK(versionsOf(report(), "outer")[0].inlinedFunctions == 0);
    CHECK(versionsOf(report(), "outer")[1].inlinedFunctions == 2);
}

COST_TEST("a long loop buys code for itself alone") {
    CHECK(runNative("local t = {} " + numbered("t[#] = math.sin(#) ", 200) + R"(
        local sum = 0
        for i = 1, 2000000 do sum += i % 7 end
        )" + numbered("t[#] = math.cos(#) ", 200) +
                    "return sum") == "5999997");
    const kalua::LoweringStats stats = report().stats;
    REQUIRE_FALSE(stats.functions.empty());
    for (const kalua::FunctionStats& row : stats.functions) {
        CHECK(row.loopLine == 3);
        CHECK(row.irCount < 200);
        CHECK(row.exits.empty());
    }
    CHECK(stats.functions.back().step == "full");
}

COST_TEST("a few exits do not pay for another version, and many do") {
    runNative("function double(x) return x * 2 end function odd() return double('2') end");
    call("double", 200'000);
    const std::string before = historyOf("double");
    call("odd", 20);
    CHECK(historyOf("double") == before);
    call("odd", 100'000);
    CHECK(historyOf("double") == before + ", full for exits");
}

COST_TEST("coroutines in different loops of one function each pay for their own") {
    runNative(R"(
        step = 1
        local function task(isFirst)
            local sum = 0
            while isFirst do sum += step coroutine.yield() end
            while true do sum -= step coroutine.yield() end
        end
        local first, second = coroutine.wrap(task), coroutine.wrap(task)
        function both() first(true) second(false) end)");
    call("both", 100'000);
    run("step = '1'");
    call("both", 300'000);
    std::map<int, std::string> latest;
    uint64_t exits = 0;
    for (const kalua::FunctionStats& row : versionsOf(report(), "task")) {
        latest[row.loopLine] = row.step;
        for (const kalua::Exit& exit : row.exits)
            exits += exit.count;
    }
    CHECK(latest == std::map<int, std::string>{{5, "full"}, {6, "full"}});
    CHECK(exits < 10'000);
}

COST_TEST("loops that each go stale once do not add up to static mode") {
    runNative("local function pick(i) return if i < 150000 then 1 else '1' end local sum = 0 " +
              numbered("for i = 1, 300000 do sum += pick(i) + # end ", 20));
    const kalua::LoweringStats stats = report().stats;
    CHECK(stats.functions.size() >= 40);
    CHECK(std::ranges::count(stats.functions, "static", &kalua::FunctionStats::mode) == 0);
}

COST_TEST("functions that get hot together are compiled over many frames") {
    constexpr unsigned scripts = 100;
    for (unsigned script = 0; script < scripts; ++script) {
        admit(L, "local x = ... " + numbered("x = x * 0.5 + # ", 20));
        lua_setglobal(L, ("script" + std::to_string(script)).c_str());
    }
    unsigned compiled = 0;
    jit.onInstall = [&](const void*, size_t, const std::string&) { ++compiled; };
    kalua::configure(L, jit);
    unsigned mostInAFrame = 0;
    for (int frame = 0; frame < 20'000 && compiled < scripts; ++frame) {
        const unsigned before = compiled;
        for (unsigned script = 0; script < scripts; ++script)
            call(("script" + std::to_string(script)).c_str(), 1);
        mostInAFrame = std::max(mostInAFrame, compiled - before);
    }
    CHECK(compiled == scripts);
    CHECK(mostInAFrame <= 4);
}

COST_TEST("equal runs install the same code at the same moments") {
    const auto trace = [&] {
        Native state;
        state.jit = jit;
        std::vector<std::string> events;
        state.jit.onInstall = [&](const void*, size_t size, const std::string& name) {
            events.push_back(name + " " + std::to_string(size) + " " + state.notes);
        };
        state.define("tell", [](lua_State* L) {
            journal(L) = std::to_string(lua_tointeger(L, 1));
            return 0;
        });
        state.runNative(kCaller + " for i = 1, 100000 do tell(i) outer(i) end");
        return events;
    };
    const std::vector<std::string> first = trace();
    CHECK(first.size() >= 2);
    for (int run = 0; run < 3; ++run)
        CHECK(trace() == first);
}

JIT_TEST("a wrong guess has only its own loop translated again") {
    jit.mode = kalua::JitMode::Auto;
    jit.disabledPasses = {"loop-peeling"};
    CHECK(runNative("function f() local sum = 0 " +
                    numbered("do local x = 1 for i = 1, 2 do x /= 2 end sum += x end ", 40) +
                    "return sum end for i = 1, 50 do f() end return f()") == "10");
    const kalua::JitReport result = report();
    CHECK(result.counters.at("compile.rewalks") >= 40);
    CHECK(result.counters.at("compile.simplified") == 0);
}
