// Makes and leaves a frame on the machine stack, and notes each step for unwinders.
//
// From the top down: the return address, rbp if frames are linked, the other pushed registers,
// saved vector registers, and the plan's bytes.
#pragma once

#include "emit/FramePlan.h"
#include "emit/FrameRecorder.h"
#include "x64/Encoding.h"

namespace kalua::backend::x64 {

class StackFrame {
public:
    /// If rbp is among the saved registers, `links` makes it point to its own slot.
    StackFrame(const Isa& isa, const FramePlan& plan, bool links);

    /// Before the prologue, and after it.
    FrameRule entryRule() const;
    FrameRule bodyRule() const;
    std::vector<Frames::Slot> slots() const;
    /// From the stack pointer of the body to just above the return address.
    uint32_t size() const { return depth_ - plan_.incomingBytes; }

    void enter(Assembly& put, FrameRecorder& recorder) const;
    /// Leaves the stack pointer at the return address.
    void leave(Assembly& put, FrameRecorder& recorder) const;
    /// Moves the return address, which is on top of the stack, to another depth.
    static void moveReturnAddress(Assembly& put, FrameRecorder& recorder, uint32_t depth);

private:
    void transferVectors(Assembly& put, bool loads) const;

    const Isa& isa_;
    FramePlan plan_;
    bool links_;
    /// But for a linked rbp.
    RegisterSet pushed_;
    /// Of the stack pointer, after the pushes and in the body.
    uint32_t pushedDepth_;
    uint32_t depth_;
};

} // namespace kalua::backend::x64
