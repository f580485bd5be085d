#include "x64/StackFrame.h"

namespace kalua::backend::x64 {
namespace {

using asmjit::Imm;

/// Notes that the stack pointer has moved down by `bytes`.
void noteGrowth(FrameRecorder& recorder, FrameRule rule, int64_t bytes) {
    rule.depth += rule.base == kRsp ? bytes : 0;
    recorder.note(rule);
}

// The next push or call is 8 bytes further still.
void grow(Assembly& put, FrameRecorder& recorder, uint32_t bytes) {
    while (bytes != 0) {
        const uint32_t step = std::min(bytes, kProbeInterval);
        put(Inst::kIdSub, x86::rsp, Imm(step));
        noteGrowth(recorder, recorder.rule(), step);
        if (step == kProbeInterval)
            put(Inst::kIdMov, word(kRsp, 0), x86::rax);
        bytes -= step;
    }
}

void push(Assembly& put, FrameRecorder& recorder, Register reg) {
    put(Inst::kIdPush, wide(reg));
    FrameRule rule = recorder.rule();
    rule.saved.add(reg);
    noteGrowth(recorder, rule, 8);
}

void pop(Assembly& put, FrameRecorder& recorder, Register reg) {
    put(Inst::kIdPop, wide(reg));
    FrameRule rule = recorder.rule();
    rule.saved.remove(reg);
    rule.base = rule.base == reg ? Register{kRsp} : rule.base;
    noteGrowth(recorder, rule, -8);
}

} // namespace

StackFrame::StackFrame(const Isa& isa, const FramePlan& plan, bool links)
    : isa_(isa), plan_(plan), links_(links && plan.saved.has(kRbp)),
      pushed_((plan.saved & kGeneralRegisters) - (links_ ? RegisterSet{kRbp} : RegisterSet())),
      pushedDepth_(plan.incomingBytes + 8 + 8 * (plan.saved & kGeneralRegisters).size()) {
    const uint32_t rest = 16 * (plan.saved & kVectorRegisters).size() + plan.bytes;
    depth_ = rest != 0 || plan.makesCalls ? alignedTo16(pushedDepth_) + rest : pushedDepth_;
}

FrameRule StackFrame::entryRule() const {
    const uint32_t depth = plan_.incomingBytes - plan_.incomingGrowth + 8;
    return {.depth = depth, .returnDepth = depth, .base = kRsp};
}

FrameRule StackFrame::bodyRule() const {
    const uint32_t returnDepth = plan_.incomingBytes + 8;
    const bool isByLink = links_ && isa_.keepsFramePointer;
    return {.depth = isByLink ? returnDepth + 8 : depth_,
            .returnDepth = returnDepth,
            .base = isByLink ? kRbp : kRsp,
            .saved = plan_.saved};
}

std::vector<Frames::Slot> StackFrame::slots() const {
    std::vector<Frames::Slot> slots;
    slots.reserve(plan_.saved.size());
    uint32_t depth = plan_.incomingBytes + 8;
    if (links_)
        slots.push_back({kRbp, depth += 8});
    for (const Register reg : pushed_)
        slots.push_back({reg, depth += 8});
    depth = alignedTo16(depth);
    for (const Register reg : plan_.saved& kVectorRegisters)
        slots.push_back({reg, depth += 16});
    return slots;
}

void StackFrame::transferVectors(Assembly& put, bool loads) const {
    const Inst::Id move = isa_.modern ? Inst::kIdVmovaps : Inst::kIdMovaps;
    uint32_t offset = depth_ - alignedTo16(pushedDepth_);
    for (const Register reg : plan_.saved& kVectorRegisters) {
        const x86::Mem slot = memoryAt({kRsp, offset -= 16}, 16);
        loads ? put(move, xmm(reg), slot) : put(move, slot, xmm(reg));
    }
}

void StackFrame::moveReturnAddress(Assembly& put, FrameRecorder& recorder, uint32_t depth) {
    const uint32_t from = recorder.rule().depth;
    if (depth == from)
        return;
    put(Inst::kIdPop, wide(kScratch));
    recorder.note({.depth = from - 8, .base = kRsp, .returnRegister = kScratch});
    if (depth > from) {
        grow(put, recorder, depth - from);
    } else {
        put(Inst::kIdAdd, x86::rsp, Imm(from - depth));
        noteGrowth(recorder, recorder.rule(), int64_t{depth} - from);
    }
    put(Inst::kIdPush, wide(kScratch));
    recorder.note({.depth = depth, .returnDepth = depth, .base = kRsp});
}

void StackFrame::enter(Assembly& put, FrameRecorder& recorder) const {
    const FrameRule body = bodyRule();
    moveReturnAddress(put, recorder, body.returnDepth);
    if (links_) {
        push(put, recorder, kRbp);
        put(Inst::kIdMov, x86::rbp, x86::rsp);
        FrameRule rule = recorder.rule();
        rule.base = body.base;
        recorder.note(rule);
    }
    for (const Register reg : pushed_)
        push(put, recorder, reg);
    grow(put, recorder, depth_ - pushedDepth_);
    transferVectors(put, false);
    assert(recorder.rule().depth == body.depth);
    recorder.note(body);
}

void StackFrame::leave(Assembly& put, FrameRecorder& recorder) const {
    transferVectors(put, true);
    if (depth_ != pushedDepth_)
        put(Inst::kIdAdd, x86::rsp, Imm(depth_ - pushedDepth_));
    FrameRule rule = recorder.rule();
    rule.saved = rule.saved & kGeneralRegisters;
    noteGrowth(recorder, rule, int64_t{pushedDepth_} - depth_);
    for (RegisterSet left = pushed_; !left.empty(); left.remove(left.last()))
        pop(put, recorder, left.last());
    if (links_)
        pop(put, recorder, kRbp);
}

} // namespace kalua::backend::x64
