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

} // namespace

void visitStack(lua_State* thread, Visitor& visit) {
    if (thread->stack == nullptr)
        return;
    const Value* calleeStart = thread->stackEnd + kStackSlack;
    for (Frame frame = Frame::top(thread);; frame = frame.caller(thread)) {
        for (const Value value : frame.pushed)
            visit(value);
        if (frame.isBottom())
            break;
        visit(frame.closure);
        if (frame.isLuau() && frame.inlineDepth == 0)
            visitLuauFrame(*thread->global, frame, calleeStart, visit);
        calleeStart = frame.origin() + kClosureSlot;
    }
}

} // namespace kalua::vm
