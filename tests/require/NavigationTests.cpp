#include "MemoryHost.h"

#include "lualib.h"

namespace kalua::test {

namespace {

struct Tree : MemoryHost {
    Tree() {
        for (const char* node : {"/app/x", "/app/main/child", "/lib/json"})
            files[node] = "return debug.info(1, 's')";
        files["/.luaurc"] = "{'aliases': {'Lib': './lib', 'fixed': '/lib'}}";
    }
};

luarequire_NavigateResult toStandardLibrary(lua_State*, void* self, const char* alias) {
    const std::string_view name = alias;
    if (name == "twice")
        return NAVIGATE_AMBIGUOUS;
    if (name != "std" && name != "lib")
        return NAVIGATE_NOT_FOUND;
    return MemoryHost::of(self).moveTo("/std");
}

} // namespace

TEST_CASE_METHOD(Tree, "A path becomes moves of the host's cursor") {
    files["/app/.config.luau"] = "return { luau = { aliases = { j = '@lib/json', k = '@j' } } }";
    auto [path, module, trace] = GENERATE(table<std::string, std::string, std::string>({
        {"./x", "/app/x", "reset up x"},
        {".\\.//x/../x/", "/app/x", "reset up x up x"},
        {"../lib/json", "/lib/json", "reset up up lib json"},
        {"@Self/child", "/app/main/child", "reset child"},
        {"@LIB/json", "/lib/json", "reset up config? up config? lib json"},
        {"@fixed/json", "/lib/json", "reset up config? up config? jump:/lib json"},
        {"@k", "/lib/json", "reset up config? up config? lib json"},
    }));
    CHECK(require(path) == module);
    CHECK(takeTrace() == trace);
}

TEST_CASE_METHOD(Tree, "A path that leads nowhere is explained") {
    files["/app/.luaurc"] = "{'aliases': {'a': '@b', 'b': '@c/x', 'c': '@b', 'far': '/none'}}";
    auto [path, reason] = GENERATE(table<std::string, std::string>({
        {"x", "require path must start with a valid prefix: ./, ../, or @"},
        {"./none", "could not resolve child component \"none\""},
        {"../../x", "could not get parent of component \"..\""},
        {"@None/x", "@none is not a valid alias"},
        {"@far", "could not jump to alias \"/none\""},
        {"@a", "detected alias cycle (@b -> @c -> @b)"},
    }));
    CHECK(require(path) == "error requiring module \"" + path + "\": " + reason);
}

TEST_CASE_METHOD(Tree, "A node without a module cannot be required") {
    CHECK(require("../lib") == "no module present at resolved path");
}

TEST_CASE_METHOD(Tree, "The requirer is the nearest Luau function, or the one named by proxy") {
    CHECK(run("return pcall(require, './x')") == "true /app/x");
    CHECK(run("return proxyrequire('./json', '@/lib/other')") == "/lib/json");
    CHECK(run("return require('./x')", "outside") == "require is not supported in this context");
    CHECK_THAT(run("coroutine.wrap(require)('./x')"), EndsWith("not supported in this context"));
}

TEST_CASE_METHOD(Tree, "An override comes before the configurations, and a fallback after") {
    files["/std/json"] = "return 'standard'";
    const bool overrides = GENERATE(true, false);
    (overrides ? callbacks.to_alias_override : callbacks.to_alias_fallback) = toStandardLibrary;
    open();
    CHECK(require("@STD/json") == "standard");
    CHECK(require("@lib/json") == (overrides ? "standard" : "/lib/json"));
    CHECK(require("@fixed/json") == "/lib/json");
    CHECK_THAT(require("@twice"), EndsWith("@twice is not a valid alias (ambiguous)"));
}

TEST_CASE_METHOD(Tree, "A host may read its configurations itself") {
    callbacks.get_config = nullptr;
    callbacks.get_alias = [](lua_State*, void* self, const char* alias, auto... output) {
        return alias == std::string_view("own") ? of(self).write("./lib", output...)
                                                : WRITE_FAILURE;
    };
    open();
    CHECK(require("@Own/json") == "/lib/json");
    CHECK_THAT(require("@lib"), EndsWith("could not resolve alias \"lib\""));
}

TEST_CASE_METHOD(Tree, "Texts may be of any length, with or without a final zero") {
    endsTextWithZero = GENERATE(false, true);
    const std::string name(GENERATE(1, 62, 63, 64, 3000), 'n');
    files["/" + name] = "return 7";
    files["/app/.luaurc"] = "\xEF\xBB\xBF{\r\n'aliases': {'long': '../" + name + "'}}\r\n";
    CHECK(require("@long") == "7");
    CHECK(run("return registry._MODULES['/" + name + "']") == "7");
}

TEST_CASE_METHOD(Tree, "A host that cannot give a text fails the require") {
    callbacks.get_config = [](lua_State*, void*, auto...) { return WRITE_FAILURE; };
    callbacks.get_cache_key = [](lua_State*, void*, char*, size_t capacity, size_t* size) {
        *size = capacity + 1;
        return WRITE_BUFFER_TOO_SMALL;
    };
    open();
    CHECK(require("./x") == "could not get cache key for module");
    CHECK_THAT(require("@lib"), Contains("could not get configuration file contents"));
}

TEST_CASE_METHOD(Tree, "A callback may raise an error") {
    callbacks.to_child = [](lua_State* thread, void*, const char*) -> luarequire_NavigateResult {
        luaL_error(thread, "no entry to %s", lua_tostring(thread, 1));
    };
    open();
    CHECK(require("@lib/json") == "/app/main:1: no entry to @lib/json");
}

TEST_CASE_METHOD(Tree, "Faulty callbacks are refused at once") {
    const auto failureToOpen = [this] {
        const auto reopen = [](lua_State* thread) {
            of(lua_tolightuserdata(thread, 1)).open();
            return 0;
        };
        REQUIRE(lua_cpcall(L, reopen, static_cast<MemoryHost*>(this)) == LUA_ERRRUN);
        return std::string(lua_tostring(L, -1));
    };
    callbacks.get_alias = [](lua_State*, void*, auto...) { return WRITE_FAILURE; };
    CHECK_THAT(failureToOpen(), EndsWith("cannot define both get_alias and get_config"));
    callbacks.to_child = nullptr;
    CHECK_THAT(failureToOpen(), EndsWith("missing required function pointer: to_child"));
}

TEST_CASE_METHOD(Tree, "A configuration script is apart from the program, and has a time limit") {
    callbacks.get_luau_config_timeout = [](lua_State*, void*) { return 20; };
    open();
    auto [source, reason] = GENERATE(table<std::string, std::string>({
        {"require('./x')", ".config.luau:1: attempt to call a nil value"},
        {"error({})", ".config.luau: the error is a table"},
        {"coroutine.yield()", ".config.luau: configuration cannot yield"},
        {"", ".config.luau: configuration did not return a table"},
        {"while true do pcall(function() while true do end end) end",
         ".config.luau: timed out after 0.02 seconds"},
    }));
    files["/app/.config.luau"] = source;
    CHECK(require("@a") == "error requiring module \"@a\": " + reason);
}

TEST_CASE_METHOD(Tree, "A configuration script runs again only if its text is new") {
    static int runs;
    runs = 0;
    callbacks.get_luau_config_timeout = [](lua_State*, void*) {
        ++runs;
        return -1;
    };
    open();
    files["/app/.config.luau"] = "return { luau = { aliases = { it = './x' } } }";
    CHECK(run("return require('@it'), require('@it')") == "/app/x /app/x");
    files["/app/.config.luau"] = "return { luau = { aliases = { it = '../lib/json' } } }";
    CHECK(require("@it") == "/lib/json");
    CHECK(runs == 2);
}

TEST_CASE_METHOD(Tree, "A host may name its configurations for messages") {
    files["/app/.luaurc"] = "{\n'aliases' {}}";
    CHECK_THAT(require("@a"), EndsWith(": .luaurc:2: Expected ':'"));
    lua_getglobal(L, "require");
    luarequire_setconfigname(L, -1, [](lua_State*, void* self, auto... output) {
        return of(self).write("settings of " + of(self).cursor, output...);
    });
    lua_pop(L, 1);
    CHECK_THAT(require("@a"), EndsWith(": settings of /app:2: Expected ':'"));
}

TEST_CASE_METHOD(Tree, "An endless supply of aliases ends in an error") {
    std::string aliases;
    for (int link = 0; link < 5000; ++link)
        aliases += "'a" + std::to_string(link) + "': '@a" + std::to_string(link + 1) + "',";
    files["/app/.luaurc"] = "{'aliases': {" + aliases + "'a5000': './x'}}";
    CHECK(require("@a4900") == "/app/x");
    CHECK_THAT(require("@a0"), EndsWith("stack overflow (aliases)"));
}

} // namespace kalua::test
