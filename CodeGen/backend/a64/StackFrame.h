// Makes and leaves a frame on the machine stack, and notes each step for unwinders.
//
// From the top down: saved registers, the frame record, and the plan's bytes. A leaf that saves
// nothing has no frame record.
#pragma once

#include "a64/Writer.h"
#include "emit/FramePlan.h"
#include "emit/FrameRecorder.h"

namespace kalua::backend::a64 {

class StackFrame {
public:
    explicit StackFrame(const FramePlan& plan);

    /// Before the prologue, and after it.
    FrameRule entryRule() const;
    FrameRule bodyRule() const;
    std::vector<Frames::Slot> slots() const;
    /// From the stack pointer of the body to the incoming arguments.
    uint32_t size() const { return recordBytes_ + plan_.bytes; }

    void enter(Writer& out, FrameRecorder& recorder) const;
    /// Also pops so many bytes of the incoming arguments.
    void leave(Writer& out, FrameRecorder& recorder, uint32_t poppedBytes = 0) const;

private:
    void transferSaved(Writer& out, bool loads) const;

    FramePlan plan_;
    /// The frame record and the saved registers.
    uint32_t recordBytes_;
};

} // namespace kalua::backend::a64
