// Calls, protected calls and coroutines, as C++ asks for them.
#pragma once

#include "execution/Errors.h"
#include "execution/Frames.h"

namespace kalua::vm {

/// What a C function returns, in place of a count, after `suspend`, `requestCall` or
/// `requestRaise`.
inline constexpr int kSuspended = -1;
inline constexpr int kCallRequested = -2;
inline constexpr int kRaiseRequested = -3;

/// The value of `hostCalls` at which one more is an overflow. The handler of that error runs beyond
/// it, with some more to spend.
inline constexpr int kMaxHostCalls = LUAI_MAXCCALLS - 1;
inline constexpr int kHandlerHostCalls = LUAI_MAXCCALLS / 8;

/// Calls the value under the top `arguments` values, and replaces them all with `wanted` results,
/// which may be LUA_MULTRET. The callee cannot yield.
void call(lua_State* L, int arguments, int wanted);
/// The same, but an error takes the place of the results, and its status is returned. `handler` is
/// the positive stack index of a function to pass the error through, or 0.
int protectedCall(lua_State* L, int arguments, int wanted, int handler);
/// Calls `function` and gives its first result, which is on no stack.
Value callWith(lua_State* L, Value function, std::initializer_list<Value> arguments);

/// For a C function to return: has the driver make the call, which may then yield, and pass the
/// outcome to the function's continuation. If `isProtected`, that includes errors.
int requestCall(lua_State* L, int arguments, int wanted, bool isProtected, int handler);
/// For a C function to return: raises `error` without the cost of a C++ exception.
int requestRaise(lua_State* L, Value error);
/// For a C function to return, or an interrupt or debug callback to call. `status` is LUA_YIELD,
/// with the top `count` values, or LUA_BREAK.
int suspend(lua_State* L, int status, int count);

inline bool isYieldable(const lua_State* L) {
    return L->hostCalls <= L->yieldableCalls;
}

/// As `lua_resume`, or `lua_resumeerror` if `asError` is set.
int resume(lua_State* L, lua_State* from, int arguments, bool asError = false);

/// Calls an interrupt callback. If that raises an error, the next call of a C function polls too:
/// a script that catches the error must not get more work done between one poll and the next.
void callInterrupt(lua_State* L, void (*interrupt)(lua_State*, int));

/// Calls the interrupt callback, if any, where it cannot yield. For work that may run long.
void pollInterrupt(lua_State* L);

} // namespace kalua::vm
