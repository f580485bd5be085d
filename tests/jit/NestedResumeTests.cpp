// Coroutines that resume each other. Native code does so by switching threads, which must not show.
#include "Native.h"

namespace {

/// `nest(body)` gives a function that runs `body` under `depth` coroutines, and relays its yields.
/// They have all yielded once, since a first resume is no switch.
struct Nested : AnyTier {
    const int depth = GENERATE(1, 2, 40);

    [[nodiscard]] std::string with(std::string_view source) const {
        return "local depth = " + std::to_string(depth) + R"(
            local threads = {}
            local function chain(body, level)
                local inner = if level < depth then chain(body, level + 1) else nil
                return coroutine.wrap(function(...)
                    threads[level] = coroutine.running()
                    if not inner then return body(...) end
                    local values = table.pack(...)
                    while true do
                        values = table.pack(inner(table.unpack(values, 1, values.n)))
                        if coroutine.status(threads[level + 1]) == "dead" then
                            return table.unpack(values, 1, values.n)
                        end
                        values = table.pack(coroutine.yield(table.unpack(values, 1, values.n)))
                    end
                end)
            end
            local function nest(body)
                local run = chain(function() return body(coroutine.yield()) end, 1)
                run()
                return run
            end
        )" + std::string(source);
    }
};

#define NESTED_TEST(name) TEST_CASE_METHOD(Nested, name)

struct Abort {};

} // namespace

