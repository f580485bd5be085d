// What profile mode makes of hot code, as the statistics and listings show it.
#include "Native.h"

#include <sstream>

namespace {

/// The calls in a listing of IR, but for those in cold blocks.
int hotCalls(const std::string& listing) {
    std::istringstream lines(listing);
    int calls = 0;
    bool isCold = false;
    for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with(' ') && !line.starts_with(';'))
            isCold = line.find("cold") != std::string::npos;
        calls += static_cast<int>(!isCold && line.find(" call") != std::string::npos);
    }
    return calls;
}

unsigned exitsOf(const std::vector<kalua::FunctionStats>& versions) {
    unsigned count = 0;
    for (const kalua::FunctionStats& version : versions)
        for (const kalua::Exit& exit : version.exits)
            count += exit.count;
    return count;
}

} // namespace

JIT_TEST("temporary objects cost no call and no allocation once hot") {
    const bool isOptimized = GENERATE(true, false);
    jit.mode = kalua::JitMode::Auto;
    jit.listIr = true;
    if (!isOptimized)
        jit.disabledPasses = {"inlining"};
    runNative(R"(
        local Vec = {}
        Vec.__index = Vec
        function Vec.new(x, y) return setmetatable({x = x, y = y}, Vec) end
        function Vec:add(other) return Vec.new(self.x + other.x, self.y + other.y) end

        local other = Vec.new(1, 2)
        function sum(n)
            local total = 0
            for i = 1, n do
                local v = Vec.new(i, 0.5):add(other)
                total += v.x * v.y
            end
            return total
        end
        for _ = 1, 20 do sum(1000) end)");

    lua_gc(L, LUA_GCSTOP, 0);
    lua_getglobal(L, "sum");
    lua_pushinteger(L, 100'000);
    const size_t before = lua_totalbytes(L, -1);
    lua_call(L, 1, 1);
    const size_t allocated = lua_totalbytes(L, -1) - before;
    CHECK(drain(L) == "12500375000");

    const kalua::JitReport result = report();
    const kalua::FunctionStats row = rowOf(result, "sum");
    const std::string& listing = result.code[placeOf(result, "sum")].irListing;
    CAPTURE(listing);
    CHECK(row.mode == "profile");
    CHECK(row.exits.empty());
    CHECK((row.inlinedFunctions >= 3) == isOptimized);
    CHECK((hotCalls(listing) == 0) == isOptimized);
    CHECK((allocated == 0) == isOptimized);
}

JIT_TEST("a site that keeps changing type is recompiled a few times, and then stays native") {
    jit.mode = kalua::JitMode::Auto;
    runNative(R"(
        local boxed = setmetatable({}, {__add = function() return 1 end})
        local values = {1, 0.5, "2", vector.one, 2^40, boxed}
        local function twice(value, object) return value + value, object.field end
        function churn(from, to)
            for phase = from, to do
                local object = {[`key{phase}`] = 1, field = phase}
                for i = 1, 2000 do select(2, pcall(twice, values[phase % 6 + 1], object)) end
            end
        end
        for _ = 1, 3 do churn(1, 30) end)");
    const std::vector<kalua::FunctionStats> settled = report().stats.functions;
    CHECK(exitsOf(settled) > 0);
    CHECK(versionsOf(report(), "twice").size() <= 8);
    CHECK(versionsOf(report(), "churn").size() <= 16);

    run("churn(31, 150)");
    CHECK(report().stats.functions.size() == settled.size());
    CHECK(exitsOf(report().stats.functions) == exitsOf(settled));
    CHECK(report().stats.skippedFunctions == 0);
}

JIT_TEST("vector arithmetic that first runs in native code does not stay on the slow path") {
    jit.mode = kalua::JitMode::Auto;
    jit.recordRemarks = true;
    CHECK(runNative(R"(
        local function scaled(v, k) if k then return (v * k).x end return 0 end
        local sum = 0
        for i = 1, 20000 do sum += select(2, xpcall(scaled, print, vector.one, i > 5000 and 2)) end
        return sum)") == "30000");
    CHECK(exitsOf(report().stats.functions) > 0);
    CHECK(std::ranges::count(report().remarks, kalua::Remark::Kind::Fallback,
                             &kalua::Remark::kind) == 0);
}

JIT_TEST("a function whose sites fail one after another ends in static mode") {
    jit.mode = kalua::JitMode::Auto;
    jit.stressTierUp = true;
    CHECK(runNative("function f(t) return 0 " + numbered("+ t[#] ", 60) + R"(end
        local t, total = table.create(60, 1), 0
        for site = 1, 60 do
            for i = 1, 20 do total += select(2, pcall(getfenv().f, t)) end
            t[site] = "1"
        end
        return total)") == "72000");
    const std::vector<kalua::FunctionStats> versions = versionsOf(report(), "f");
    REQUIRE(versions.size() > 1);
    CHECK(versions.size() <= 17);
    CHECK(versions.back().version == versions.size() - 1);
    CHECK(versions.back().mode == "static");
}

JIT_TEST("an exit is reported with its line, reason and count") {
    jit.mode = kalua::JitMode::Auto;
    runNative(R"(function double(x)
                     return x * 2
                 end)");
    CHECK(run(R"(for i = 1, 1000 do double(i + 0.5) end
                 return double("1"), double("2"), double("3"))") == "2 4 6");
    const kalua::FunctionStats row = rowOf(report(), "double");
    REQUIRE(row.exits.size() == 1);
    CHECK(row.exits[0].line == 2);
    CHECK(row.exits[0].count == 3);
    CHECK_THAT(row.exits[0].reason, Catch::Contains("type"));
}

JIT_TEST("100,000 coroutines yield from native frames") {
    jit.mode = GENERATE(kalua::JitMode::Eager, kalua::JitMode::Auto);
    runNative(R"(
        local function inner(x) return coroutine.yield(x) + x end
        local function body(id)
            local kept = {id}
            return inner(id * 0.5) + inner(1) + kept[1]
        end
        local threads = table.create(100000)
        for id = 1, 100000 do
            threads[id] = coroutine.create(body)
            assert(select(2, coroutine.resume(threads[id], id)) == id * 0.5)
        end
        function finish()
            local total = 0
            for _, thread in threads do coroutine.resume(thread, 2) end
            for _, thread in threads do total += select(2, coroutine.resume(thread, 3)) end
            return total
        end)");
    collect();
    // Upstream's take 135 MB.
    CHECK(memory.used < size_t{135} << 20);
    CHECK(run("return finish()") == "7500675000");
    CHECK(rowOf(report(), "body").asmCount > 0);
    // Profile mode compiles `body` before any call has got past a yield, and may leave it there.
    if (jit.mode == kalua::JitMode::Eager)
        CHECK(exitsOf(versionsOf(report(), "body")) == 0);
}

JIT_TEST("static code stays native as it defines globals and shifts by any constant") {
    CHECK(runNative("local sum = 0 " + numbered("global# = # sum += math.abs(global#) ", 40) +
                    "return sum + bit32.lshift(sum, 32) + bit32.lshift(sum, -2)") == "1025");
    CHECK(exitsOf(report().stats.functions) == 0);
}
