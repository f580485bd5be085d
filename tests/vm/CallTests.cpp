// The C API's loading, calls, errors, coroutines and debugging.
#include "Fixture.h"

#include <stdexcept>
#include <thread>

STATE_TEST("loading reports what is wrong") {
    const std::string broken = compile("x =", options);
    CHECK(luau_load(L, "@dir/file.luau", broken.data(), broken.size(), 0) == 1);
    CHECK_THAT(drain(L), Catch::StartsWith("dir/file.luau:1: Expected identifier"));
    CHECK(luau_load(L, "=junk", "\x63zz", 3, 0) == 1);
    CHECK_THAT(drain(L), Catch::StartsWith("junk: "));
}

STATE_TEST("functions have environments") {
    const std::string bytecode = compile("n = (n or 0) + 1 return n", options);
    lua_newtable(L);
    REQUIRE(luau_load(L, "=test", bytecode.data(), bytecode.size(), 1) == 0);
    lua_getfenv(L, 2);
    CHECK(lua_rawequal(L, 1, 3));
    lua_clonefunction(L, 2);
    CHECK(run("local own, f, _, clone = ... return f(), f(), clone(), own.n, n") == "1 2 1 2 1");

    load(L, "return n");
    lua_newtable(L);
    CHECK(lua_setfenv(L, 1) == 1);
    CHECK(run("return (...)()") == "nil");
    pushIntegers(L, {1});
    lua_newtable(L);
    CHECK(lua_setfenv(L, 1) == 0);
}

STATE_TEST("a chunk says whether it exports") {
    load(L, "export local x = 1");
    load(L, "return 1");
    CHECK((lua_usesexport(L, 1) == 1 && lua_usesexport(L, 2) == 0));
}

STATE_TEST("calls adjust their results") {
    for (const int wanted : {0, 1, 4, LUA_MULTRET}) {
        load(L, "return ...");
        pushIntegers(L, {1, 2});
        lua_call(L, 2, wanted);
        notes += drain(L) + ";";
    }
    CHECK(notes == ";1;1 2 nil nil;1 2;");
}

STATE_TEST("a C function keeps upvalues") {
    const lua_CFunction count = [](lua_State* L) {
        lua_pushinteger(L, lua_tointeger(L, lua_upvalueindex(1)) + 1);
        lua_replace(L, lua_upvalueindex(1));
        lua_pushvalue(L, lua_upvalueindex(1));
        lua_pushboolean(L, lua_isnone(L, lua_upvalueindex(2)));
        return 2;
    };
    lua_pushinteger(L, 10);
    lua_pushcclosure(L, count, "count", 1);
    CHECK(run("local f = ... return f(), f()") == "11 12 true");
}

STATE_TEST("protected calls give a status and one value") {
    load(L, "return ... .. debug.info(2, 'n')");
    load(L, "local function inner() error('a', 0) end inner()");
    CHECK(lua_pcall(L, 0, 3, -2) == LUA_ERRRUN);
    lua_remove(L, 1);
    CHECK(drain(L) == "aerror");

    lua_getglobal(L, "error");
    lua_pushnil(L);
    CHECK(lua_pcall(L, 0, 0, 1) == LUA_ERRERR);
    lua_remove(L, 1);
    CHECK(drain(L) == "error in error handling");

    const lua_CFunction fail = [](lua_State* L) -> int {
        luaL_error(L, "%s!", static_cast<const char*>(lua_touserdata(L, 1)));
    };
    char word[] = "no";
    CHECK(lua_cpcall(L, fail, word) == LUA_ERRRUN);
    CHECK(drain(L) == "no!");
    lua_settop(L, LUAI_MAXCSTACK - 1);
    CHECK(lua_cpcall(L, fail, word) == LUA_ERRRUN);
    CHECK(text(lua_tostring(L, LUAI_MAXCSTACK)) == "stack limit");
}

