// Hosts that stop a script and look into it.
#include "Host.h"

#include <array>
#include <utility>

namespace conformance {
namespace {

/// Pops a value and compares what `tostring` makes of it.
bool poppedIs(lua_State* L, std::string_view expected) {
    const bool matches = luaL_tolstring(L, -1, nullptr) == expected;
    lua_pop(L, 2);
    return matches;
}

bool isNamed(const char* name, std::string_view expected) {
    return name != nullptr && name == expected;
}

/// The first local of the frame at `level`, when debugger.luau stops for the `stop`th time.
struct ExpectedLocal {
    int stop;
    int level;
    std::string_view name;
    std::string_view value;
};

constexpr auto kExpectedLocals = std::to_array<ExpectedLocal>({{1, 0, "b", "50"},
                                                               {2, 0, "a", "6"},
                                                               {3, 1, "a", "7"},
                                                               {4, 1, "a", "8"},
                                                               {5, 1, "a", "9"},
                                                               {7, 0, "a", "nil"},
                                                               {8, 2, "x", "nil"}});
constexpr int kStops = 8;

int setBreakpoint(lua_State* L) {
    const int line = luaL_checkinteger(L, 1);
    const int enabled = luaL_optboolean(L, 2, 1);
    lua_Debug info{};
    EXPECT(lua_getinfo(L, lua_stackdepth(L) - 1, "f", &info) != 0);
    lua_breakpoint(L, -1, line, enabled);
    return 0;
}

/// The lines of tmerror.luau whose errors are caught where the thread can yield.
constexpr std::array kProtectedErrorLines{37, 54, 73};

int innermostLine(lua_State* L) {
    lua_Debug info{};
    for (int level = 0; lua_getinfo(L, level, "l", &info) != 0; ++level)
        if (info.currentline > 0)
            break;
    return info.currentline;
}

void appendCoverage(void* context, const char* function, int lineDefined, int depth,
                    const int* hits, size_t size) {
    auto* L = static_cast<lua_State*>(context);
    lua_newtable(L);
    for (int line = 0; line < static_cast<int>(size); ++line) {
        if (hits[line] >= 0) {
            lua_pushinteger(L, hits[line]);
            lua_rawseti(L, -2, line);
        }
    }
    for (const auto& [field, number] : {std::pair{"linedefined", lineDefined}, {"depth", depth}}) {
        lua_pushinteger(L, number);
        lua_setfield(L, -2, field);
    }
    lua_pushstring(L, function);
    lua_setfield(L, -2, "name");
    lua_rawseti(L, -2, lua_objlen(L, -2) + 1);
}

} // namespace

void attachDebugger(lua_State* L) {
    define(L, "breakpoint", setBreakpoint);
    lua_Callbacks* callbacks = lua_callbacks(L);
    // Resuming meets the same breakpoint again, and that time passes it.
    callbacks->debugbreak = [](lua_State* thread, lua_Debug*) {
        EXPECT(lua_atbreakpoint(thread) != 0);
        EXPECT(*lua_debugtrace(thread) != '\0');
        if (++Run::of(thread).events % 2 == 1)
            lua_break(thread);
    };
    callbacks->debuginterrupt = [](lua_State* thread, lua_Debug* info) {
        auto* coroutine = static_cast<lua_State*>(info->userdata);
        EXPECT(std::exchange(Run::of(thread).interrupted, coroutine) == nullptr);
    };
}

void attachSteppingDebugger(lua_State* L) {
    attachDebugger(L);
    lua_singlestep(L, 1);
    lua_callbacks(L)->debugstep = [](lua_State* thread, lua_Debug*) { ++Run::of(thread).steps; };
}

int inspectBreakpoint(lua_State* L) {
    Run& run = Run::of(L);
    EXPECT(run.events % 2 == 1);
    const int stop = run.events / 2 + 1;
    for (const ExpectedLocal& local : kExpectedLocals) {
        if (local.stop == stop) {
            EXPECT(isNamed(lua_getlocal(L, local.level, 1), local.name));
            EXPECT(poppedIs(L, local.value));
        }
    }
    if (stop == 1) {
        EXPECT(lua_getargument(L, 0, 1) != 0 && poppedIs(L, "50"));
        EXPECT(lua_getargument(L, 0, 2) != 0 && poppedIs(L, "42"));
        lua_Debug info{};
        lua_getinfo(L, 0, "f", &info);
        EXPECT(isNamed(lua_getupvalue(L, -1, 1), "a") && poppedIs(L, "5"));
        lua_pop(L, 1);
    } else if (stop == kStops) {
        // A `continue` has jumped over the declarations that follow it.
        EXPECT(lua_getlocal(L, 2, 2) == nullptr);
    }

    if (lua_State* coroutine = std::exchange(run.interrupted, nullptr))
        lua_resume(coroutine, nullptr, 0);
    return lua_resume(L, nullptr, 0);
}

void checkBreakpointCount(lua_State* L) {
    EXPECT(Run::of(L).events == 2 * kStops);
    EXPECT(lua_callbacks(L)->debugstep == nullptr || Run::of(L).steps > 100);
}

void breakAtSafepoints(lua_State* L) {
    lua_callbacks(L)->interrupt = [](lua_State* thread, int gc) {
        if (gc < 0 && lua_isyieldable(thread) != 0 && ++Run::of(thread).events % 2 == 1)
            lua_break(thread);
    };
}

int inspectSafepoint(lua_State* L) {
    const lua_Hook describe = [](lua_State* thread, lua_Debug* info) {
        EXPECT(lua_getinfo(thread, 0, "nsl", info) != 0);
    };
    lua_Debug info{};
    describe(L, &info);
    lua_callhook(L, describe, nullptr);
    return lua_resume(L, nullptr, 0);
}

void breakAtProtectedErrors(lua_State* L) {
    lua_callbacks(L)->debugprotectederror = [](lua_State* thread) {
        const auto seen = static_cast<size_t>(Run::of(thread).events++);
        EXPECT(seen < kProtectedErrorLines.size() && lua_isyieldable(thread) != 0);
        EXPECT(innermostLine(thread) == kProtectedErrorLines[seen]);
        lua_break(thread);
    };
}

void checkProtectedErrorCount(lua_State* L) {
    EXPECT(static_cast<size_t>(Run::of(L).events) == kProtectedErrorLines.size());
}

int inspectNamelessUpvalue(lua_State* L) {
    lua_Debug info{};
    EXPECT(lua_getinfo(L, 1, "f", &info) != 0);
    EXPECT(isNamed(lua_getupvalue(L, -1, 1), "") && poppedIs(L, "5"));
    lua_pop(L, 1);
    return lua_resume(L, nullptr, 0);
}

void defineCoverage(lua_State* L) {
    define(
        L, "getcoverage",
        [](lua_State* caller) {
            luaL_argexpected(caller, lua_isLfunction(caller, 1), 1, "function");
            lua_newtable(caller);
            lua_getcoverage(caller, 1, caller, appendCoverage);
            return 1;
        });
}

} // namespace conformance
