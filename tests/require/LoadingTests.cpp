#include "MemoryHost.h"

namespace kalua::test {

TEST_CASE_METHOD(MemoryHost, "A module is loaded once, until the cache is cleared") {
    files["/app/a"] = files["/app/b"] = "loads = (loads or 0) + 1 return loads";
    const std::string both = "return require('./a'), proxyrequire('./b', '@/app/a')";
    CHECK(run(both) == "1 2");
    CHECK(run(both) == "1 2");
    CHECK(run("forget('/app/b') " + both) == "1 3");
    CHECK(run("forgetAll() " + both) == "4 5");
}

TEST_CASE_METHOD(MemoryHost, "Only a single value other than nil is cached") {
    auto [ending, result, loads] = GENERATE(table<std::string, std::string, std::string>({
        {"return false", "false", "1"},
        {"return nil", "nil", "2"},
        {"", "", "2"},
        {"return 1, 2", "/app/main:1: module must return a single value", "2"},
        {"error('no')", "/app/m:1: no", "2"},
    }));
    files["/app/m"] = "loads = (loads or 0) + 1 " + ending;
    CHECK(require("./m") == result);
    CHECK(require("./m") == result);
    CHECK(run("return loads") == loads);
}

TEST_CASE_METHOD(MemoryHost, "A registered module needs no navigation") {
    CHECK(run("register('@Game/World', 5) forgetAll() return require('@game/WORLD')", "outside") ==
          "5");
    CHECK(takeTrace().empty());
    CHECK(run("registry._REGISTEREDMODULES['@direct'] = 6 return require('@Direct')") == "6");
    CHECK_THAT(run("register('game', 1)"), Contains("path must begin with '@'"));
    CHECK_THAT(run("register('@game')"), Contains("expected 2 arguments"));
}

TEST_CASE_METHOD(MemoryHost, "The host may finish loading later") {
    files["/app/slow"] = "";
    callbacks.load = [](lua_State* thread, void*, const char*, const char*, const char*) {
        CHECK(lua_gettop(thread) == 4);
        CHECK(lua_tostring(thread, 2) == std::string("/app/slow"));
        return -1;
    };
    open();
    CHECK_THAT(require("./slow"), Contains("attempt to yield"));
    CHECK(run(R"(
        local resume = coroutine.wrap(function() return require("./slow") .. "!" end)
        return select("#", resume()), resume("late"), require("./slow")
    )") == "0 late! late");
}

TEST_CASE_METHOD(MemoryHost, "A load that yields must leave the stack alone") {
    files["/app/slow"] = "";
    callbacks.load = [](lua_State* thread, void*, const char*, const char*, const char*) {
        lua_pushnil(thread);
        return -1;
    };
    open();
    CHECK_THAT(require("./slow"), EndsWith("stack cannot be modified when require yields"));
}

TEST_CASE_METHOD(MemoryHost, "A placeholder stands in for a module in a cycle") {
    files["/app/a"] = "local b = require('./b') export local name = 'a' export local peer = b";
    files["/app/b"] = "local a = require('./a') "
                      "return { a = a, early = select(2, pcall(function() return a.name end)) }";
    CHECK(run("local a = require('./a') "
              "return a.peer.a == a, a == require('./a'), a.name, table.isfrozen(a), a.absent") ==
          "true true a true nil");
    CHECK_THAT(run("return require('./b').early"),
               Contains("Cannot access the exported field 'name'"));
}

TEST_CASE_METHOD(MemoryHost, "A placeholder is filled even if the cache is cleared meanwhile") {
    files["/app/a"] = "early = require('./a') forgetAll() export local name = 'a'";
    CHECK(run("return require('./a') == early, early.name") == "true a");
}

TEST_CASE_METHOD(MemoryHost, "A host may lock and fill a table itself") {
    run("held = {} result = setmetatable({ x = 1 }, { __index = { y = 2 } })");
    lua_getglobal(L, "held");
    luarequire_lockplaceholder(L, -1);
    lua_pop(L, 1);
    CHECK_THAT(run("held.x = 1"), Contains("Cannot set the exported field 'x'"));

    lua_getglobal(L, "held");
    lua_getglobal(L, "result");
    luarequire_populateplaceholder(L, -2, -1);
    lua_pop(L, 2);
    CHECK(run("return held.x, held.y, table.isfrozen(held)") == "1 2 false");
}

} // namespace kalua::test