STATE_TEST("errors and exceptions cross the host's frames") {
    define(
        "guarded",
        [](lua_State* L) {
            struct Guard {
                std::string& log;
                ~Guard() { log += "unwound"; }
            } const guard{journal(L)};
            lua_call(L, 0, 0);
            return 0;
        });
    define(
        "throw", [](lua_State*) -> int { throw std::runtime_error("from C++"); });
    define("raise", [](lua_State* L) -> int { lua_error(L); });
    CHECK(run("return pcall(guarded, throw)") == "false from C++");
    CHECK(notes == "unwound");
    CHECK(run("local t = {} return select(2, pcall(raise, t)) == t") == "true");
    CHECK_THROWS_WITH(lua_call(spawn("error('loose')"), 0, 0), "test:1: loose");
    CHECK_THAT(run("local function f() guarded(f) end f()"), Catch::Contains("C stack overflow"));
}

STATE_TEST("a coroutine passes values both ways") {
    lua_callbacks(L)->preresume = [](lua_State* L) { journal(L) += '('; };
    lua_callbacks(L)->postresume = [](lua_State* L) { journal(L) += ')'; };
    lua_State* thread = spawn("local a = coroutine.yield(... + 1) return a, coroutine.yield()");
    CHECK(lua_costatus(L, thread) == LUA_COSUS);
    pushIntegers(thread, {1});
    CHECK(lua_resume(thread, L, 1) == LUA_YIELD);
    CHECK(lua_status(thread) == LUA_YIELD);
    CHECK(drain(thread) == "2");
    pushIntegers(thread, {3, 4});
    CHECK(lua_resume(thread, L, 2) == LUA_YIELD);
    pushIntegers(thread, {5, 6});
    CHECK(lua_resume(thread, L, 2) == LUA_OK);
    CHECK(drain(thread) == "3 5 6");
    CHECK((lua_costatus(L, thread) == LUA_COFIN && lua_costatus(L, L) == LUA_CORUN));
    CHECK(notes == "()()()");
}

STATE_TEST("a coroutine that failed keeps its frames until it is reset") {
    lua_State* thread = spawn("local function wait()\ncoroutine.yield() end\nwait()");
    REQUIRE(lua_resume(thread, nullptr, 0) == LUA_YIELD);
    lua_pushliteral(thread, "cancelled");
    CHECK(lua_resumeerror(thread, nullptr) == LUA_ERRRUN);
    CHECK(text(lua_tostring(thread, -1)) == "cancelled");
    CHECK((lua_costatus(L, thread) == LUA_COERR && !lua_isthreadreset(thread)));
    CHECK(text(lua_debugtrace(thread)) == "[C] function yield\ntest:2 function wait\ntest:3\n");
    luaL_traceback(L, thread, "why", 2);
    CHECK(drain(L) == "why\ntest:3\n");
    lua_resetthread(thread);
    CHECK(lua_isthreadreset(thread));
    load(thread, "return 1");
    CHECK(lua_resume(thread, nullptr, 0) == LUA_OK);
}

STATE_TEST("C functions yield through continuations") {
    const lua_Continuation report = [](lua_State* L, int status) {
        lua_pushinteger(L, status);
        return lua_gettop(L);
    };
    define(
        "pause", [](lua_State* L) { return lua_yield(L, 1); }, report);
    define(
        "through", [](lua_State* L) { return lua_callyieldable(L, 0, 1); }, report);
    define(
        "try", [](lua_State* L) { return lua_pcallyieldable(L, 0, 1, 0); }, report);
    define("blocking", [](lua_State* L) {
        lua_call(L, 0, 0);
        return 0;
    });
    CHECK(run("local f = coroutine.wrap(pause) return f('kept', 'out'), f('in')") ==
          "out kept in 0");
    CHECK(run("local f = coroutine.wrap(through) f('kept', coroutine.yield) return f(7, 8)") ==
          "kept 7 0");
    CHECK(run("local f = coroutine.wrap(try) f(function() error(coroutine.yield(), 0) end) "
              "return f('bad')") == "bad 2");
    CHECK(run("return coroutine.resume(coroutine.create(blocking), coroutine.yield)") ==
          "false attempt to yield across metamethod/C-call boundary");
}

