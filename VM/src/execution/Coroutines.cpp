// Suspending and resuming. A suspended thread is just its VM stack.
#include "execution/Errors.h"
#include "execution/Retrying.h"
#include "execution/Switching.h"

#include <memory>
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

/// Gives the transfer that `step` does, or that for its error.
template <typename Step>
Transfer attempt(lua_State* L, Step step) {
    try {
        return step();
    } catch (const std::exception& error) {
        L->count = captureError(L, error);
        return Transfer::Raise;
    }
}

/// Runs a resumed thread until it stops, and gives its status.
[[gnu::always_inline]] inline int run(lua_State* L, Transfer next) {
    // Native code needs no driver from its start or a yield, up to the next yield or its end.
    if (next == Transfer::Return && Link::of(L->base).caller() == Link::Caller::Native)
        next = L->global->jit->resume(L);
    else if (next == Transfer::Enter && closureAt(L->base)->proto->tier == Tier::Native &&
             !L->singleStep)
        next = L->global->jit->enter(L);
    if (next == Transfer::Return && Link::of(L->base).caller() == Link::Caller::Host) {
        const Link link = Link::of(L->base);
        L->top = deliver(L, L->base + kClosureSlot, link.wanted());
        L->base -= link.distance();
        return LUA_OK;
    }
    return next == Transfer::Suspend ? L->status : drive(L, next, 0, L->yieldableCalls);
}

/// The frames stay, for a traceback. The slack above them has room for the error.
void die(lua_State* L, int status, Value error) {
    L->status = static_cast<uint8_t>(status);
    *L->top++ = error;
    showOnly(L, 1);
}

inline void endTurn(lua_State* L, int status) {
    L->hostCalls = L->yieldableCalls = 0;
    if (status != LUA_OK && status != LUA_YIELD && status != LUA_BREAK)
        die(L, status, std::exchange(errorsOf(*L->global).current, Value::nil()));
    if (auto* notify = L->global->callbacks.postresume)
        callForeign(notify, L);
}

/// An exception of the host's own is passing.
void abandonTurn(lua_State* L) {
    L->hostCalls = L->yieldableCalls = 0;
    die(L, LUA_ERRRUN, Value::nil());
}

/// A thread stops running when this goes, even if the host's callback throws.
using Stopping = std::unique_ptr<lua_State, decltype([](lua_State* L) { stopRunning(L); })>;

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
        const Transfer first = attempt(L, [&] { return restart(L, arguments, asError); });
        status = run(L, first);
    } catch (...) {
        abandonTurn(L);
        throw;
    }
    endTurn(L, status);
    return status;
}

Transfer finishSwitched(lua_State* first, Transfer next) {
    for (lua_State* L = first->global->running; L != first;) {
        const int status = run(L, next);
        lua_State* const from = L->outer;
        next = attempt(from, [&] {
            endTurn(Stopping(L).get(), status);
            return afterHost(from, runContinuation(from, LUA_OK));
        });
        L = from;
    }
    return next;
}

void abandonSwitched(lua_State* first) {
    while (first->global->running != first)
        abandonTurn(Stopping(first->global->running).get());
    settleTopFrame(first);
}

} // namespace kalua::vm
