#include "engine/Deoptimizer.h"

#include "engine/FrameRewriting.h"
#include "execution/Driver.h"
#include "execution/Levels.h"

#include <utility>

namespace kalua::jit {

using vm::Value;

void Deoptimizer::noteExit(lua_State* L, NativeCode& code, uint32_t safepoint) {
    SafepointInfo& exit = code.listedInfo(safepoint);
    // The code for a loop is meant to end with it.
    if (options_.recordCounters && exit.reason != Reason::LoopEnded)
        if (vm::Detours* detours = code.position(exit.position).proto->detours)
            ++detours[exit.blamed].exits;
    listener_.exited(L, code, exit);
    tiering_.noteExit(L, code, exit);
}

void Deoptimizer::moveOn(lua_State* L) {
    const NativeCode& code = cache_.at(L->returnAddress);
    boundary_.linkToCaller(originOf(L->base, code.proto));
    rewriteFrame(L, code, code.safepointAt(L->returnAddress));
}

void Deoptimizer::deoptimize(lua_State* L) {
    NativeCode& code = cache_.at(L->returnAddress);
    const uint32_t safepoint = code.safepointAt(L->returnAddress).id;
    moveOn(L);
    noteExit(L, code, safepoint);
}

void Deoptimizer::exit(lua_State* L) {
    deoptimize(L);
    boundary_.leave(L, vm::Transfer::Interpret);
}

void Deoptimizer::failHelper(lua_State* L, const void* registers, const std::exception* error) {
    if (std::exchange(L->inlined, {}).refusesScripts) {
        // The helper has changed nothing, so the interpreter can start the instruction again.
        try {
            return exit(L);
        } catch (const std::exception& another) {
            return failHelper(L, registers, &another);
        }
    }
    if (registers != nullptr)
        abandonRegisters(L, registers);
    boundary_.leaveWithException(L, error);
}

// They lie on the machine stack, which is about to unwind, while the frame stays for a handler or a
// traceback to see.
void Deoptimizer::abandonRegisters(lua_State* L, const void* registers) {
    registersAtError_ = *static_cast<const backend::SavedRegisters*>(registers);
    Value* callee = nullptr;
    vm::Frame frame = vm::Frame::top(L);
    for (; frame.savedRegisters != registers; frame.ascend(L)) {
        vm::ensure(!frame.isBottom(), "a helper has failed that no frame called");
        callee = frame.origin();
    }
    vm::levelsOf(*L->global).forget();
    if (callee != nullptr)
        vm::SlowPathRecord::below(callee).savedRegisters = nullptr;
    if (frame.inlineDepth == 0)
        return;
    const NativeCode& code = cache_.at(frame.nativeAddress);
    const backend::Safepoint safepoint = code.safepointAt(frame.nativeAddress);
    for (int depth = 1; depth <= frame.inlineDepth; ++depth)
        if (const vm::Closure* closure = code.closureAt(safepoint, frame.base, registers, depth))
            frame.base[code.closureSlots + depth - 1].bits = reinterpret_cast<uintptr_t>(closure);
}

void Deoptimizer::unwindTo(lua_State* L, const void* address, Value* base, int depth) {
    NativeCode& code = cache_.at(address);
    const backend::Safepoint safepoint = code.safepointAt(address);
    const Position catcher = code.positionAt(safepoint, depth);
    Value* const top = std::exchange(L->base, base);
    L->savedRegisters = &registersAtError_;
    try {
        boundary_.linkToCaller(originOf(base, code.proto));
        rewriteFrameBelow(L, code, safepoint, catcher);
    } catch (...) {
        L->base = top;
        L->savedRegisters = nullptr;
        throw;
    }
    L->savedRegisters = nullptr;
    noteExit(L, code, catcher.catches);
}

} // namespace kalua::jit
