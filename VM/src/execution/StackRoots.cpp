// What the frames on a stack keep alive.
#include "execution/Frames.h"

namespace kalua::vm {

namespace {

void visitLuauFrame(const Global& global, const Frame& frame, const Value* calleeStart,
                    Visitor& visit) {
    const Proto* proto = frame.closure->proto;
    if (frame.instruction < 0) {
        if (frame.nativeAddress != nullptr)
            global.jit->keepCode(frame.nativeAddress);
        return;
    }
    if (proto->isVararg)
        for (const Value extra : varargsAt(frame.base, proto))
            visit(extra);
    if (frame.nativeAddress != nullptr) {
        global.jit->visitRoots(frame.nativeAddress, frame.base, frame.savedRegisters, visit);
        return;
    }
    // The arguments of a call under way are the callee's now.
    proto->heldAt(frame.instruction).forEach([&](int reg) {
        if (frame.base + reg < calleeStart)
            visit(frame.base[reg]);
    });
}

/// Goes on until `isLast(frame)`, which is asked of those that are not inlined. Gives its base.
template <typename IsLast>
const Value* visitFrames(lua_State* thread, Visitor& visit, IsLast isLast) {
    const Value* calleeStart = thread->stackEnd + kStackSlack;
    for (Frame frame = Frame::top(thread);; frame.ascend(thread)) {
        for (const Value value : frame.pushed)
            visit(value);
        if (frame.isBottom())
            return frame.base;
        visit(frame.closure);
        if (frame.isLuau() && frame.inlineDepth == 0)
            visitLuauFrame(*thread->global, frame, calleeStart, visit);
        if (frame.inlineDepth == 0 && isLast(frame))
            return frame.base;
        calleeStart = frame.origin() + kClosureSlot;
    }
}

} // namespace

void visitStack(lua_State* thread, Visitor& visit) {
    if (thread->stack != nullptr)
        visitFrames(
            thread, visit, [](const Frame& /*frame*/) { return false; });
}

size_t markStack(lua_State* thread, Visitor& mark, bool isAgain) {
    if (thread->stack == nullptr)
        return 0;
    const Value* reached = visitFrames(thread, mark, [&](const Frame& frame) {
        const bool wasScanned = frame.has(Stamp::Scanned);
        frame.stamp(Stamp::Scanned);
        return isAgain && wasScanned;
    });
    return (thread->base - reached) * sizeof(Value);
}

} // namespace kalua::vm
