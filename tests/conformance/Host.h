// The host that a conformance script runs in. It uses Kalua's public headers only.
//
// Each run has a process of its own, so a failure anywhere, even in a callback, simply exits.
#pragma once

#include "kalua/CodeGen.h"
#include "lualib.h"

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace conformance {

/// What a script needs beyond a sandboxed state with the libraries.
struct Plan {
    std::string_view script;
    /// Adds globals and callbacks, before the state is sandboxed.
    void (*prepare)(lua_State* L) = nullptr;
    /// Is called each time the script yields or breaks, and resumes it.
    int (*resume)(lua_State* L) = nullptr;
    /// Exercises the functions that the script has defined.
    void (*finish)(lua_State* L) = nullptr;
    int debugLevel = 1;
    int coverageLevel = 0;
    /// It looks at variables that the compiler would fold away.
    int highestLevel = 2;
    /// Larger allocations are refused.
    size_t largestBlock = SIZE_MAX;
    /// It inspects frames or stops at instructions, which only the interpreter allows.
    bool interpretOnly = false;
    /// It needs no host, so the `kalua` command must run it too.
    bool standsAlone = false;
};

std::span<const Plan> plans();

/// What the callbacks of one run share.
struct Run {
    const Plan& plan;
    kalua::JitOptions jit;
    int optimizationLevel = 1;

    bool refuseMemory = false;
    int events = 0;
    int steps = 0;
    lua_State* interrupted = nullptr;

    static Run& of(lua_State* L) { return *static_cast<Run*>(lua_callbacks(L)->userdata); }

    /// Returns only if the script passes.
    /// Runs the bytecode, or the source if there is none.
    void execute(std::string_view source, const std::string& bytecode);
};

[[noreturn]] void fail(std::string_view message);

#define EXPECT(condition) ((condition) ? void() : ::conformance::fail("host expected " #condition))

void define(lua_State* L, const char* name, lua_CFunction function,
            lua_Continuation continuation = nullptr);
std::string_view textAt(lua_State* L, int index);

// HostTypes.cpp
void defineVectorMethods(lua_State* L);
void defineInt64(lua_State* L);

// Continuations.cpp
void defineYieldingFunctions(lua_State* L);
void defineYieldingIterator(lua_State* L);

// Debuggers.cpp
void attachDebugger(lua_State* L);
void attachSteppingDebugger(lua_State* L);
int inspectBreakpoint(lua_State* L);
void checkBreakpointCount(lua_State* L);
void breakAtSafepoints(lua_State* L);
int inspectSafepoint(lua_State* L);
void breakAtProtectedErrors(lua_State* L);
void checkProtectedErrorCount(lua_State* L);
int inspectNamelessUpvalue(lua_State* L);
void defineCoverage(lua_State* L);

// Callers.cpp
void callThroughApi(lua_State* L);
void catchExceptions(lua_State* L);
void interruptLoops(lua_State* L);

} // namespace conformance
