// Calls that wait in C++, and the short way to make one.
#pragma once

#include "execution/Driver.h"

#include <utility>

namespace kalua::vm {

/// Raises an error if a call that is `depth` deep may not be made.
void checkHostCall(lua_State* L, int depth);
/// Runs the driver from `next` for the frame that `callInPlace` made `floor` slots up the stack.
Value finishInDriver(lua_State* L, Transfer next, ptrdiff_t floor, uint16_t hostCalls);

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

/// As `callWith`, on a running thread that hides no slots. `enter` carries out `Transfer::Enter`,
/// or gives that back. If it ends the call, no driver is needed: the one below catches any error.
template <typename Enter>
[[gnu::always_inline]] inline Value callInPlace(lua_State* L, Closure* callee,
                                                std::span<const Value> arguments, Enter enter) {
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

    if (const Transfer next = enter(); next != Transfer::Return || L->base - L->stack != floor)
        return finishInDriver(L, next, floor, hostCalls);
    if (isSlowPath)
        SlowPathRecord::below(L->base).restore(L);
    L->top = L->base - below;
    L->base -= distance;
    return L->count != 0 ? *L->results : Value::nil();
}

} // namespace kalua::vm
