// Frames and calls on arm64. The code of every other node starts in Integers.cpp.
//
// A C frame, from the stack pointer up: arguments of calls, the reserved bytes (Frame), spill
// slots, and what StackFrame.h saves.
#include "a64/Conditions.h"
#include "a64/Encoding.h"
#include "a64/Integers.h"
#include "a64/StackFrame.h"
#include "emit/Emitter.h"

namespace kalua::backend::a64 {
namespace {

class A64Emitter final : public Emitter {
public:
    A64Emitter(Compilation& compilation, const Isa& isa, const MachineFunction& machine)
        : Emitter(compilation, isa, machine, asmjit::Arch::kAArch64, {gapSize, writeGap}, gapText) {
    }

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
    void emitTransfer(const Node& node, bool isCall);
    void leaveFrame(uint32_t poppedBytes);

    void emitTrap() override { out_.put(Inst::kIdUdf, Imm(0)); }
    void emitNode(const Node& node) override { a64::emitNode(out_, in_, exits_, node); }
    void emitBranch(const Node& node, bool when, Label target) override {
        a64::emitBranch(out_, in_, node, when, target);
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
    void loadAddress(Register reg, uint64_t bits, Value literal) override {
        out_.loadAddress(reg, bits, literal);
    }

    FunctionWriter out_{code_};
    std::optional<StackFrame> frame_;
};

void A64Emitter::layOutFrame(FramePlan plan) {
    frame_.emplace(plan);
    in_.setIncomingOffset(frame_->size());
    entryRule_ = frame_->entryRule();
    bodyRule_ = frame_->bodyRule();
    recorder_.setSlots(frame_->slots());
}

void A64Emitter::emitPrologue() {
    if (machine_.isManaged())
        return out_.store({kFrame, -8}, kLink);
    frame_->enter(out_, recorder_);
}

void A64Emitter::leaveFrame(uint32_t poppedBytes) {
    if (!isFrameless())
        frame_->leave(out_, recorder_, poppedBytes);
}

void A64Emitter::emitEpilogue() {
    leaveFrame(machine_.incomingBytes);
    out_.put(Inst::kIdRet, wide(kLink));
}

void A64Emitter::emitRangeCheck(Register index, uint32_t count, Label otherwise) {
    if (isArithmeticImmediate(count)) {
        out_.put(Inst::kIdCmp, narrow(index), Imm(count));
    } else {
        out_.loadInteger(kScratch, count);
        out_.put(Inst::kIdCmp, narrow(index), narrow(kScratch));
    }
    out_.jumpIf(CondCode::kHS, otherwise);
}

void A64Emitter::emitTableJump(Register index) {
    out_.computeAddress(kScratch, {kScratch, 0, index, 3});
    out_.load(kAssist, {kScratch});
    out_.put(Inst::kIdAdd, wide(kScratch), wide(kScratch), wide(kAssist));
    out_.put(Inst::kIdBr, wide(kScratch));
}

void A64Emitter::emitStackCheck(Label overflow) {
    out_.computeAddress(kScratch, {kFrame, int64_t{machine_.frameBytes()} + ir_.outgoingBytes});
    out_.load(kAssist, {kContext, managed_.stackLimit});
    out_.put(Inst::kIdCmp, wide(kScratch), wide(kAssist));
    out_.jumpIf(CondCode::kHI, overflow);
}

void A64Emitter::emitStubTransfer(uint32_t stub, int32_t helper, bool isCall) {
    out_.loadInteger(kScratch, static_cast<uint64_t>(helper));
    out_.load(kAssist, stubEntry(stub));
    out_.put(isCall ? Inst::kIdBlr : Inst::kIdBr, wide(kAssist));
}

// Nothing says that the runtime lies within reach of a branch.
void A64Emitter::emitCallAddress(uintptr_t target) {
    out_.loadAddress(kScratch, target, {});
    out_.put(Inst::kIdBlr, wide(kScratch));
}

/// Calls, or jumps to, the node's first input.
void A64Emitter::emitTransfer(const Node& node, bool isCall) {
    const MachineOperand& target = in_.input(node, 0);
    const bool isImmediate = target.policy == Policy::Immediate;
    if (isImmediate &&
        referToFunction({.kind = isCall ? Gap::Kind::Call : Gap::Kind::Jump}, target.value))
        return;
    if (isImmediate)
        build(kScratch, target.value);
    out_.put(isCall ? Inst::kIdBlr : Inst::kIdBr, wide(isImmediate ? kScratch : target.reg));
}

void A64Emitter::emitCall(const Node& node) {
    const Instruction& call = ir_[node.source];
    if (node.op == Op::CallManaged) {
        const int64_t distance = machine_.frameBytes() + call.immediate;
        out_.computeAddress(kFrame, {kFrame, distance});
        markStretch(static_cast<uint32_t>(distance));
        emitTransfer(node, true);
        markSafepoint();
        out_.computeAddress(kFrame, {kFrame, -distance});
        markStretch();
    } else if (call.isSafepoint()) {
        out_.load(kScratch, sharedEntryOf(call));
        out_.put(Inst::kIdBlr, wide(kScratch));
        markSafepoint();
    } else {
        emitTransfer(node, true);
        out_.computeAddress(kStack, {kStack, -int64_t{node.poppedBytes}});
    }
    if (node.type == Type::I32 && node.op != Op::Call)
        out_.put(Inst::kIdMov, narrow(0), narrow(0));
}

void A64Emitter::emitReturn(const Node& node) {
    if (node.op == Op::TailCall) {
        leaveFrame(machine_.incomingBytes - node.poppedBytes);
        return emitTransfer(node, false);
    }
    if (!machine_.isManaged())
        return emitEpilogue();
    if (!machine_.isRoutine())
        out_.load(kLink, {kFrame, -8});
    if (node.op == Op::TailJump)
        return emitTransfer(node, false);
    if (node.inputCount == 2)
        out_.move(kFrame, kCallTarget, Type::I64);
    out_.put(Inst::kIdRet, wide(kLink));
}

} // namespace

void emit(Compilation& compilation, const Isa& isa, const MachineFunction& machine) {
    A64Emitter(compilation, isa, machine).run();
}

void link(const Link& link, int64_t distance, uint8_t* out) {
    GapEncoding{gapSize, writeGap}.link(link, distance, out);
}

} // namespace kalua::backend::a64
