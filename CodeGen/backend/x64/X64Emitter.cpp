// Frames and calls on x64. The code of every other node starts in Integers.cpp.
//
// A C frame, from the stack pointer up: arguments of calls, the reserved bytes (Frame), spill
// slots, and what StackFrame.h saves.
#include "emit/Emitter.h"
#include "x64/Conditions.h"
#include "x64/Integers.h"
#include "x64/StackFrame.h"

namespace kalua::backend::x64 {
namespace {

class X64Emitter final : public Emitter {
public:
    X64Emitter(Compilation& compilation, const Isa& isa, const MachineFunction& machine)
        : Emitter(compilation, isa, machine, asmjit::Arch::kX64, {gapSize, writeGap}, gapText) {}

private:
    void layOutFrame(FramePlan plan) override;
    void emitPrologue() override;
    void emitEpilogue() override;
    void emitStackCheck(Label overflow) override;
    void emitStubTransfer(uint32_t stub, int32_t helper, bool isCall) override;
    void emitCallAddress(uintptr_t target) override;
    void emitRangeCheck(Register index, uint32_t count, Label otherwise) override;
    void emitTableJump(Register index) override;
    void emitCall(const Node& node) override;
    void emitReturn(const Node& node) override;
    void emitTransfer(const Node& node, Inst::Id instruction);
    void endCall(uint32_t poppedBytes);
    void leaveFrame();

    void emitTrap() override { out_.put(Inst::kIdUd2); }
    void emitNode(const Node& node) override { x64::emitNode(out_, in_, exits_, node); }
    void emitBranch(const Node& node, bool when, Label target) override {
        x64::emitBranch(out_, in_, node, when, target);
    }
    void move(Register to, Register from, Type type) override { out_.move(to, from, type); }
    void load(Register reg, const Place& place, Type type) override { out_.load(reg, place, type); }
    void store(const Place& place, Register reg, Type type) override {
        out_.store(place, reg, type);
    }
    void computeAddress(Register reg, const Place& place) override {
        out_.computeAddress(reg, place);
    }
    void loadConstant(Register reg, uint64_t bits, Type type, Value literal) override {
        out_.loadConstant(reg, bits, type, literal);
    }
    void clearUpperHalf(Register reg) override { out_.put(Inst::kIdMov, narrow(reg), narrow(reg)); }
    void loadAddress(Register reg, uint64_t bits, Value /*literal*/) override {
        out_.loadAddress(reg, bits);
    }
    void patch(std::span<uint8_t> code) override { out_.patch(code); }

