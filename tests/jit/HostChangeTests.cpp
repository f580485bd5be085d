// What a host does behind the back of running code, in each tier.
#include "Native.h"

namespace {

using kalua::JitMode;

struct Interrupted : AnyTier {
    /// Has `act` run on the value of the global `subject` at each interrupt.
    template <void (*act)(lua_State*)>
    void atEachInterrupt() const {
        lua_callbacks(L)->interrupt = [](lua_State* thread, int gc) {
            if (gc >= 0)
                return;
            const int top = lua_gettop(thread);
            if (lua_rawgetfield(thread, LUA_GLOBALSINDEX, "subject") != LUA_TNIL)
                act(thread);
            lua_settop(thread, top);
        };
    }
};

#define TIER_TEST(name) TEST_CASE_METHOD(Interrupted, name)

struct Abort {};

void readLength(lua_State* L) {
    lua_objlen(L, -1);
}

void giveEnvironment(lua_State* L) {
    lua_newtable(L);
    lua_pushboolean(L, 1);
    lua_setfield(L, -2, "isMoved");
    lua_setfenv(L, -2);
}

void setUpvalue(lua_State* L) {
    lua_pushinteger(L, 2);
    lua_setupvalue(L, -2, 1);
}

} // namespace

TIER_TEST("reading a length in an interrupt loses no store") {
    atEachInterrupt<readLength>();
    CHECK(runNative(R"(
        local t = table.create(2e4, false)
        subject = t
        for _ = 1, 3 do
            for i = 2e4, 1, -1 do t[i] = nil end
            for i = 1, 2e4 do t[i] = i end
            for i = 1, 2e4 do assert(t[i] == i) end
        end
        return #t)") == "20000");
}

TIER_TEST("a script that catches an interrupt's errors makes no more calls of C functions") {
    static int calls = 0;
    define("work", [](lua_State* thread) {
        ++calls;
        lua_callbacks(thread)->interrupt = [](lua_State* interrupted, int gc) {
            if (gc < 0)
                luaL_error(interrupted, "stopped");
        };
        return 0;
    });
    calls = 0;
    const std::string catcher = GENERATE("pcall(f, n - 1)", "xpcall(f, function() end, n - 1)");
    runNative("local function f(n) if n > 0 then " + catcher +
              " end work() return #nothing end f(500)");
    // Only the calls that are allowed before the first poll.
    CHECK(calls >= 1);
    CHECK(calls <= 17);
}

TIER_TEST("a running loop sees the environment that an interrupt gives it") {
    atEachInterrupt<giveEnvironment>();
    CHECK(runNative(R"(
        local function wait(globals, self)
            for i = 1, 1e6 do
                if i == 1e4 then globals.subject = self end
                if isMoved then return true end
            end
        end
        return wait(_G, wait))") == "true");
}

TIER_TEST("a running loop sees the upvalue that the host sets") {
    define("change", [](lua_State* thread) {
        setUpvalue(thread);
        return 0;
    });
    atEachInterrupt<setUpvalue>();
    CHECK(runNative(R"(
        local function make(step) return function() return step end end
        local function sum(act)
            local get, total = make(1), 0
            for i = 1, 1e5 do
                if i == 5e4 then act(get) end
                total = get()
            end
            return total
        end
        return sum(change), sum(function(f) subject = f end))") == "2 2");
}

TIER_TEST("hot code sees a new metatable of strings") {
    luaL_sandbox(L);
    luaL_sandboxthread(L);
    runNative(R"(
        function size(s) local n for _ = 1, 1e3 do n = s:len() end return n end
        for _ = 1, 500 do size("abc") end)");
    lua_pushstring(L, "");
    load(L, "return { __index = { len = function() return 42 end } }");
    lua_call(L, 0, 1);
    lua_setmetatable(L, -2);
    lua_pop(L, 1);
    CHECK(run("return size('abc')") == "42");
}

TIER_TEST("an error that is caught while another unwinds leaves that one whole") {
    define("fail", [](lua_State* thread) -> int {
        struct Cleanup {
            lua_State* other;
            ~Cleanup() {
                loadSource(other, "=inner", "error('inner')");
                lua_pcall(other, 0, 0, 0);
                lua_gc(other, LUA_GCCOLLECT, 0);
            }
        };
        if (lua_toboolean(thread, 1) == 0)
            return 0;
        const Cleanup cleanup{lua_newthread(thread)};
        luaL_error(thread, "outer %d", 1);
    });
    CHECK(runNative(R"(
        local ok, message
        for i = 1, 2000 do ok, message = pcall(fail, i == 2000) end
        return ok, message)") == "false outer 1");
}

TIER_TEST("an exception of the host's own passes every pcall, and the state goes on") {
    define("abort", [](lua_State* thread) -> int {
        if (lua_toboolean(thread, -1) != 0)
            throw Abort{};
        return 0;
    });
    for (const char* call : {"abort(last)", "pcall(abort, last)", "local _ = proxy[last]",
                             "xpcall(function() assert(not last) end, abort)",
                             "coroutine.resume(coroutine.create(abort), last)"}) {
        CAPTURE(call);
        CHECK_THROWS_AS(runNative(R"(
            local proxy = setmetatable({}, { __index = abort })
            pcall(function() for i = 1, 2000 do local last = i == 2000 )" +
                                  std::string(call) + " end end)"),
                        Abort);
        CHECK(lua_gettop(L) == 0);
        collect();
        CHECK(runNative("return coroutine.wrap(function() coroutine.yield(1) end)()") == "1");
    }
}

TIER_TEST("an interrupt can suspend a run of library calls that has no loop") {
    lua_State* thread = spawn("return");
    lua_settop(thread, 0);
    admit(thread, "local n = 0 " + numbered("n += select(2, ('abc'):find('c', 1, # > 0)) ", 100) +
                      "return n");
    lua_callbacks(L)->interrupt = [](lua_State* running, int gc) {
        if (gc < 0)
            lua_yield(running, 0);
    };
    int yields = 0;
    while (lua_resume(thread, nullptr, 0) == LUA_YIELD)
        ++yields;
    lua_callbacks(L)->interrupt = nullptr;
    CHECK(yields > 3);
    CHECK(drain(thread) == "300");
}
