// Covered code runs natively, and counts as the interpreter does.
#include "Native.h"
#include "objects/Function.h"

#include <climits>

namespace {

struct Covered : AnyTier {
    Covered() {
        options.coverageLevel = 2;
        jit.stressExits = GENERATE(false, true);
    }

    /// Runs the function on top of the stack, and leaves it there.
    std::string countsOfRun() const { // NOLINT(modernize-use-nodiscard)
        lua_pushvalue(L, -1);
        REQUIRE(lua_pcall(L, 0, 0, 0) == LUA_OK);
        const kalua::LoweringStats stats = report().stats;
        CHECK(stats.skippedFunctions == 0);
        CHECK((stats.totalFunctions > 0) == (jit.mode != kalua::JitMode::Off));
        return coverageOf(L);
    }

    [[nodiscard]] std::string countsOf(std::string_view source) const {
        admit(L, source);
        return countsOfRun();
    }
};

} // namespace

TEST_CASE_METHOD(Covered, "coverage counts a loop that is peeled, has a version, and leaves it") {
    CHECK(countsOf(R"(local x, y = table.create(1001, 1), table.create(1001, 2)
        for round = 1, 20 do
            x[500] = if round == 15 then "1" else 1
            for i = 1, #x do
                y[i] = 2 * x[i] + y[i]
            end
        end)") == "1=1 2=1 3=20 4=20 5=20020 ");
}

TEST_CASE_METHOD(Covered, "coverage counts inlined calls, recursion and metamethods") {
    CHECK(countsOf(R"(local function fib(n)
            if n < 2 then
                return n
            end
            return fib(n - 1) + fib(n - 2)
        end
        local box = setmetatable({}, { __index = function(_, key)
            return if key > 2900 then "1" else key
        end })
        local sum = fib(20)
        for i = 1, 3000 do
            sum += box[i]
        end)") == "1=1 7=1 10=1 11=1 12=3000 2=21891 3=10946 5=10945 8=3000 ");
}

TEST_CASE_METHOD(Covered, "coverage counts up to an error or a yield") {
    CHECK(countsOf(R"(local function check(i)
            assert(i % 100 ~= 0)
            return i
        end
        local step = coroutine.wrap(function()
            while true do
                coroutine.yield()
                check(1)
            end
        end)
        for i = 1, 3000 do pcall(check, i) step() end)") ==
          "1=1 5=1 11=3000 2=5999 3=5969 6=1 7=3000 8=2999 ");
}

TEST_CASE_METHOD(Covered, "coverage goes on in a frame whose inlined function has died") {
    define("fresh", [](lua_State* L) {
        REQUIRE(loadSource(L, "=fresh", "return function(x) return x + 1 end", 2));
        lua_call(L, 0, 1);
        return 1;
    });
    define("collect", [](lua_State* L) {
        lua_gc(L, LUA_GCCOLLECT, 0);
        return 0;
    });
    CHECK(countsOf(R"(local step, sum = nil, 0
        for round = 1, 8 do
            step = fresh()
            for i = 1, 3000 do
                sum = step(sum)
            end
            step = nil collect()
        end
        assert(sum == 24000))") == "1=1 2=1 3=8 4=8 5=24000 7=8 9=1 ");
}

TEST_CASE_METHOD(Covered, "a count goes on past what lua_getcoverage can give") {
    admit(L, "for i = 1, 3000 do\nlocal _ = i\nend");
    static_cast<const kalua::vm::Closure*>(lua_topointer(L, -1))->proto->hits[1] =
        UINT32_MAX - 1000;
    CHECK(countsOfRun() == "1=1 2=" + std::to_string(INT_MAX) + " ");
    uint64_t last = 0;
    lua_getcounters(
        L, -1, &last, [](void*, const char*, int) {},
        [](void* out, int, int, uint64_t hits) { *static_cast<uint64_t*>(out) = hits; });
    CHECK(last == uint64_t{UINT32_MAX} + 2000);
}