STATE_TEST("only a thread that was resumed can yield") {
    define("can", [](lua_State* L) {
        lua_pushboolean(L, lua_isyieldable(L));
        return 1;
    });
    CHECK(run("return can(), coroutine.wrap(can)()") == "false true");
    CHECK(
        run("return coroutine.wrap(function() return setmetatable({}, {__index = can}).x end)()") ==
        "false");
}

TEST_CASE("states on different system threads share nothing") {
    lua_CompileOptions options{};
    options.debugLevel = 1;
    const std::string bytecode =
        compile("for i = 1, 50000 do last = {`{i}`} end return last[1]:match('%d+')", options);
    const auto work = [&](std::string* result) {
        lua_State* L = luaL_newstate();
        luaL_openlibs(L);
        lua_settop(L, 0);
        luau_load(L, "=test", bytecode.data(), bytecode.size(), 0);
        lua_pcall(L, 0, 1, 0);
        *result = drain(L);
        lua_close(L);
    };
    std::string ours;
    std::string theirs;
    std::thread other(work, &theirs);
    work(&ours);
    other.join();
    CHECK(ours + ' ' + theirs == "50000 50000");
}

STATE_TEST("a safe environment still shows the host's changes") {
    luaL_sandbox(L);
    luaL_sandboxthread(L);
    run("function get() return math.abs(-1) end");
    CHECK(run("return get(), get()") == "1 1");
    lua_getglobal(L, "math");
    lua_setreadonly(L, 1, 0);
    run("local library = ... library.abs = tostring");
    CHECK(run("return get()") == "-1");
}

STATE_TEST("the host hears of threads, and can attach data to them") {
    lua_callbacks(L)->userthread = [](lua_State* parent, lua_State* thread) {
        journal(thread) += parent != nullptr ? '+' : '-';
    };
    lua_State* thread = lua_newthread(L);
    lua_setthreaddata(thread, &memory);
    CHECK((lua_getthreaddata(thread) == &memory && lua_getthreaddata(L) == nullptr));
    CHECK(lua_mainthread(thread) == L);
    CHECK(run("coroutine.wrap(print)").empty());
    collect();
    CHECK(notes == "++--");
}

STATE_TEST("an interrupt can pause or stop a loop") {
    lua_State* thread = spawn("local n = 0 for i = 1, 100 do n += i end return n");
    lua_callbacks(L)->interrupt = [](lua_State* L, int gc) {
        if (gc < 0)
            lua_yield(L, 0);
    };
    int pauses = 0;
    while (lua_resume(thread, nullptr, 0) == LUA_YIELD) {
        ++pauses;
        collect();
    }
    CHECK(pauses >= 99);
    CHECK(drain(thread) == "5050");

    lua_callbacks(L)->interrupt = nullptr;
    const std::jthread timer([this] {
        lua_callbacks(L)->interrupt = [](lua_State* L, int gc) {
            if (gc < 0)
                luaL_error(L, "stopped");
        };
    });
    load(L, "while true do end");
    CHECK(lua_pcall(L, 0, 0, 0) == LUA_ERRRUN);
    CHECK(text(lua_tostring(L, -1)) == "stopped");
}

