// How long code lives, and how long compiling may take.
#include "Native.h"
#include "code/FunctionData.h"

namespace {

size_t versionsKeptOf(lua_State* L, const char* global) {
    lua_getglobal(L, global);
    const auto* closure = static_cast<const kalua::vm::Closure*>(lua_topointer(L, -1));
    lua_pop(L, 1);
    return kalua::jit::dataOf(closure->proto)->versions.size();
}

} // namespace

JIT_TEST("discarded code is freed once no frame is in it") {
    jit.mode = kalua::JitMode::Auto;
    jit.disabledPasses = {"inlining"};
    runNative(R"(
        function add(a, b, pause) if pause then coroutine.yield() end return a + b end
        local thread = coroutine.wrap(function() while true do add(1, 2, true) end end)
        for _ = 1, 2000 do thread() end
        waiting = thread
        for _ = 1, 50 do add("1", "2") end)");
    REQUIRE(versionsOf(report(), "add").size() == 1);
    collect();
    CHECK(versionsKeptOf(L, "add") == 1);
    run("waiting = nil");
    collect();
    CHECK(versionsKeptOf(L, "add") == 0);
}

JIT_TEST("a wrong annotation costs static mode one more version, and profile mode none") {
    const bool isStatic = GENERATE(true, false);
    jit.mode = isStatic ? kalua::JitMode::Eager : kalua::JitMode::Auto;
    jit.disabledPasses = {"inlining"};
    // The change of shape makes the first instruction fail once in profile mode.
    runNative(R"(
        local function get(x: number, box) return box.v end
        local first, second = { v = 1 }, { w = 1, v = 2 }
        for i = 1, 8000 do get("text", if i < 4000 then first else second) end)");
    CHECK(versionsOf(report(), "get").size() == 2);
}

JIT_TEST("a function that is over the budget is compiled simply, with a remark") {
    jit.recordRemarks = true;
    std::string shifts;
    for (int number = 1; number < 190; ++number)
        shifts += "v" + std::to_string(number) + " = v" + std::to_string(number + 1) + " ";
    CHECK(runNative(numbered("local v# = # ", 190) + "for _ = 1, 190 do " + shifts +
                    "v190 = 'text' end return v1") == "text");
    const kalua::JitReport result = report();
    CHECK(result.counters.at("compile.simplified") == 1);
    CHECK(result.stats.skippedFunctions == 0);
    REQUIRE(result.remarks.size() == 1);
    CHECK_THAT(result.remarks[0].message, Catch::Contains("compiled simply"));
}

TEST_CASE("a fault in the translator is a lowering error, and the function is interpreted") {
    Fixture state;
    kalua::configure(state.L, {.mode = kalua::JitMode::Eager,
                               .functionStatsFlags = kalua::FunctionStats_Enable});
    state.load(state.L, "local a = ... return a + 1");
    // The translator finds that no register is held, which the interpreter does not look at.
    const auto* closure = static_cast<const kalua::vm::Closure*>(lua_topointer(state.L, -1));
    std::ranges::fill(closure->proto->heldWords, 0);
    luau_codegen_compile(state.L, -1);
    lua_gc(state.L, LUA_GCSTOP, 0);
    lua_pushinteger(state.L, 1);
    lua_call(state.L, 1, 1);
    CHECK(drain(state.L) == "2");
    const kalua::JitReport result = kalua::report(state.L);
    CHECK(result.stats.loweringErrors == 1);
    CHECK(result.counters.at("compile.faults") == 1);
    CHECK_THAT(result.stats.functions.at(0).skipped, Catch::StartsWith("internal error: "));
}