NESTED_TEST("values pass up and down a nest of coroutines, while the collector runs") {
    define("collect", [](lua_State* thread) { return lua_gc(thread, LUA_GCCOLLECT, 0), 0; });
    CHECK(runNative(with(R"(
        local run = nest(function(box)
            for i = 1, 300 do
                if i % 50 == 0 then collect() end
                box = coroutine.yield({box[1] + 1}, table.unpack({}, 1, i % 40))
            end
            return box[1], "done"
        end)
        local box = {0}
        for i = 1, 300 do
            local values = table.pack(run({box[1]}))
            assert(values.n == 1 + i % 40)
            box = values[1]
        end
        return run(box))")) == "300 done");
}

NESTED_TEST("coroutines that wait for others are normal, and keep their frames") {
    CHECK(runNative(with(R"(
        return nest(function()
            for level = 1, depth - 1 do
                local thread = threads[level]
                assert(coroutine.status(thread) == "normal")
                assert(select(2, coroutine.resume(thread)) == "cannot resume normal coroutine")
                assert(not pcall(coroutine.close, thread))
                assert(debug.info(thread, 0, "s") == "[C]" and debug.info(thread, 1, "l") == 10)
                assert(debug.traceback(thread) == debug.traceback(threads[1]))
            end
            return coroutine.status(threads[depth]), coroutine.isyieldable()
        end)())")) == "running true");
}

NESTED_TEST("an error passes through a nest of coroutines, or stops where it is caught") {
    CHECK(runNative(with(R"(
        local _, message = pcall(nest(function() error("lost", 0) end))
        local rest, positions = message:gsub("test:10: ", "")
        return rest, positions == depth - 1, coroutine.status(threads[1]), nest(function()
            local _, first = pcall(coroutine.wrap(error), {"a"})
            local _, second = coroutine.resume(coroutine.create(error), "b", 0)
            local third = ("c"):gsub(".", coroutine.wrap(function(text)
                return coroutine.wrap(string.upper)(text)
            end))
            return first[1], second, third
        end)())")) == "lost true dead a b C");
}

NESTED_TEST("the limit on nested resumes is the same at any depth") {
    CHECK(runNative(with(R"(
        local levels, waiting = depth, {}
        local function dive()
            levels += 1
            return select(2, coroutine.resume(waiting[levels]))
        end
        for index = 1, 300 do
            waiting[index] = coroutine.create(function() coroutine.yield() return dive() end)
            coroutine.resume(waiting[index])
        end
        return nest(dive)(), levels)")) == "C stack overflow " + std::to_string(LUAI_MAXCCALLS));
}

NESTED_TEST("the callbacks of resumes nest, and an error in one is the resumer's") {
    lua_callbacks(L)->preresume = [](lua_State* thread) { journal(thread) += '('; };
    lua_callbacks(L)->postresume = [](lua_State* thread) { journal(thread) += ')'; };
    CHECK(runNative(with("local run = nest(coroutine.yield) return run(1), run(2)")) == "1 2");
    const std::string once = std::string(depth, '(') + std::string(depth, ')');
    CHECK(notes == once + once + once);

    const auto failOnce = [](lua_State* thread) {
        if (std::exchange(journal(thread), "") == "fail")
            luaL_error(thread, "refused");
    };
    define("arm", [](lua_State* thread) { return journal(thread) = "fail", 0; });
    for (const bool isBefore : {true, false}) {
        lua_callbacks(L)->preresume = isBefore ? +failOnce : nullptr;
        lua_callbacks(L)->postresume = isBefore ? nullptr : +failOnce;
        CHECK(runNative(with(R"(
            return nest(function()
                local other = coroutine.create(function() while true do coroutine.yield() end end)
                coroutine.resume(other)
                arm()
                local _, message = pcall(function() coroutine.resume(other) end)
                return message:sub(-7), coroutine.wrap(tostring)(2)
            end)())")) == "refused 2");
    }
}

NESTED_TEST("a break stops every coroutine of a nest, and the host continues them in turn") {
    define("stop", lua_break);
    define(
        "show", [](lua_State* thread) { return lua_setglobal(thread, "threads"), 0; });
    lua_callbacks(L)->debuginterrupt = [](lua_State* thread, lua_Debug*) {
        journal(thread) += '!';
    };
    lua_State* outermost = lua_newthread(L);
    admit(outermost, with("show(threads) return nest(function() stop() return 7 end)() + 1"));
    REQUIRE(lua_resume(outermost, nullptr, 0) == LUA_BREAK);
    CHECK(notes == std::string(depth, '!'));
    lua_getglobal(L, "threads");
    for (int level = depth; level > 0; --level) {
        lua_rawgeti(L, -1, level);
        REQUIRE(lua_status(lua_tothread(L, -1)) == LUA_BREAK);
        REQUIRE(lua_resume(lua_tothread(L, -1), nullptr, 0) == LUA_OK);
        lua_pop(L, 1);
    }
    REQUIRE(lua_resume(outermost, nullptr, 0) == LUA_OK);
    CHECK(drain(outermost) == "8");
}

NESTED_TEST("an exception of the host's own ends every coroutine of a nest") {
    define("abort", [](lua_State*) -> int { throw Abort(); });
    CHECK_THROWS_AS(runNative(with("shown = threads nest(function() pcall(abort) end)()")), Abort);
    lua_settop(L, 0);
    collect();
    CHECK(runNative(with(R"(
        for _, thread in shown do assert(coroutine.status(thread) == "dead") end
        return #shown == depth, nest(tostring)(1))")) == "true 1");
}

NESTED_TEST("an interrupt yields the innermost coroutine of a nest") {
    define("arm", [](lua_State* thread) {
        lua_callbacks(thread)->interrupt = [](lua_State* running, int gc) {
            if (gc >= 0)
                return;
            lua_callbacks(running)->interrupt = nullptr;
            lua_yield(running, 0);
        };
        return 0;
    });
    CHECK(runNative(with(R"(
        local run = nest(function()
            local sum = 0
            arm()
            for i = 1, 100 do sum += i end
            return sum
        end)
        return select("#", run()), run())")) == "0 5050");
}

JIT_TEST("native code resumes a coroutine that has yielded without using the machine stack") {
    define("position", [](lua_State* thread) {
        const auto address = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
        lua_pushnumber(thread, static_cast<double>(address));
        return 1;
    });
    CHECK(runNative(R"(
        local run = position
        for _ = 1, 20 do
            local inner = run
            run = coroutine.wrap(function() while true do coroutine.yield(inner()) end end)
        end
        return run() == position(), run() == position())") == "false true");
}
