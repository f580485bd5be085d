// Collects the rows of unwind/Frames.h as code is written.
#pragma once

#include "emit/CodeBuffer.h"

namespace kalua::backend {

class FrameRecorder {
public:
    /// For code whose offsets are final as it is written.
    explicit FrameRecorder(Assembly& assembly) : assembly_(assembly) {}
    explicit FrameRecorder(CodeBuffer& code) : assembly_(code.assembly()), code_(&code) {}

    const FrameRule& rule() const { return rule_; }
    /// `rule` holds from the next instruction on.
    void note(const FrameRule& rule) {
        if (rule != rule_)
            add(rule);
    }
    /// It holds already for the return address of the call that was just written, which an unwinder
    /// looks up one byte earlier.
    void noteAtReturn(const FrameRule& rule) {
        earlyRows_.push_back(frames_.rows.size());
        add(rule);
    }
    void setSlots(std::vector<Frames::Slot> slots) { frames_.slots = std::move(slots); }

    /// Gives all that was noted since the last time, for the code from there up to `end`.
    Frames finish(uint32_t end);

private:
    void add(const FrameRule& rule);

    Assembly& assembly_;
    CodeBuffer* code_ = nullptr;
    /// With a CodeBuffer, the offset of each row is a label until `finish`.
    Frames frames_;
    std::vector<size_t> earlyRows_;
    FrameRule rule_;
};

} // namespace kalua::backend
