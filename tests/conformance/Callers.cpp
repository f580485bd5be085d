// Hosts that call the functions that a script has left in its globals.
#include "Host.h"

#include <array>
#include <exception>
#include <optional>

namespace conformance {
namespace {

int pushCall(lua_State* L, const char* function, std::initializer_list<double> arguments) {
    lua_getglobal(L, function);
    for (const double argument : arguments)
        lua_pushnumber(L, argument);
    return static_cast<int>(arguments.size());
}

/// Calls the function at the top, and pops its result.
double resultOfTop(lua_State* L, int arguments = 0) {
    lua_call(L, arguments, 1);
    const double result = luaL_checknumber(L, -1);
    lua_pop(L, 1);
    return result;
}

void checkResults(lua_State* L) {
    EXPECT(resultOfTop(L, pushCall(L, "add", {40, 2})) == 42);
    lua_call(L, pushCall(L, "getnresults", {200}), LUA_MULTRET);
    EXPECT(lua_pcall(L, pushCall(L, "getnresults", {200}), LUA_MULTRET, 0) == LUA_OK);
    lua_getglobal(L, "pcall");
    lua_call(L, pushCall(L, "getnresults", {200}) + 1, LUA_MULTRET);
    EXPECT(lua_gettop(L) == 601 && lua_isboolean(L, 401));
    lua_settop(L, 0);

    lua_State* thread = lua_newthread(L);
    lua_call(thread, pushCall(thread, "create_with_tm", {42}), 1);
    lua_call(thread, pushCall(thread, "create_with_tm", {42}), 1);
    lua_gc(thread, LUA_GCCOLLECT, 0);
    lua_gc(thread, LUA_GCSTEP, 8);
    EXPECT(lua_equal(thread, 1, 2) != 0 && lua_rawequal(thread, 1, 2) == 0);
    lua_pop(L, 1);
}

void checkClones(lua_State* L) {
    lua_getglobal(L, "getpi");
    lua_clonefunction(L, 1);
    lua_newtable(L);
    lua_pushinteger(L, 42);
    lua_setfield(L, -2, "pi");
    lua_setfenv(L, 2);
    EXPECT(resultOfTop(L) == 42);
    EXPECT(resultOfTop(L) == 3.1415926);

    lua_getglobal(L, "incuv");
    lua_clonefunction(L, 1);
    lua_clonefunction(L, 1);
    for (int count = 1; count <= 3; ++count)
        EXPECT(resultOfTop(L) == count);
}

void checkHandlersWithoutMemory(lua_State* L) {
    struct Case {
        const char* handler;
        const char* function;
        int status;
        std::string_view message;
    };
    constexpr auto cases = std::to_array<Case>({
        {nullptr, "largealloc", LUA_ERRMEM, "not enough memory"},
        {"oops", "largealloc", LUA_ERRMEM, "oops"},
        {"error", "largealloc", LUA_ERRERR, "error in error handling"},
        {"largealloc", "largealloc", LUA_ERRMEM, "not enough memory"},
        {"largealloc", "error", LUA_ERRERR, "error in error handling"},
    });
    for (const Case& expected : cases) {
        if (expected.handler != nullptr)
            lua_getglobal(L, expected.handler);
        const int handler = lua_gettop(L);
        lua_getglobal(L, expected.function);
        EXPECT(lua_pcall(L, 0, 1, handler) == expected.status);
        EXPECT(lua_gettop(L) == handler + 1 && textAt(L, -1) == expected.message);
        lua_settop(L, 0);
    }
}

/// Leaves the thread on the stack of `L`.
lua_State* threadFor(lua_State* L, const std::string& function) {
    lua_State* thread = lua_newthread(L);
    EXPECT(lua_getglobal(thread, function.c_str()) == LUA_TFUNCTION);
    Run::of(L).events = 0;
    return thread;
}

std::optional<std::string> exceptionFrom(lua_State* L, const char* function) {
    try {
        lua_call(threadFor(L, function), 0, 0);
    } catch (const std::exception& error) {
        return error.what();
    }
    return std::nullopt;
}

/// Counts the interrupts that may yield or raise, and tells whether this is the `n`th.
bool isInterrupt(lua_State* L, int gc, int n) {
    return gc < 0 && ++Run::of(L).events % n == 0;
}

} // namespace

void callThroughApi(lua_State* L) {
    checkResults(L);
    checkClones(L);
    checkHandlersWithoutMemory(L);
}

void catchExceptions(lua_State* L) {
    EXPECT(!exceptionFrom(L, "empty_function"));
    EXPECT(exceptionFrom(L, "pass_number_to_error").value_or("").ends_with("42"));
    EXPECT(exceptionFrom(L, "pass_string_to_error").value_or("").ends_with("string argument"));
    EXPECT(exceptionFrom(L, "pass_table_to_error").has_value());
    EXPECT(exceptionFrom(L, "infinite_recursion_error").has_value());
    EXPECT(exceptionFrom(L, "large_allocation_error").has_value());
}

void interruptLoops(lua_State* L) {
    constexpr int kPatience = 11;
    lua_callbacks(L)->interrupt = [](lua_State* thread, int gc) {
        if (!isInterrupt(thread, gc, kPatience))
            return;
        lua_Debug info{};
        EXPECT(lua_getinfo(thread, 0, "l", &info) != 0 && info.currentline > 0);
        lua_yield(thread, 0);
    };
    lua_State* finite = threadFor(L, "test");
    EXPECT(lua_resume(finite, nullptr, 0) == LUA_YIELD);
    EXPECT(lua_resume(finite, nullptr, 0) == LUA_OK);
    for (int loop = 1; loop <= 10; ++loop) {
        lua_State* thread = threadFor(L, std::string("infloop").append(std::to_string(loop)));
        EXPECT(lua_resume(thread, nullptr, 0) == LUA_YIELD && Run::of(L).events == kPatience);
    }

    lua_callbacks(L)->interrupt = [](lua_State* thread, int gc) {
        if (isInterrupt(thread, gc, 1000))
            luaL_error(thread, "timeout");
    };
    for (int hang = 1; hang <= 6; ++hang) {
        lua_State* thread = threadFor(L, std::string("hang").append(std::to_string(hang)));
        EXPECT(lua_resume(thread, nullptr, 0) == LUA_ERRRUN);
        EXPECT(textAt(thread, -1).ends_with("timeout"));
    }
    EXPECT(lua_resume(threadFor(L, "hangpcall"), nullptr, 0) == LUA_OK);
}

} // namespace conformance
