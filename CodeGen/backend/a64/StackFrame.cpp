#include "a64/StackFrame.h"

namespace kalua::backend::a64 {
namespace {

constexpr uint32_t kFrameRecord = 16;

/// Moves the stack pointer down, or up, in one instruction.
void step(Writer& out, FrameRecorder& recorder, int64_t down) {
    out.computeAddress(kStack, {kStack, -down});
    FrameRule rule = recorder.rule();
    rule.depth += rule.base == kStack ? down : 0;
    recorder.note(rule);
}

void grow(Writer& out, FrameRecorder& recorder, uint32_t bytes) {
    for (; bytes > kProbeInterval; bytes -= kProbeInterval) {
        step(out, recorder, kProbeInterval);
        out.store({kStack}, 0);
    }
    step(out, recorder, bytes);
}

void shrink(Writer& out, FrameRecorder& recorder, uint32_t bytes) {
    constexpr uint32_t kLowBits = 0xfff;
    while (bytes != 0) {
        const uint32_t part =
            bytes > kLowBits ? std::min(bytes & ~kLowBits, kLowBits << 12) : bytes;
        step(out, recorder, -int64_t{part});
        bytes -= part;
    }
}

} // namespace

StackFrame::StackFrame(const FramePlan& plan)
    : plan_(plan), recordBytes_(plan.makesCalls || !plan.saved.empty()
                                    ? kFrameRecord + alignedTo16(8 * plan.saved.size())
                                    : 0) {}

FrameRule StackFrame::entryRule() const {
    return {.depth = plan_.incomingBytes - plan_.incomingGrowth,
            .base = kStack,
            .returnRegister = kLink};
}

FrameRule StackFrame::bodyRule() const {
    if (recordBytes_ == 0)
        return {
            .depth = plan_.incomingBytes + plan_.bytes, .base = kStack, .returnRegister = kLink};
    const uint32_t depth = plan_.incomingBytes + recordBytes_;
    return {.depth = depth,
            .returnDepth = depth - 8,
            .base = kFramePointer,
            .saved = plan_.saved | RegisterSet{kFramePointer}};
}

std::vector<Frames::Slot> StackFrame::slots() const {
    std::vector<Frames::Slot> slots;
    if (recordBytes_ == 0)
        return slots;
    slots.reserve(plan_.saved.size() + 1);
    uint32_t depth = plan_.incomingBytes + recordBytes_;
    slots.push_back({kFramePointer, depth});
    depth -= 8; // the return address
    for (const Register reg : plan_.saved)
        slots.push_back({reg, depth -= 8});
    return slots;
}

void StackFrame::transferSaved(Writer& out, bool loads) const {
    const RegisterSet generals = plan_.saved & kGeneralRegisters;
    out.transferAll(loads, generals, 8, kFrameRecord);
    out.transferAll(loads, plan_.saved - generals, 8, kFrameRecord + 8 * generals.size());
}

void StackFrame::enter(Writer& out, FrameRecorder& recorder) const {
    grow(out, recorder, plan_.incomingGrowth);
    if (recordBytes_ != 0) {
        out.pushFrameRecord(recordBytes_);
        FrameRule rule = bodyRule();
        rule.base = kStack;
        rule.saved = {kFramePointer};
        recorder.note(rule);
        out.move(kFramePointer, kStack, Type::I64);
        transferSaved(out, false);
        recorder.note(bodyRule());
    }
    grow(out, recorder, plan_.bytes);
    assert(recorder.rule() == bodyRule());
}

void StackFrame::leave(Writer& out, FrameRecorder& recorder, uint32_t poppedBytes) const {
    shrink(out, recorder, plan_.bytes);
    if (recordBytes_ != 0) {
        transferSaved(out, true);
        out.popFrameRecord(recordBytes_);
        recorder.note({.depth = plan_.incomingBytes, .base = kStack, .returnRegister = kLink});
    }
    shrink(out, recorder, poppedBytes);
}

} // namespace kalua::backend::a64
