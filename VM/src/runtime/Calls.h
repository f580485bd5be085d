// Calls, returns, protected calls and coroutines.
//
// One loop, the driver, passes control between the interpreter, native code and C functions. Each
// of those runs until it needs one of the others, and then returns a Transfer. So nothing recurses
// in C++ but a host's own call into the VM, and a metamethod.
#pragma once

#include "runtime/Frames.h"

namespace kalua::vm {

enum class Transfer : uint8_t {
    Enter,     ///< start the frame at `base`, whose header is written, with `count` arguments
    Interpret, ///< go on with the top frame at `pc`
    Return,    ///< the frame at `base` has ended with `count` values at `results`
    Suspend,   ///< `status` says why
    Raise,     ///< an error is pending, with its status in `count`
    Finish,    ///< the call that this driver was started for has returned
};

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

bool isInMetamethod(lua_State* L);

inline bool isYieldable(lua_State* L) {
    return L->hostCalls <= L->yieldableCalls && !(L->mayBeInMetamethod && isInMetamethod(L));
}

/// As `lua_resume`, or `lua_resumeerror` if `asError` is set.
int resume(lua_State* L, lua_State* from, int arguments, bool asError = false);

/// Calls the interrupt callback, if any. For library functions that may run long.
inline void pollInterrupt(lua_State* L) {
    if (auto* interrupt = L->global->callbacks.interrupt) [[unlikely]] {
        ++L->hostCalls; // it cannot yield from here
        interrupt(L, -1);
        --L->hostCalls;
    }
}

// The rest is for the interpreter and the JIT.

/// Keeps a thread among the running ones, which the collector rescans, for a scope.
class Activation {
public:
    explicit Activation(lua_State* L) : thread(L->isActive ? nullptr : L) {
        ++L->global->hostWrites;
        if (thread == nullptr)
            return;
        touch(L, L);
        L->isActive = true;
        L->outer = L->global->running;
        L->global->running = L;
    }
    ~Activation() {
        if (thread == nullptr)
            return;
        thread->isActive = false;
        thread->global->running = thread->outer;
    }
    Activation(const Activation&) = delete;
    Activation& operator=(const Activation&) = delete;

private:
    lua_State* thread;
};

/// Runs the driver from `first` until the frame that starts `floor` slots up the stack returns or
/// the thread suspends, or an error has no protected call above that frame. Gives the status.
int drive(lua_State* L, Transfer first, ptrdiff_t floor);
/// Puts a frame header under the top `arguments` values, and makes that frame the top one.
void pushFrame(lua_State* L, int arguments, Link::Caller caller, int wanted, int handler);
/// Passes the pending error through the handler `handlerSlot` slots up the stack, with the frames
/// that raised it still in place. Gives the new status.
int handleError(lua_State* L, ptrdiff_t handlerSlot, int status);
/// Calls a debug or interrupt callback under a Luau frame, whose registers it must not see.
template <typename Callback>
void callBack(lua_State* L, Callback callback) {
    openScratch(L);
    ensureStack(L, LUA_MINSTACK);
    L->hiddenSlots = L->scratchSlot;
    L->base = L->top;
    callback();
    if (L->status == LUA_OK) {
        L->base -= L->hiddenSlots;
        L->hiddenSlots = 0;
    }
}

/// Replaces a callee that is no function with its `__call`, and gives the new argument count. It
/// may move the stack. `calleeBase` is a distance from `L->base`.
int resolveCallable(lua_State* L, ptrdiff_t calleeBase, int arguments);
/// Makes room for the frame at `base`, fills missing parameters, and moves a vararg frame.
void prepareFrame(lua_State* L, const Proto* proto, int arguments);
[[noreturn]] void raiseStackOverflow(lua_State* L);
/// A safepoint of a Luau frame. Afterwards `status` tells whether the thread must suspend.
void poll(lua_State* L);
Transfer afterHostRequest(lua_State* L, int request);

inline Transfer afterHost(lua_State* L, int returned) {
    if (returned < 0) [[unlikely]]
        return afterHostRequest(L, returned);
    ++L->callsLeft;
    L->count = returned;
    L->results = L->top - returned;
    return Transfer::Return;
}

/// Carries out `Transfer::Enter` for a C function.
inline Transfer enterHost(lua_State* L, Closure* closure, int arguments) {
    L->top = L->base + arguments;
    if (--L->callsLeft < 0) [[unlikely]]
        raiseStackOverflow(L);
    ensureStack(L, LUA_MINSTACK);
    return afterHost(L, closure->host().function(L));
}

} // namespace kalua::vm