    FunctionWriter out_{code_, isa_, ir_, scratch_};
    std::optional<StackFrame> frame_;
};

void X64Emitter::layOutFrame(FramePlan plan) {
    if (isa_.keepsFramePointer && (plan.makesCalls || plan.bytes != 0 || !plan.saved.empty()))
        plan.saved.add(kRbp);
    frame_.emplace(isa_, plan, isa_.keepsFramePointer);
    in_.setIncomingOffset(frame_->size());
    entryRule_ = frame_->entryRule();
    bodyRule_ = frame_->bodyRule();
    recorder_.setSlots(frame_->slots());
}

void X64Emitter::emitPrologue() {
    if (machine_.isManaged())
        return out_.put(Inst::kIdPop, word(kFrame, -8));
    frame_->enter(code_.assembly(), recorder_);
}

void X64Emitter::leaveFrame() {
    if (!isFrameless())
        frame_->leave(code_.assembly(), recorder_);
}

void X64Emitter::emitEpilogue() {
    leaveFrame();
    machine_.incomingBytes == 0 ? out_.put(Inst::kIdRet)
                                : out_.put(Inst::kIdRet, Imm(machine_.incomingBytes));
}

void X64Emitter::emitRangeCheck(Register index, uint32_t count, Label otherwise) {
    out_.put(Inst::kIdCmp, narrow(index), Imm(count));
    out_.jumpIf(CondCode::kAE, otherwise);
}

void X64Emitter::emitTableJump(Register index) {
    out_.computeAddress(kScratch, {kScratch, 0, index, 3});
    out_.put(Inst::kIdAdd, wide(kScratch), word(kScratch, 0));
    out_.put(Inst::kIdJmp, wide(kScratch));
}

void X64Emitter::emitStackCheck(Label overflow) {
    out_.computeAddress(kScratch, {kFrame, int64_t{machine_.frameBytes()} + ir_.outgoingBytes});
    out_.put(Inst::kIdCmp, wide(kScratch), word(kContext, managed_.stackLimit));
    out_.jumpIf(CondCode::kA, overflow);
}

void X64Emitter::emitStubTransfer(uint32_t stub, int32_t helper, bool isCall) {
    out_.loadInteger(kScratch, static_cast<uint64_t>(helper));
    out_.put(isCall ? Inst::kIdCall : Inst::kIdJmp, memoryAt(stubEntry(stub), 8));
}

void X64Emitter::emitCallAddress(uintptr_t target) {
    out_.loadAddress(kScratch, target);
    out_.put(Inst::kIdCall, wide(kScratch));
    endCall(0);
}

void X64Emitter::endCall(uint32_t poppedBytes) {
    if (poppedBytes != 0) {
        FrameRule rule = bodyRule_;
        rule.depth -= rule.base == kRsp ? poppedBytes : 0;
        recorder_.noteAtReturn(rule);
        out_.put(Inst::kIdSub, x86::rsp, Imm(poppedBytes));
        recorder_.note(bodyRule_);
    } else if (isa_.target == Target::X64Ms && !machine_.isManaged()) {
        // Windows reads the code at a return address, and would take a jump there for an epilogue.
        out_.put(Inst::kIdNop);
    }
}

/// Calls, or jumps to, the node's first input.
void X64Emitter::emitTransfer(const Node& node, Inst::Id instruction) {
    const MachineOperand& target = in_.input(node, 0);
    const Gap direct{.kind = instruction == Inst::kIdCall ? Gap::Kind::Call : Gap::Kind::Jump};
    if (target.policy != Policy::Immediate)
        out_.put(instruction, operand(out_, in_, node, 0, Type::I64));
    else if (!referToFunction(direct, target.value))
        out_.put(instruction, out_.pooled(ir_[target.value].immediate, 8, target.value));
}

void X64Emitter::emitCall(const Node& node) {
    const Instruction& call = ir_[node.source];
    if (node.op == Op::CallManaged) {
        const Imm distance(machine_.frameBytes() + call.immediate);
        out_.put(Inst::kIdAdd, wide(kFrame), distance);
        markStretch(distance.valueAs<uint32_t>());
        emitTransfer(node, Inst::kIdCall);
        markSafepoint();
        out_.put(Inst::kIdSub, wide(kFrame), distance);
        markStretch();
    } else if (call.isSafepoint()) {
        out_.put(Inst::kIdCall, memoryAt(sharedEntryOf(call), 8));
        markSafepoint();
    } else {
        emitTransfer(node, Inst::kIdCall);
        endCall(node.poppedBytes);
    }
    if (node.type == Type::I32 && node.op != Op::Call)
        out_.put(Inst::kIdMov, x86::eax, x86::eax);
}

void X64Emitter::emitReturn(const Node& node) {
    if (node.op == Op::TailCall) {
        leaveFrame();
        StackFrame::moveReturnAddress(code_.assembly(), recorder_, node.poppedBytes + 8);
        return emitTransfer(node, Inst::kIdJmp);
    }
    if (!machine_.isManaged())
        return emitEpilogue();
    if (!machine_.isRoutine())
        out_.put(Inst::kIdPush, word(kFrame, -8));
    if (node.op == Op::TailJump)
        return emitTransfer(node, Inst::kIdJmp);
    if (node.inputCount == 2)
        out_.put(Inst::kIdMov, wide(kFrame), wide(kCallTarget));
    out_.put(Inst::kIdRet);
}

} // namespace

void emit(Compilation& compilation, const Isa& isa, const MachineFunction& machine) {
    X64Emitter(compilation, isa, machine).run();
}

void link(const Link& link, int64_t distance, uint8_t* out) {
    GapEncoding{gapSize, writeGap}.link(link, distance, out);
}

} // namespace kalua::backend::x64