STATE_TEST("lua_getinfo describes frames and functions") {
    define("describe", [](lua_State* L) {
        lua_Debug info{};
        const int level = luaL_checkinteger(L, 1);
        if (lua_getinfo(L, level, "nslua", &info) == 0)
            return 0;
        lua_pushfstring(L, "%s %s %s %s %d:%d u%d p%d v%d", text(info.name).c_str(), info.what,
                        info.source, info.short_src, info.linedefined, info.currentline,
                        info.nupvals, info.nparams, info.isvararg);
        lua_pushinteger(L, lua_stackdepth(L));
        return 2;
    });
    CHECK(run("return describe(0)") == "describe C =[C] [C] -1:-1 u0 p0 v1 2");
    CHECK(run("local up = {}\nlocal function f(a, b)\nreturn up and describe(1) end return f()") ==
          "f Lua =test test 2:3 u1 p2 v0");
    CHECK(run("return describe(-1,\nfunction(...) end)") == "null Lua =test test 2:2 u0 p0 v1 2");
    CHECK(run("return describe(2), describe(-1), describe(-9)") == "nil nil");

    lua_Debug first{};
    lua_Debug second{};
    load(L, "return");
    load(L, "return function() end");
    lua_getinfo(L, -2, "pf", &first);
    lua_getinfo(L, -2, "p", &second);
    CHECK(lua_rawequal(L, 1, 3));
    CHECK((first.protoid != second.protoid && first.bytecodeid == 0 && second.bytecodeid == 1));
}

STATE_TEST("a long trace leaves out its middle") {
    lua_State* thread =
        spawn("local function f(n) if n > 0 then f(n - 1) else coroutine.yield() end end f(27)");
    lua_resume(thread, nullptr, 0);
    CHECK_THAT(lua_debugtrace(thread), Catch::Contains("f\n... (+10 frames)\ntest:1 function f"));
    luaL_where(thread, 1);
    luaL_where(thread, 0);
    CHECK(drain(thread) == "test:1:  ");
}

STATE_TEST("a debugger reads and writes variables") {
    options.debugLevel = 2;
    lua_State* thread = spawn(R"(local shared = 0 shared += 1
        local function f(plain, ...)
            local captured = plain * 10
            local function bump() captured += shared end
            coroutine.yield()
            bump()
            return plain, captured
        end
        return f(2, "extra"))");
    REQUIRE(lua_resume(thread, nullptr, 0) == LUA_YIELD);
    CHECK((lua_getargument(thread, 1, 1) && lua_getargument(thread, 1, 2)));
    CHECK((!lua_getargument(thread, 1, 3) && !lua_getargument(thread, 0, 1)));
    CHECK(text(lua_getlocal(thread, 1, 2)) == "captured");
    CHECK(lua_getlocal(thread, 1, 4) == nullptr);
    CHECK(drain(thread) == "2 extra 20");
    CHECK((!lua_hascustomexecution(thread, 1) && !lua_incustomexecution(thread, 1)));

    pushIntegers(thread, {300, 4});
    CHECK(text(lua_setlocal(thread, 1, 1)) == "plain");
    CHECK(text(lua_setlocal(thread, 1, 2)) == "captured");
    lua_Debug info{};
    lua_getinfo(thread, 1, "f", &info);
    CHECK(text(lua_getupvalue(thread, 1, 1)) == "shared");
    CHECK((lua_tointeger(thread, -1) == 1 && lua_getupvalue(thread, 1, 2) == nullptr));
    pushIntegers(thread, {50});
    CHECK(text(lua_setupvalue(thread, 1, 1)) == "shared");
    lua_settop(thread, 0);
    REQUIRE(lua_resume(thread, nullptr, 0) == LUA_OK);
    CHECK(drain(thread) == "4 350");
}

STATE_TEST("an instruction with a breakpoint still takes its metamethod's result") {
    load(L, R"(local t = setmetatable({}, { __unm = function() return 5 end })
               local x = -t
               return x)");
    REQUIRE(lua_breakpoint(L, 1, 2, 1) == 2);
    lua_call(L, 0, 1);
    CHECK(drain(L) == "5");
}

STATE_TEST("a breakpoint is met in a call of a builtin, and on arithmetic that has met vectors") {
    lua_callbacks(L)->debugbreak = [](lua_State* L, lua_Debug* info) {
        journal(L) += std::to_string(info->currentline);
    };
    luaL_sandbox(L);
    load(L, R"(local v, n = vector.one, 7
               for i = 1, 3 do
                   v = v + v
                   n = bit32.band(
                       n, 6)
               end
               return v.x, n)");
    for (const int line : {3, 4, 5})
        REQUIRE(lua_breakpoint(L, 1, line, 1) == line);
    lua_call(L, 0, 2);
    CHECK(drain(L) == "8 6");
    CHECK(notes == "354354354");
}

