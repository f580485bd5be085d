// Setting up calls from C++.
#include "execution/Calls.h"

#include "execution/Driver.h"
#include "execution/Errors.h"
#include "execution/Operations.h"

#include <memory>
#include <utility>

namespace kalua::vm {

namespace {

/// How many C functions may be called with no poll of a Luau frame between them, before one of them
/// takes the interrupt.
constexpr int kCallsWithoutInterrupt = 16;

[[gnu::noinline]] Value callMetamethodOf(lua_State* L, Value callee) {
    const Value handler = metamethod(*L->global, callee, Metamethod::Call);
    if (!handler.isFunction())
        raiseError(L, {"attempt to call a ", typeNameOf(*L->global, callee)->view(), " value"});
    return handler;
}

/// Raises an error if a call that is `depth` deep may not be made.
[[gnu::noinline]] void checkHostCall(lua_State* L, int depth) {
    if (L->inlined.refusesScripts)
        raiseValue(L, Value::nil()); // the helper leaves for the interpreter at any error
    if (depth == kMaxHostCalls)
        raiseError(L, "C stack overflow");
    if (depth >= kMaxHostCalls + kHandlerHostCalls)
        raiseValue(L, Value::of(L->global->names.errorInHandler), LUA_ERRERR);
}

/// Counts a call that waits in C++, and the inlined calls that led to it, while it is under way.
class HostCall {
public:
    HostCall(lua_State* thread, bool isCounted)
        : L(thread), inlined_(thread->inlined), hostCalls_(thread->hostCalls) {
        const int depth = hostCalls_ + inlined_.metamethods;
        if (inlined_.refusesScripts || (isCounted && depth >= kMaxHostCalls)) [[unlikely]]
            checkHostCall(L, depth);
        L->hostCalls = static_cast<uint16_t>(depth + (isCounted ? 1 : 0));
        L->callsLeft -= inlined_.depth;
        L->inlined = {};
    }
    ~HostCall() {
        L->hostCalls = hostCalls_;
        L->callsLeft += inlined_.depth;
        L->inlined = inlined_;
    }
    HostCall(const HostCall&) = delete;
    HostCall& operator=(const HostCall&) = delete;

private:
    lua_State* L;
    InlinedCalls inlined_;
    uint16_t hostCalls_;
};

/// Native code throws nothing that a driver would catch, so it can be entered without one.
inline Transfer enterIfNative(lua_State* L, const Closure* callee) {
    return callee->proto->tier == Tier::Native && !L->singleStep ? L->global->jit->enter(L)
                                                                 : Transfer::Enter;
}

/// A call that waits in C++. After an error the callee's frames are still on the stack.
[[gnu::flatten]] int callAndWait(lua_State* L, int arguments, int wanted, bool isCounted = true) {
    const HostCall counted(L, isCounted);
    const Closure* caller = runningClosure(L);
    const bool isSlowPath = caller != nullptr && !caller->isHost();
    const uint32_t hidden = L->hiddenSlots;
    pushFrame(L, arguments, isSlowPath ? Link::Caller::SlowPath : Link::Caller::Host, wanted,
              isCounted ? 0 : Link::kUncounted);
    const ptrdiff_t floor = L->base - L->stack;
    const uint16_t hostCalls = L->hostCalls;
    const Transfer next = enterIfNative(L, closureAt(L->base));
    int status = LUA_OK;
    if (next == Transfer::Return && !isSlowPath && L->base - L->stack == floor) {
        const ptrdiff_t distance = Link::of(L->base).distance();
        L->top = deliver(L, L->base + kClosureSlot, wanted);
        L->base -= distance;
    } else {
        status = drive(L, next, floor, hostCalls);
    }
    if (status == LUA_OK) {
        L->hiddenSlots = hidden;
        L->base += hidden;
    }
    return status;
}

void raiseIfFailed(lua_State* L, int status) {
    if (status != LUA_OK)
        raiseValue(L, std::exchange(errorsOf(*L->global).current, Value::nil()), status);
}

/// As `callWith`, on a running thread that hides no slots. If the callee simply returns, no driver
/// is needed: the one below catches any error.
Value callInPlace(lua_State* L, Closure* callee, std::span<const Value> arguments) {
    assert(L->isActive && L->hiddenSlots == 0);
    const Closure* caller = runningClosure(L);
    const bool isSlowPath = caller != nullptr && !caller->isHost();
    const int below = kFrameHeader + (isSlowPath ? Link::kSlowPathSlots : 0);
    noteChange(*L->global);
    ensureStack(L, below + std::ssize(arguments));
    const HostCall counted(L, true);
    const uint16_t hostCalls = L->hostCalls;
    Value* const base = L->top + below;
    const ptrdiff_t distance = base - L->base;
    const ptrdiff_t floor = base - L->stack;
    if (isSlowPath)
        SlowPathRecord::below(base) = {L->pc, L->returnAddress,
                                       std::exchange(L->savedRegisters, nullptr), L->scratchSlot};
    base[kClosureSlot] = Value::of(callee);
    base[kLinkSlot].bits =
        Link::to(isSlowPath ? Link::Caller::SlowPath : Link::Caller::Host, distance, 1).bits;
    for (size_t index = 0; index < arguments.size(); ++index)
        base[index] = arguments[index];
    L->base = base;
    L->count = static_cast<int>(arguments.size());

    const Transfer next =
        callee->isHost() ? enterHost(L, callee, L->count) : enterIfNative(L, callee);
    if (next != Transfer::Return || L->base - L->stack != floor) {
        raiseIfFailed(L, drive(L, next, floor, hostCalls));
        return *--L->top;
    }
    if (isSlowPath)
        SlowPathRecord::below(L->base).restore(L);
    L->top = L->base - below;
    L->base -= distance;
    return L->count != 0 ? *L->results : Value::nil();
}

} // namespace

void pushFrame(lua_State* L, int arguments, Link::Caller caller, int wanted, int handler) {
    ensureStack(L, kFrameHeader + Link::kSlowPathSlots);
    Value* const function = L->top - arguments - 1;
    Value callee = *function;
    const Value* first = function + 1;
    if (!callee.isFunction()) [[unlikely]] {
        callee = callMetamethodOf(L, callee);
        --first;
        ++arguments;
    }
    const bool isSlowPath = caller == Link::Caller::SlowPath;
    Value* const base = function + kFrameHeader + (isSlowPath ? Link::kSlowPathSlots : 0);
    for (int index = arguments; index-- > 0;)
        base[index] = first[index];
    if (isSlowPath)
        SlowPathRecord::below(base) = {L->pc, L->returnAddress,
                                       std::exchange(L->savedRegisters, nullptr), L->scratchSlot};
    const Value* callerBase = L->base - std::exchange(L->hiddenSlots, 0);
    base[kClosureSlot] = callee;
    base[kLinkSlot].bits = Link::to(caller, base - callerBase, wanted, handler).bits;
    L->base = base;
    L->count = arguments;
}

void call(lua_State* L, int arguments, int wanted) {
    const RunningScope running(L);
    raiseIfFailed(L, callAndWait(L, arguments, wanted));
}

void callDirectly(lua_State* L, int arguments) {
    raiseIfFailed(L, callAndWait(L, arguments, 1, false));
}

int protectedCall(lua_State* L, int arguments, int wanted, int handler) {
    const RunningScope running(L);
    const ptrdiff_t function = L->top - arguments - 1 - L->stack;
    const ptrdiff_t base = L->base - L->stack;
    const SlowPathRecord place{L->pc, L->returnAddress, L->savedRegisters, L->scratchSlot};
    const uint32_t hidden = L->hiddenSlots;
    const int32_t callsLeft = L->callsLeft;
    const uint16_t hostCalls = L->hostCalls;
    const bool hadExtraCalls = L->hasExtraCalls;
    const auto unwind = [&] {
        L->base = L->stack + base;
        L->hiddenSlots = hidden;
        L->callsLeft = callsLeft;
        L->hostCalls = hostCalls;
        L->hasExtraCalls = hadExtraCalls;
        place.restore(L);
        L->top = L->stack + function;
    };

    int status = LUA_OK;
    try {
        try {
            status = callAndWait(L, arguments, wanted);
        } catch (const std::exception& error) {
            status = captureError(L, error);
        }
        if (status == LUA_OK)
            return status;
        if (handler != 0)
            status = handleError(L, base + handler - 1, status);
    } catch (...) {
        unwind();
        throw;
    }
    unwind();
    takeError(L, status);
    return status;
}

void takeError(lua_State* L, int status) {
    *L->top++ = std::exchange(errorsOf(*L->global).current, Value::nil());
    // What the failed call made is garbage now, and whatever runs next may need the room.
    if (status == LUA_ERRMEM)
        collectIfDue(L);
}

Value callWith(lua_State* L, Value function, std::initializer_list<Value> arguments) {
    if (function.isFunction() && L->isActive && L->hiddenSlots == 0) [[likely]]
        return callInPlace(L, function.asClosure(), arguments);
    ensureStack(L, static_cast<ptrdiff_t>(arguments.size()) + 1);
    touch(L, L);
    *L->top++ = function;
    for (const Value argument : arguments)
        *L->top++ = argument;
    call(L, static_cast<int>(arguments.size()), 1);
    return *--L->top;
}

int requestCall(lua_State* L, int arguments, int wanted, bool isProtected, int handler) {
    const Value callee = L->top[-arguments - 1];
    if (isProtected && !callee.isFunction() &&
        !metamethod(*L->global, callee, Metamethod::Call).isFunction()) [[unlikely]] {
        // There is no frame to protect, but the error must be caught all the same.
        const int status = protectedCall(L, arguments, wanted, handler);
        return runContinuation(L, status);
    }
    if (!Link::fits(wanted, handler)) [[unlikely]]
        raiseError(
            L, "a yieldable call wants too many results, or has its handler too far up the stack");
    pushFrame(L, arguments, isProtected ? Link::Caller::Protected : Link::Caller::Continuation,
              wanted, handler);
    return kCallRequested;
}

int requestRaise(lua_State* L, Value error) {
    errorsOf(*L->global).current = error;
    return kRaiseRequested;
}

int resolveCallable(lua_State* L, ptrdiff_t calleeBase, int arguments) {
    const Value callee = L->base[calleeBase + kClosureSlot];
    const Value handler = callMetamethodOf(L, callee);
    growStack(L, L->base - L->stack + calleeBase + arguments + 1);
    Value* const base = L->base + calleeBase;
    std::copy_backward(base, base + arguments, base + arguments + 1);
    base[0] = callee;
    base[kClosureSlot] = handler;
    return arguments + 1;
}

void prepareFrame(lua_State* L, const Proto* proto, int arguments) {
    const int parameters = proto->parameterCount;
    const int shift = proto->isVararg ? std::max(arguments, parameters) + kFrameHeader : 0;
    if (L->stackEnd - L->base < shift + static_cast<ptrdiff_t>(proto->frameExtent))
        growStack(L, L->base - L->stack + shift + proto->frameExtent);
    Value* const origin = L->base;
    for (int index = arguments; index < parameters; ++index)
        origin[index] = Value::nil();
    if (shift == 0)
        return;
    Value* const base = origin + shift;
    base[kClosureSlot] = origin[kClosureSlot];
    base[kLinkSlot].bits = Link::to(Link::Caller::Vararg, shift).bits;
    base[kReturnSlot] = origin[kReturnSlot];
    for (int index = 0; index < parameters; ++index)
        base[index] = origin[index];
    L->base = base;
}

void raiseStackOverflow(lua_State* L) {
    raiseError(L, "stack overflow", 1); // the call failed, so the caller's line is the one to blame
}

void callInterrupt(lua_State* L, void (*interrupt)(lua_State*, int)) {
    const auto spend = [](Heap* heap) { heap->pollCredit = -kCallsWithoutInterrupt; };
    std::unique_ptr<Heap, decltype(spend)> ifRaised(&L->global->heap);
    callForeign(interrupt, L, -1);
    std::ignore = ifRaised.release();
}

void poll(lua_State* L) {
    Global& global = *L->global;
    collectInFrame(L);
    global.heap.pollCredit = 0;
    if (auto* interrupt = global.callbacks.interrupt)
        callBack(L, [&] { callInterrupt(L, interrupt); });
}

void pollInterrupt(lua_State* L) {
    auto* interrupt = L->global->callbacks.interrupt;
    if (interrupt == nullptr)
        return;
    ensureStack(L, LUA_MINSTACK);
    const auto hidden = static_cast<uint32_t>(L->top - L->base);
    L->hiddenSlots += hidden;
    L->base = L->top;
    const InlinedCalls inlined = std::exchange(L->inlined, {});
    ++L->hostCalls; // it cannot yield from here
    callInterrupt(L, interrupt);
    --L->hostCalls;
    L->inlined = inlined;
    L->top = L->base;
    L->base -= hidden;
    L->hiddenSlots -= hidden;
}

Transfer pollAndEnterHost(lua_State* L, Closure* closure, int arguments) {
    openHostFrame(L, arguments);
    Heap& heap = L->global->heap;
    // Hosts expect a Luau frame in the callback, so this is left to those that poll in good time.
    const bool isLate = heap.isOverdue() || --heap.pollCredit < -kCallsWithoutInterrupt;
    // Otherwise collecting is left to the functions that allocate, as it is upstream.
    if (heap.isStarved())
        collectIfDue(L);
    if (auto* interrupt = L->global->callbacks.interrupt; interrupt != nullptr && isLate) {
        heap.pollCredit = 0;
        L->hiddenSlots = static_cast<uint32_t>(arguments);
        L->base = L->top;
        callInterrupt(L, interrupt);
        if (L->status != LUA_OK) {
            L->waitingArguments = arguments;
            return Transfer::Suspend;
        }
        L->base -= std::exchange(L->hiddenSlots, 0);
        L->top = L->base + arguments;
    }
    return afterHost(L, runHost(L, closure));
}

} // namespace kalua::vm
