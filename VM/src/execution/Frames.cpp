// Walking the stack.
#include "execution/Frames.h"

namespace kalua::vm {

namespace {

void moveTo(Frame& frame, const lua_State* L, Value* base) {
    frame.base = base;
    frame.closure = base == bottomBase(L) ? nullptr : closureAt(base);
    frame.instruction = -1;
    frame.nativeAddress = frame.savedRegisters = nullptr;
    frame.inlineDepth = 0;
    frame.isCounted = true;
    frame.isInlinedMetamethod = false;
    frame.pushed = {};
}

/// Makes a native frame show the call that is inlined in it at `depth`.
inline void descend(Frame& frame, const Global& global, const NativePosition& position, int depth) {
    frame.inlineDepth = depth;
    frame.isCounted = depth == 0 || position.calleeOffset != 0;
    const NativePosition::Call& call = position.calls[depth];
    frame.instruction = call.instruction;
    frame.isInlinedMetamethod = call.isMetamethod;
    frame.closure = depth == 0 ? closureAt(frame.base) : call.shownClosure;
    if (call.mayHaveClosure)
        if (Closure* own = global.jit->inlinedClosureAt(frame.nativeAddress, frame.base,
                                                        frame.savedRegisters, depth))
            frame.closure = own;
}

void place(Frame& frame, const Global& global, const Instruction* pc, const void* address) {
    if (pc != nullptr) {
        frame.instruction = static_cast<int32_t>(pc - frame.closure->proto->code.data()) - 1;
    } else if (address != nullptr) {
        frame.nativeAddress = address;
        const NativePosition& position = global.jit->positionAt(address);
        descend(frame, global, position, position.inlineDepth);
    }
}

} // namespace

Frame Frame::top(lua_State* L) {
    Frame frame;
    moveTo(frame, L, L->base - L->hiddenSlots);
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

void Frame::becomeCallerOf(const lua_State* L, const Frame& callee) {
    const Global& global = *L->global;
    if (callee.inlineDepth != 0) {
        base = callee.base;
        nativeAddress = callee.nativeAddress;
        savedRegisters = callee.savedRegisters;
        pushed = {};
        return descend(*this, global, global.jit->positionAt(nativeAddress),
                       callee.inlineDepth - 1);
    }
    Value* const start = callee.origin();
    Value* const header = start + kClosureSlot;
    const Link to = callee.link(global);
    switch (to.caller()) {
    case Link::Caller::Interpreter:
        moveTo(*this, L, header - to.pc()[-1].a);
        return place(*this, global, to.pc(), nullptr);
    case Link::Caller::Native: {
        const auto* address = reinterpret_cast<const void*>(start[kReturnSlot].bits);
        const NativePosition& position = global.jit->positionAt(address);
        moveTo(*this, L, start - position.calleeOffset);
        nativeAddress = address;
        return descend(*this, global, position, position.inlineDepth);
    }
    case Link::Caller::Operator:
    case Link::Caller::SlowPath: {
        const SlowPathRecord& record = SlowPathRecord::below(start);
        moveTo(*this, L, start - to.distance());
        savedRegisters = record.savedRegisters;
        place(*this, global, record.pc, record.returnAddress);
        pushed = {base + record.scratchSlot, header - Link::kSlowPathSlots};
        return;
    }
    default: moveTo(*this, L, start - to.distance()); pushed = {base, header};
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
