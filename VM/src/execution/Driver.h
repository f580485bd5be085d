// The steps of a call, for the interpreter and the JIT.
//
// One loop, the driver, passes control between the interpreter, native code and C functions. Each
// of those runs until it needs one that it cannot call in place, and then returns a Transfer. So
// the depth of calls in C++ is bounded, whatever that in Luau.
#pragma once

#include "execution/Calls.h"
#include "execution/Landing.h"

namespace kalua::vm {

enum class Transfer : uint8_t {
    Enter,     ///< start the frame at `base`, whose header is written, with `count` arguments
    Interpret, ///< go on with the top frame at `pc`
    Return,    ///< the frame at `base` has ended with `count` values at `results`
    Suspend,   ///< `status` says why
    Raise,     ///< an error is pending, with its status in `count`
    Finish,    ///< the call that this driver was started for has returned
};

/// Puts a thread among the running ones, which the collector rescans.
inline void startRunning(lua_State* L) {
    touch(L, L);
    L->isActive = true;
    L->outer = L->global->running;
    keepOrder(); // a profiler follows this list
    L->global->running = L;
}

inline void stopRunning(lua_State* L) {
    L->isActive = false;
    L->global->running = L->outer;
}

/// Keeps a thread running for a scope.
class RunningScope {
public:
    explicit RunningScope(lua_State* L) : thread_(L->isActive ? nullptr : L) {
        noteChange(*L->global);
        if (thread_ != nullptr)
            startRunning(L);
    }
    ~RunningScope() {
        if (thread_ != nullptr)
            stopRunning(thread_);
    }
    RunningScope(const RunningScope&) = delete;
    RunningScope& operator=(const RunningScope&) = delete;

private:
    lua_State* thread_;
};

/// Runs the driver from `first` until the frame that starts `floor` slots up the stack returns or
/// the thread suspends, or an error has no protected call above that frame. Gives the status.
/// `hostCalls` is what that count was when the frame was entered.
int drive(lua_State* L, Transfer first, ptrdiff_t floor, uint16_t hostCalls);
/// Puts the top frame in order after an error, when nothing but the frames is to be trusted.
void settleTopFrame(lua_State* L);
/// As `call` with one result, for a library function that native code has not inlined after all. It
/// stands for a call that the interpreter makes directly, so it is not among `hostCalls`.
void callDirectly(lua_State* L, int arguments);
/// Puts a frame header under the top `arguments` values, and makes that frame the top one.
void pushFrame(lua_State* L, int arguments, Link::Caller caller, int wanted, int handler);
/// Passes the pending error through the handler `handlerSlot` slots up the stack, with the frames
/// that raised it still in place. Gives the new status.
int handleError(lua_State* L, ptrdiff_t handlerSlot, int status);
/// Pushes the pending error, for the frame that has caught it.
void takeError(lua_State* L, int status);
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
/// As `collectIfDue`, under a Luau frame.
inline void collectInFrame(lua_State* L) {
    if (L->global->heap.collectionDue != 0) {
        openScratch(L);
        L->global->collector.step();
    }
}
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

/// Moves the results of the frame that has ended down to `to`, and gives their end.
inline Value* deliver(const lua_State* L, Value* to, int wanted) {
    if (wanted == 1) [[likely]] {
        *to = L->count != 0 ? *L->results : Value::nil();
        return to + 1;
    }
    const int count = wanted == LUA_MULTRET ? L->count : wanted;
    const int given = std::min(count, L->count);
    for (int index = 0; index < given; ++index)
        to[index] = L->results[index];
    for (int index = given; index < count; ++index)
        to[index] = Value::nil();
    return to + count;
}

inline void openHostFrame(lua_State* L, int arguments) {
    L->top = L->base + arguments;
    if (--L->callsLeft < 0) [[unlikely]]
        raiseStackOverflow(L);
    ensureStack(L, LUA_MINSTACK);
}

/// Carries out `Transfer::Enter` for a C function.
inline Transfer enterHost(lua_State* L, Closure* closure, int arguments) {
    openHostFrame(L, arguments);
    return afterHost(L, runHost(L, closure));
}

inline bool isPollDue(const lua_State* L) {
    // Another thread may set the callback, so it must be read every time.
    const auto interrupt = __atomic_load_n(&L->global->callbacks.interrupt, __ATOMIC_RELAXED);
    return (reinterpret_cast<uintptr_t>(interrupt) | L->global->heap.collectionDue) != 0;
}

Transfer pollAndEnterHost(lua_State* L, Closure* closure, int arguments);

/// The same when Luau makes the call. Code with no loop in it can make any number of these, so each
/// is a safepoint.
inline Transfer enterHostFromLuau(lua_State* L, Closure* closure, int arguments) {
    if (isPollDue(L)) [[unlikely]]
        return pollAndEnterHost(L, closure, arguments);
    return enterHost(L, closure, arguments);
}

} // namespace kalua::vm
