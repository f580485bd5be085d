// The driver, and the recovery from errors.
#include "execution/Driver.h"
#include "execution/Errors.h"

#include <utility>

namespace kalua::vm {

namespace {

/// The calls that an error handler may make beyond the limit.
constexpr int kHandlerCalls = LUAI_MAXCALLS / 8;

Transfer enterFrame(lua_State* L) {
    Closure* closure = closureAt(L->base);
    Proto* proto = closure->proto;
    if (proto->tier == Tier::Host)
        return enterHost(L, closure, L->count);
    if (proto->tier == Tier::Pending)
        L->global->jit->compile(L, proto);
    if (proto->tier == Tier::Native && !L->singleStep)
        return L->global->jit->enter(L);
    return interpret(L, Transfer::Enter);
}

Transfer continueHost(lua_State* L, int status) {
    return afterHost(L, runContinuation(L, status));
}

/// Does with a metamethod's result what the instruction that called it would have.
Transfer completeOperator(lua_State* L, Link link) {
    const Value result = L->count > 0 ? L->results[0] : Value::nil();
    L->pc = SlowPathRecord::below(L->base).pc;
    L->base -= link.distance();
    --L->hostCalls;
    const Proto* proto = closureAt(L->base)->proto;
    const Instruction instruction = proto->instructionAt(L->pc - 1 - proto->code.data());
    if (instruction.op == Opcode::Length && !result.isNumber())
        raiseError(L, "'__len' must return a number");
    if (infoOf(instruction.op).a == OperandRole::Write)
        L->base[instruction.a] = result;
    else if (infoOf(instruction.op).d == Wide::Jump &&
             result.isFalsy() == infoOf(instruction.op).has(trait::kNegated))
        L->pc += instruction.d;
    return Transfer::Interpret;
}

Transfer leaveFrame(lua_State* L) {
    Value* const header = L->base + kClosureSlot;
    const Link link = Link::of(L->base);
    switch (link.caller()) {
    case Link::Caller::Native: return L->global->jit->resume(L);
    case Link::Caller::Interpreter: {
        const Instruction call = link.pc()[-1];
        L->top = deliver(L, header, call.c == kMultiple ? LUA_MULTRET : call.c);
        L->base = header - call.a;
        L->pc = link.pc();
        return Transfer::Interpret;
    }
    case Link::Caller::Operator: return completeOperator(L, link);
    case Link::Caller::SlowPath: {
        SlowPathRecord::below(L->base).restore(L);
        L->top = deliver(L, header - Link::kSlowPathSlots, link.wanted());
        L->base -= link.distance();
        return Transfer::Finish;
    }
    default:
        L->top = deliver(L, header, link.wanted());
        L->base -= link.distance();
        return link.caller() == Link::Caller::Host ? Transfer::Finish : continueHost(L, LUA_OK);
    }
}

/// Shows a debugger the pending error, and tells whether it has stopped the thread there.
bool pausesAtError(lua_State* L, int status) {
    Global& global = *L->global;
    L->pausedError = static_cast<uint8_t>(status); // so that a failure here is not shown in turn
    ensureStack(L, LUA_MINSTACK);
    const ptrdiff_t errorSlot = L->top - L->stack;
    *L->top++ = errorsOf(global).current;
    callForeign(global.callbacks.debugprotectederror, L);
    errorsOf(global).current = L->stack[errorSlot];
    const bool pauses = L->status == LUA_BREAK;
    if (!pauses)
        L->pausedError = LUA_OK;
    L->top = L->stack + errorSlot + (pauses ? 1 : 0);
    return pauses;
}

/// Hands the pending error to an inlined `pcall`, unless there is no memory to make its frame.
bool catchesInline(lua_State* L, const Frame& frame, int unwound, int& status) {
    try {
        L->global->jit->unwindTo(L, frame.nativeAddress, frame.base, frame.inlineDepth);
    } catch (const std::exception& error) {
        status = captureError(L, error);
        return false;
    }
    L->callsLeft += unwound + (frame.isCounted ? frame.inlineDepth : 0);
    L->top = L->base;
    return true;
}

/// The metamethods from `frame` down to `floor` that were inlined. Others wait in C++, and have
/// been unwound.
int metamethodsBelow(lua_State* L, Frame frame, ptrdiff_t floor) {
    int count = 0;
    for (; !frame.isBottom() && frame.origin() - L->stack >= floor; frame.ascend(L))
        count += frame.link(*L->global).caller() == Link::Caller::Operator ? 1 : 0;
    return count;
}

/// Unwinds to the innermost protected call above `floor`, and continues its C function. `hostCalls`
/// is what that count was at the floor.
std::optional<Transfer> recover(lua_State* L, ptrdiff_t floor, uint16_t hostCalls, int status) {
    const Global& global = *L->global;
    const bool mayBeInMetamethod = std::exchange(L->hostCalls, hostCalls) != hostCalls;
    const auto recountFrom = [&](const Frame& catcher) {
        if (mayBeInMetamethod || L->hostCalls != hostCalls)
            L->hostCalls = static_cast<uint16_t>(hostCalls + metamethodsBelow(L, catcher, floor));
    };
    bool mayPause = std::exchange(L->pausedError, LUA_OK) == LUA_OK &&
                    global.callbacks.debugprotectederror != nullptr;
    int unwound = 0;
    Frame frame = Frame::top(L);
    for (;; frame.ascend(L)) {
        if (frame.inlineDepth != 0 && !frame.isLuau() && catchesInline(L, frame, unwound, status)) {
            recountFrom(Frame::top(L));
            takeError(L, status);
            return continueHost(L, status);
        }
        unwound += static_cast<int>(frame.isCounted);
        if (frame.inlineDepth == 0 && (frame.isBottom() || frame.origin() - L->stack <= floor))
            return std::nullopt;
        const Link toCaller = frame.link(global);
        if (toCaller.caller() == Link::Caller::Protected)
            break;
        // A thread cannot stop above a call whose C++ frames are gone, nor in a metamethod.
        mayPause &= !toCaller.waitsInHost() && !toCaller.isHostCall();
    }
    const Link link = frame.link(global);
    const ptrdiff_t start = frame.origin() - L->stack;
    const ptrdiff_t base = start - link.distance();
    recountFrom(frame);
    if (mayPause && isYieldable(L) && pausesAtError(L, status))
        return Transfer::Suspend;
    if (link.handler() != 0)
        status = handleError(L, base + link.handler() - 1, status);

    L->callsLeft += unwound;
    L->base = L->stack + base;
    L->top = L->stack + start + kClosureSlot;
    takeError(L, status);
    return continueHost(L, status);
}

/// What lies between the pending error and the frame that catches it.
struct FailedCalls {
    int hostCalls = 0;
    /// Inlined calls that `callsLeft` does not reflect.
    int uncounted = 0;
};

FailedCalls failedCallsAbove(lua_State* L, ptrdiff_t slot) {
    FailedCalls calls;
    for (Frame frame = Frame::top(L); !frame.isBottom() && frame.origin() - L->stack > slot;
         frame.ascend(L)) {
        calls.hostCalls += frame.link(*L->global).isHostCall() ? 1 : 0;
        calls.uncounted += frame.isCounted ? 0 : 1;
    }
    return calls;
}

Transfer run(lua_State* L, Transfer next) {
    for (;;) {
        switch (next) {
        case Transfer::Enter: next = enterFrame(L); break;
        case Transfer::Interpret: next = interpret(L, next); break;
        case Transfer::Return: next = leaveFrame(L); break;
        default: return next;
        }
    }
}

} // namespace

void settleTopFrame(lua_State* L) {
    L->base -= std::exchange(L->hiddenSlots, 0);
    L->savedRegisters = nullptr;
    if (const Closure* closure = runningClosure(L); closure != nullptr && !closure->isHost()) {
        // A frame that failed to get its room has none to push above.
        L->scratchSlot = static_cast<uint32_t>(std::min<ptrdiff_t>(
            closure->proto->frameExtent, std::max<ptrdiff_t>(L->stackEnd - L->base, 0)));
        L->top = L->base + L->scratchSlot;
    }
}

int drive(lua_State* L, Transfer first, ptrdiff_t floor, uint16_t hostCalls) {
    for (Transfer next = first;;) {
        try {
            if (next == Transfer::Raise) {
                const int status = L->count;
                settleTopFrame(L);
                const std::optional<Transfer> recovered = recover(L, floor, hostCalls, status);
                if (!recovered)
                    return status;
                next = *recovered;
            }
            next = run(L, next);
        } catch (const std::exception& error) {
            L->count = captureError(L, error);
            next = Transfer::Raise;
        } catch (...) {
            settleTopFrame(L);
            throw;
        }
        if (next != Transfer::Raise)
            return next == Transfer::Finish ? int{LUA_OK} : int{L->status};
    }
}

int handleError(lua_State* L, ptrdiff_t handlerSlot, int status) {
    Global& global = *L->global;
    const FailedCalls failed = failedCallsAbove(L, handlerSlot);
    // Only once, or handlers that fail in turn would make the stack ever deeper.
    const bool isGranted = !L->hasExtraCalls && L->callsLeft - failed.uncounted < kHandlerCalls;
    const int extraCalls = (isGranted ? kHandlerCalls : 0) - failed.uncounted;
    int outcome = LUA_OK;
    L->callsLeft += extraCalls;
    L->hasExtraCalls |= isGranted;
    const uint16_t hostCalls = L->hostCalls;
    if (hostCalls + failed.hostCalls >= kMaxHostCalls)
        L->hostCalls = std::max<uint16_t>(hostCalls, kMaxHostCalls + 1);
    try {
        ensureStack(L, 2);
        *L->top++ = L->stack[handlerSlot];
        *L->top++ = errorsOf(global).current;
        outcome = protectedCall(L, 1, 1, 0);
        errorsOf(global).current = *--L->top;
    } catch (const std::exception& error) {
        outcome = captureError(L, error);
    }
    L->hasExtraCalls &= !isGranted;
    L->callsLeft -= extraCalls;
    L->hostCalls = hostCalls;
    if (outcome == LUA_OK)
        return status;
    const bool isMemory = outcome == LUA_ERRMEM && status == LUA_ERRMEM;
    errorsOf(global).current =
        Value::of(isMemory ? global.names.outOfMemory : global.names.errorInHandler);
    return isMemory ? LUA_ERRMEM : LUA_ERRERR;
}

Transfer afterHostRequest(lua_State* L, int request) {
    if (request == kRaiseRequested) {
        L->count = LUA_ERRRUN;
        return Transfer::Raise;
    }
    return request == kCallRequested ? Transfer::Enter : Transfer::Suspend;
}

} // namespace kalua::vm
