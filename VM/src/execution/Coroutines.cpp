// Suspending and resuming. A suspended thread is just its VM stack.
#include "execution/Driver.h"
#include "execution/Errors.h"
#include "execution/Retrying.h"

#include <utility>

namespace kalua::vm {

namespace {

/// Leaves the host a stack of only the top `count` values.
void showOnly(lua_State* L, int count) {
    const Value* frameBase = L->base - L->hiddenSlots;
    L->base = L->top - count;
    L->hiddenSlots = static_cast<uint32_t>(L->base - frameBase);
}

int refuse(lua_State* L, int arguments, std::string_view reason) {
    L->top -= arguments;
    touch(L, L);
    // A host may never pop these messages. Once no more fit, each replaces the last.
    const bool hasRoom = L->top - L->base < LUAI_MAXCSTACK &&
                         L->top - L->stack < static_cast<ptrdiff_t>(kMaxStackSlots) &&
                         unlessRefused(false, [&] {
                             ensureStack(L, 1);
                             return true;
                         });
    if (!hasRoom && L->top > L->base)
        --L->top;
    const String* message = unlessRefused<String*>(nullptr, [&] { return newString(L, reason); });
    *L->top++ = Value::of(message != nullptr ? message : L->global->names.outOfMemory);
    return message != nullptr ? LUA_ERRRUN : LUA_ERRMEM;
}

Transfer restart(lua_State* L, int arguments, bool asError) {
    const bool isFirst = std::exchange(L->status, LUA_OK) == LUA_OK;
    L->base -= std::exchange(L->hiddenSlots, 0);
    const int waitingArguments = std::exchange(L->waitingArguments, -1);
    if (asError || L->pausedError != LUA_OK) {
        errorsOf(*L->global).current = *--L->top;
        L->count = L->pausedError != LUA_OK ? L->pausedError : int{LUA_ERRRUN};
        return Transfer::Raise;
    }
    if (isFirst) {
        pushFrame(L, arguments, Link::Caller::Host, LUA_MULTRET, 0);
        return Transfer::Enter;
    }
    Closure* closure = closureAt(L->base);
    if (!closure->isHost()) {
        --L->pc; // it stopped before this instruction
        return Transfer::Interpret;
    }
    if (waitingArguments >= 0) {
        L->top = L->base + waitingArguments;
        return afterHost(L, runHost(L, closure));
    }
    return afterHost(L, closure->host().continuation != nullptr ? runContinuation(L, LUA_OK)
                                                                : arguments);
}

int run(lua_State* L, int arguments, bool asError) {
    const uint16_t hostCalls = L->hostCalls;
    Transfer next = Transfer::Raise;
    try {
        next = restart(L, arguments, asError);
    } catch (const std::exception& error) {
        L->count = captureError(L, error);
    }
    // From one yield of native code to the next, no driver is needed.
    if (next == Transfer::Return && Link::of(L->base).caller() == Link::Caller::Native)
        next = L->global->jit->resume(L);
    return next == Transfer::Suspend ? L->status : drive(L, next, 0, hostCalls);
}

/// The frames stay, for a traceback. The slack above them has room for the error.
void die(lua_State* L, int status, Value error) {
    L->status = static_cast<uint8_t>(status);
    *L->top++ = error;
    showOnly(L, 1);
}

} // namespace

int suspend(lua_State* L, int status, int count) {
    if (!isYieldable(L))
        raiseError(L, status == LUA_YIELD ? "attempt to yield across metamethod/C-call boundary"
                                          : "attempt to break across metamethod/C-call boundary");
    if (status == LUA_YIELD)
        showOnly(L, count);
    L->status = static_cast<uint8_t>(status);
    return kSuspended;
}

int resume(lua_State* L, lua_State* from, int arguments, bool asError) {
    Global& global = *L->global;
    const bool isFresh = L->status == LUA_OK && L->base == bottomBase(L) && !L->isActive;
    if (L->status != LUA_YIELD && L->status != LUA_BREAK && !isFresh)
        return refuse(L, arguments, "cannot resume non-suspended coroutine");
    if (isFresh && !asError && L->top - L->base <= arguments)
        return refuse(L, arguments, "cannot resume dead coroutine");
    const int hostCalls = from != nullptr ? from->hostCalls : 0;
    if (hostCalls >= LUAI_MAXCCALLS)
        return refuse(L, arguments, "C stack overflow");

    const RunningScope running(L);
    L->hostCalls = L->yieldableCalls = static_cast<uint16_t>(hostCalls + 1);
    if (global.callbacks.preresume != nullptr)
        callForeign(global.callbacks.preresume, L);
    int status = LUA_OK;
    try {
        status = run(L, arguments, asError);
    } catch (...) {
        L->hostCalls = L->yieldableCalls = 0;
        die(L, LUA_ERRRUN, Value::nil());
        throw;
    }
    L->hostCalls = L->yieldableCalls = 0;
    if (status != LUA_OK && status != LUA_YIELD && status != LUA_BREAK)
        die(L, status, std::exchange(errorsOf(global).current, Value::nil()));
    if (global.callbacks.postresume != nullptr)
        callForeign(global.callbacks.postresume, L);
    return status;
}

} // namespace kalua::vm
