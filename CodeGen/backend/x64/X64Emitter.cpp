// Frames and calls on x64. The code of every other node starts in Integers.cpp.
//
// A C frame, from the stack pointer up: arguments of calls, the reserved bytes (Frame), spill
// slots, pushed registers, the return address.
#include "emit/Emitter.h"
#include "x64/Conditions.h"
#include "x64/Integers.h"

namespace kalua::backend::x64 {
namespace {

class X64Emitter final : public Emitter {
public:
    X64Emitter(Compilation& compilation, const Isa& isa, const MachineFunction& machine)
        : Emitter(compilation, isa, machine, asmjit::Arch::kX64, {gapSize, writeGap}, gapText) {}

private:
    void emitPrologue() override;
    void emitEpilogue() override;
    void emitStackCheck(Label overflow) override;
    void emitStubTransfer(uint32_t stub, int32_t helper, bool isCall) override;
    void emitCallAddress(uintptr_t target) override;
    void emitCall(const Node& node) override;
    void emitReturn(const Node& node) override;
    void emitTransfer(const Node& node, Inst::Id instruction);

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
    void loadAddress(Register reg, uint64_t bits, Value /*literal*/) override {
        out_.loadAddress(reg, bits);
    }
    void patch(std::span<uint8_t> code) override { out_.patch(code); }

    FunctionWriter out_{code_, isa_, ir_, scratch_};
    /// What a C prologue takes from the stack pointer after its pushes.
    uint32_t stackBytes_ = 0;
};

void X64Emitter::emitPrologue() {
    if (machine_.isManaged()) {
        out_.put(Inst::kIdPop, word(kFrame, -8));
    } else {
        for (const Register reg : registersToSave())
            out_.put(Inst::kIdPush, wide(reg));
        stackBytes_ = alignedTo16(machine_.argumentBytes) + alignedTo16(machine_.frameBytes());
        if ((stackBytes_ != 0 || makesCalls()) && registersToSave().size() % 2 == 0)
            stackBytes_ += 8;
        in_.setIncomingOffset(stackBytes_ + 8 * (registersToSave().size() + 1));
        uint32_t remaining = stackBytes_;
        for (; remaining > kProbeInterval; remaining -= kProbeInterval) {
            out_.put(Inst::kIdSub, x86::rsp, Imm(kProbeInterval));
            out_.put(Inst::kIdMov, word(kRsp, 0), x86::rax);
        }
        if (remaining != 0)
            out_.put(Inst::kIdSub, x86::rsp, Imm(remaining));
        for (const Register reg : narrowParameters())
            out_.put(Inst::kIdMov, narrow(reg), narrow(reg));
    }
}

void X64Emitter::emitEpilogue() {
    if (stackBytes_ != 0)
        out_.put(Inst::kIdAdd, x86::rsp, Imm(stackBytes_));
    for (RegisterSet saved = registersToSave(); !saved.empty(); saved.remove(saved.last()))
        out_.put(Inst::kIdPop, wide(saved.last()));
    out_.put(Inst::kIdRet);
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
}

/// Calls, or jumps to, the node's first input.
void X64Emitter::emitTransfer(const Node& node, Inst::Id instruction) {
    const MachineOperand& target = in_.input(node, 0);
    if (target.policy != Policy::Immediate) {
        out_.put(instruction, operand(out_, in_, node, 0, Type::I64));
    } else if (ir_[target.value].op == Op::Self) {
        code_.addGap({.kind = instruction == Inst::kIdCall ? Gap::Kind::Call : Gap::Kind::Jump,
                      .target = code_.entry()});
    } else {
        out_.put(instruction, out_.pooled(ir_[target.value].immediate, 8, target.value));
    }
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
    }
    if (node.type == Type::I32)
        out_.put(Inst::kIdMov, x86::eax, x86::eax);
}

void X64Emitter::emitReturn(const Node& node) {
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

} // namespace kalua::backend::x64