STATE_TEST("a breakpoint stops a thread, which a hook can then use") {
    lua_callbacks(L)->debugbreak = [](lua_State* L, lua_Debug* info) {
        journal(L) += std::to_string(info->currentline) + (lua_atbreakpoint(L) != 0 ? "!" : "?");
        lua_break(L);
    };
    lua_State* thread = spawn("local function f(x)\n\nreturn x + 1\nend\nreturn f(f(1))");
    lua_xpush(thread, L, 1);
    CHECK(lua_breakpoint(L, 1, 2, 1) == 3);
    CHECK(lua_breakpoint(L, 1, 99, 1) == -1);
    REQUIRE(lua_resume(thread, nullptr, 0) == LUA_BREAK);
    CHECK(lua_costatus(L, thread) == LUA_CONOR);

    const lua_Hook hook = [](lua_State* L, lua_Debug* info) {
        lua_getglobal(L, "type");
        lua_getargument(L, 0, 1);
        lua_call(L, 1, 1);
        lua_gc(L, LUA_GCCOLLECT, 0);
        static_cast<std::string*>(info->userdata)->append(lua_tostring(L, -1));
    };
    lua_callhook(thread, hook, &notes);
    lua_breakpoint(L, 1, 3, 0);
    REQUIRE(lua_resume(thread, nullptr, 0) == LUA_OK);
    CHECK(drain(thread) == "3");
    CHECK(notes == "3!number");
}

STATE_TEST("single-stepping visits each line that runs") {
    lua_callbacks(L)->debugstep = [](lua_State* L, lua_Debug* info) {
        if (const auto digit = static_cast<char>('0' + info->currentline);
            !journal(L).ends_with(digit))
            journal(L) += digit;
        lua_gc(L, LUA_GCCOLLECT, 0);
    };
    lua_singlestep(L, 1);
    CHECK(run("local t = {...}\nif #t > 0 then\nt = nil\nend\nreturn ('ab'):byte(1, 2)") ==
          "97 98");
    CHECK(notes == "125");
}

STATE_TEST("a debugger can stop at an error before pcall catches it") {
    lua_callbacks(L)->debugprotectederror = [](lua_State* L) {
        journal(L) += lua_debugtrace(L);
        lua_break(L);
    };
    lua_State* thread = spawn("return pcall(function()\nreturn #nil end)");
    REQUIRE(lua_resume(thread, nullptr, 0) == LUA_BREAK);
    collect();
    REQUIRE(lua_resumeerror(thread, nullptr) == LUA_OK);
    CHECK(drain(thread) == "false test:2: attempt to get length of a nil value");
    CHECK(notes == "test:2\n[C] function pcall\ntest:1\n");
}

STATE_TEST("coverage counts the runs of each line") {
    options.coverageLevel = 1;
    load(L, "local function f()\nreturn 1\nend\nfor i = 1, 3 do\nf()\nend\nif ... then\nf()\nend");
    lua_pushvalue(L, 1);
    lua_call(L, 0, 0);
    lua_getcoverage(L, 1, &notes,
                    [](void* log, const char* name, int, int depth, const int* hits, size_t size) {
                        auto& out = *static_cast<std::string*>(log);
                        out += text(name) + std::to_string(depth);
                        for (size_t line = 0; line < size; ++line)
                            if (hits[line] >= 0)
                                out +=
                                    ' ' + std::to_string(line) + '=' + std::to_string(hits[line]);
                        out += ';';
                    });
    CHECK(notes == "null0 1=1 4=1 5=3 7=1 8=0;f1 2=3;");

    notes.clear();
    lua_getcounters(
        L, 1, &notes,
        [](void* log, const char* name, int) { *static_cast<std::string*>(log) += text(name); },
        [](void* log, int, int, uint64_t hits) {
            *static_cast<std::string*>(log) += std::to_string(hits);
        });
    CHECK(notes == "null11310f3");
}
