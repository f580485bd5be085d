// Calls that wait in C++, and the short way from a Luau frame to a metamethod written in C.
#pragma once

#include "execution/Driver.h"

#include <utility>

namespace kalua::vm {

/// Raises an error if a call that is `depth` deep may not be made.
void checkHostCall(lua_State* L, int depth);
/// For a C function under `callHandler` that has returned a request in place of a count.
Value finishHandler(lua_State* L, int request);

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

/// As `callWith` for a C function, from a running Luau frame with its scratch area open. It needs no
/// driver: the one below catches any error. `body` does the function's work.
template <typename Body>
[[gnu::always_inline]] inline Value callHandler(lua_State* L, Closure* handler,
                                                std::span<const Value> arguments, Body body) {
    constexpr int kBelow = Link::kSlowPathSlots + kFrameHeader;
    assert(L->isActive && L->hiddenSlots == 0 && handler->isHost());
    noteChange(*L->global);
    ensureStack(L, kBelow + std::ssize(arguments) + LUA_MINSTACK);
    const HostCall counted(L, true);
    Value* const base = L->top + kBelow;
    const ptrdiff_t distance = base - L->base;
    SlowPathRecord::below(base) = {L->pc, L->returnAddress,
                                   std::exchange(L->savedRegisters, nullptr), L->scratchSlot};
    base[kClosureSlot] = Value::of(handler);
    base[kLinkSlot].bits = Link::to(Link::Caller::SlowPath, distance, 1).bits;
    for (size_t index = 0; index < arguments.size(); ++index)
        base[index] = arguments[index];
    L->base = base;
    L->top = base + arguments.size();
    if (--L->callsLeft < 0) [[unlikely]]
        raiseStackOverflow(L);

    const int count = body(L);
    if (count < 0) [[unlikely]]
        return finishHandler(L, count);
    ++L->callsLeft;
    const Value result = count != 0 ? L->top[-count] : Value::nil();
    SlowPathRecord::below(L->base).restore(L);
    L->top = L->base - kBelow;
    L->base -= distance;
    return result;
}

} // namespace kalua::vm
