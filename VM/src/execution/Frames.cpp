// Walking the stack.
#include "execution/Frames.h"

namespace kalua::vm {

namespace {

Frame frameAt(const lua_State* L, Value* base) {
    Frame frame;
    frame.base = base;
    frame.closure = base == bottomBase(L) ? nullptr : closureAt(base);
    return frame;
}

/// Makes a native frame show the call that is inlined in it at `depth`.
void descend(Frame& frame, const Global& global, const NativePosition& position, int depth) {
    InlinedFrame shown{closureAt(frame.base), position.instruction, false};
    if (depth > 0)
        shown = global.jit->inlinedAt(frame.nativeAddress, frame.base, frame.savedRegisters, depth);
    frame.closure = shown.closure;
    frame.instruction = shown.instruction;
    frame.isInlinedMetamethod = shown.isMetamethod;
    frame.inlineDepth = depth;
    frame.isCounted = depth == 0 || position.calleeOffset != 0;
}

void place(Frame& frame, const Global& global, const Instruction* pc, const void* address) {
    if (pc != nullptr) {
        frame.instruction = static_cast<int32_t>(pc - frame.closure->proto->code.data()) - 1;
    } else if (address != nullptr) {
        frame.nativeAddress = address;
        const NativePosition position = global.jit->positionAt(address);
        descend(frame, global, position, position.inlineDepth);
    }
}

} // namespace

Frame Frame::top(lua_State* L) {
    Frame frame = frameAt(L, L->base - L->hiddenSlots);
    Value* firstPushed = frame.base;
    if (frame.isLuau()) {
        frame.savedRegisters = L->savedRegisters;
        place(frame, *L->global, L->pc, L->returnAddress);
        firstPushed += L->scratchSlot;
    }
    frame.pushed = {firstPushed, std::max(firstPushed, L->top)};
    return frame;
}

Value* Frame::origin() const {
    const bool hasMoved = inlineDepth == 0 && closure->proto->isVararg && instruction >= 0;
    return hasMoved ? base - Link::of(base).distance() : base;
}

Link Frame::link(const Global& global) const {
    const Value* header = origin();
    if (inlineDepth != 0)
        return Link::to(isInlinedMetamethod ? Link::Caller::Operator : Link::Caller::Native);
    if (nativeAddress != nullptr &&
        header[kReturnSlot].bits != reinterpret_cast<uintptr_t>(global.jit->returnPoint))
        return Link::to(Link::Caller::Native);
    return Link::of(header);
}

Frame Frame::caller(lua_State* L) const {
    const Global& global = *L->global;
    if (inlineDepth != 0) {
        Frame frame = *this;
        frame.pushed = {};
        descend(frame, global, global.jit->positionAt(nativeAddress), inlineDepth - 1);
        return frame;
    }
    Value* const start = origin();
    Value* const header = start + kClosureSlot;
    const Link to = link(global);
    switch (to.caller()) {
    case Link::Caller::Interpreter: {
        Frame frame = frameAt(L, header - to.pc()[-1].a);
        place(frame, global, to.pc(), nullptr);
        return frame;
    }
    case Link::Caller::Native: {
        const auto* address = reinterpret_cast<const void*>(start[kReturnSlot].bits);
        const NativePosition position = global.jit->positionAt(address);
        Frame frame = frameAt(L, start - position.calleeOffset);
        frame.nativeAddress = address;
        descend(frame, global, position, position.inlineDepth);
        return frame;
    }
    case Link::Caller::Operator:
    case Link::Caller::SlowPath: {
        const SlowPathRecord& record = SlowPathRecord::below(start);
        Frame frame = frameAt(L, start - to.distance());
        frame.savedRegisters = record.savedRegisters;
        place(frame, global, record.pc, record.returnAddress);
        frame.pushed = {frame.base + record.scratchSlot, header - Link::kSlowPathSlots};
        return frame;
    }
    default: {
        Frame frame = frameAt(L, start - to.distance());
        frame.pushed = {frame.base, header};
        return frame;
    }
    }
}

int Frame::line() const {
    if (!isLuau())
        return -1;
    const Proto* proto = closure->proto;
    if (proto->debugLevel == 0)
        return 0;
    return instruction >= 0 ? proto->notes[instruction].line : proto->line;
}

} // namespace kalua::vm
