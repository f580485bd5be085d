// Frames, calls, moves and operands on x64.
#include "x64/X64Emitter.h"

#include <cstring>

namespace kalua::backend::x64 {
namespace {

using asmjit::Imm;

Sse vectorMove(Type type) {
    switch (byteSize(type)) {
    case 4: return {Inst::kIdMovss, Inst::kIdVmovss};
    case 8: return {Inst::kIdMovsd, Inst::kIdVmovsd};
    default: return {Inst::kIdMovups, Inst::kIdVmovups};
    }
}

} // namespace

void emit(Compilation& compilation, const Isa& isa, const MachineFunction& machine) {
    X64Emitter(compilation, isa, machine).run();
}

X64Emitter::X64Emitter(Compilation& compilation, const Isa& isa, const MachineFunction& machine)
    : Emitter(compilation, isa, machine, asmjit::Arch::kX64, {gapSize, writeGap}) {
    emit_.attach(assembler_);
}

void X64Emitter::emitPrologue() {
    if (machine_.isManaged()) {
        put(Inst::kIdPop, word(kFrame, -8));
    } else {
        for (const Register reg : registersToSave()) {
            put(Inst::kIdPush, wide(reg));
        }
        stackBytes_ = alignedTo16(machine_.argumentBytes) + alignedTo16(machine_.frameBytes());
        if ((stackBytes_ != 0 || makesCalls()) && registersToSave().size() % 2 == 0) {
            stackBytes_ += 8;
        }
        incomingOffset_ = stackBytes_ + 8 * (registersToSave().size() + 1);
        uint32_t remaining = stackBytes_;
        for (; remaining > kProbeInterval; remaining -= kProbeInterval) {
            put(Inst::kIdSub, x86::rsp, Imm(kProbeInterval));
            put(Inst::kIdMov, word(kRsp, 0), x86::rax);
        }
        if (remaining != 0) {
            put(Inst::kIdSub, x86::rsp, Imm(remaining));
        }
        for (const Register reg : narrowParameters()) {
            put(Inst::kIdMov, narrow(reg), narrow(reg));
        }
    }
}

void X64Emitter::emitEpilogue() {
    if (stackBytes_ != 0) {
        put(Inst::kIdAdd, x86::rsp, Imm(stackBytes_));
    }
    for (RegisterSet saved = registersToSave(); !saved.empty(); saved.remove(saved.last())) {
        put(Inst::kIdPop, wide(saved.last()));
    }
    put(Inst::kIdRet);
}

void X64Emitter::emitStackCheck(Label overflow) {
    computeAddress(kScratch, {kFrame, int64_t{machine_.frameBytes()} + ir_.outgoingBytes});
    put(Inst::kIdCmp, wide(kScratch), word(kContext, managed_.stackLimit));
    jumpIf(CondCode::kA, overflow);
}

void X64Emitter::emitStubTransfer(uint32_t stub, int32_t helper, bool isCall) {
    loadInteger(kScratch, static_cast<uint64_t>(helper));
    put(isCall ? Inst::kIdCall : Inst::kIdJmp, memoryAt(stubEntry(stub), 8));
}

void X64Emitter::emitCallAddress(uintptr_t target) {
    loadAddress(kScratch, target, {});
    put(Inst::kIdCall, wide(kScratch));
}

/// Calls, or jumps to, the node's first input.
void X64Emitter::emitTransfer(const Node& node, Inst::Id instruction) {
    const MachineOperand& target = input(node, 0);
    if (target.policy != Policy::Immediate) {
        put(instruction, operand(node, 0, Type::I64));
    } else if (ir_[target.value].op == Op::Self) {
        addGap({.kind = instruction == Inst::kIdCall ? Gap::Kind::Call : Gap::Kind::Jump,
                .target = entry_});
    } else {
        put(instruction, pooled(ir_[target.value].immediate, 8, target.value));
    }
}

void X64Emitter::emitCall(const Node& node) {
    const Instruction& call = ir_[node.source];
    if (node.op == Op::CallManaged) {
        const Imm distance(machine_.frameBytes() + call.immediate);
        put(Inst::kIdAdd, wide(kFrame), distance);
        emitTransfer(node, Inst::kIdCall);
        markSafepoint();
        put(Inst::kIdSub, wide(kFrame), distance);
    } else if (call.isSafepoint()) {
        put(Inst::kIdCall, memoryAt(sharedEntryOf(call), 8));
        markSafepoint();
    } else {
        emitTransfer(node, Inst::kIdCall);
    }
    if (node.type == Type::I32) {
        put(Inst::kIdMov, x86::eax, x86::eax);
    }
}

void X64Emitter::emitReturn(const Node& node) {
    if (!machine_.isManaged()) {
        return emitEpilogue();
    }
    if (!machine_.isRoutine()) {
        put(Inst::kIdPush, word(kFrame, -8));
    }
    if (node.op == Op::TailJump) {
        return emitTransfer(node, Inst::kIdJmp);
    }
    if (node.inputCount == 2) {
        put(Inst::kIdMov, wide(kFrame), wide(kCallTarget));
    }
    put(Inst::kIdRet);
}

// Moves.

void X64Emitter::move(Register to, Register from, Type type) {
    if (to == from) {
        return;
    }
    if (isVector(to) != isVector(from)) {
        const Inst::Id across = pick(byteSize(type) == 8 ? Sse{Inst::kIdMovq, Inst::kIdVmovq}
                                                         : Sse{Inst::kIdMovd, Inst::kIdVmovd});
        isVector(to) ? put(across, xmm(to), general(from, type))
                     : put(across, general(to, type), xmm(from));
    } else if (isVector(to)) {
        put(pick({Inst::kIdMovaps, Inst::kIdVmovaps}), vectorFor(to, type), vectorFor(from, type));
    } else {
        put(Inst::kIdMov, general(to, type), general(from, type));
    }
}

void X64Emitter::load(Register reg, const Place& place, Type type) {
    const x86::Mem memory = memoryAt(place, byteSize(type));
    isVector(reg) ? put(pick(vectorMove(type)), vectorFor(reg, type), memory)
                  : put(Inst::kIdMov, general(reg, type), memory);
}

void X64Emitter::store(const Place& place, Register reg, Type type) {
    const x86::Mem memory = memoryAt(place, byteSize(type));
    isVector(reg) ? put(pick(vectorMove(type)), memory, vectorFor(reg, type))
                  : put(Inst::kIdMov, memory, general(reg, type));
}

void X64Emitter::loadInteger(Register reg, uint64_t bits) {
    if (bits == 0) {
        put(Inst::kIdXor, narrow(reg), narrow(reg));
    } else {
        put(Inst::kIdMov, bits <= UINT32_MAX ? narrow(reg) : wide(reg), Imm(bits));
    }
}

void X64Emitter::loadAddress(Register reg, uint64_t bits, Value /*literal*/) {
    put(Inst::kIdMovabs, wide(reg), Imm(bits));
}

void X64Emitter::loadConstant(Register reg, uint64_t bits, Type type, Value literal) {
    if (!isVector(reg)) {
        loadInteger(reg, bits);
    } else if (bits == 0) {
        binary({Inst::kIdXorps, Inst::kIdVxorps}, reg, reg, xmm(reg));
    } else {
        put(pick(vectorMove(type)), xmm(reg), pooled(bits, byteSize(type), literal));
    }
}

void X64Emitter::computeAddress(Register reg, const Place& place) {
    put(Inst::kIdLea, wide(reg), memoryAt(place, 0));
}

// Operands.

asmjit::Operand X64Emitter::operand(const Node& node, uint32_t index, Type type) {
    const MachineOperand& source = input(node, index);
    if (source.reg != kNoRegister) {
        return isVector(source.reg) ? asmjit::Operand(vectorFor(source.reg, type))
                                    : general(source.reg, type);
    }
    if (source.policy == Policy::Immediate) {
        return Imm(immediate(source));
    }
    if (source.policy == Policy::Loaded) {
        return address(node, byteSize(node.access, type));
    }
    const Location home = machine_.homes[source.value];
    return home.isFloating() ? pooled(ir_[source.value].immediate, byteSize(type), source.value)
                             : memoryAt(placeOf(home), byteSize(type));
}

/// Whether writing `reg` would change what an input means.
bool X64Emitter::readsRegister(const Node& node, uint32_t index, Register reg) const {
    if (input(node, index).policy != Policy::Loaded) {
        return input(node, index).reg == reg;
    }
    const std::span<const MachineOperand> parts =
        machine_.operandsOf(node).subspan(node.inputCount, node.addressCount);
    return std::ranges::find(parts, reg, &MachineOperand::reg) != parts.end();
}

// The constant pool, which follows the code.

x86::Mem X64Emitter::pooled(uint64_t bits, uint32_t size, Value literal) {
    const bool isAddress = literal.valid() && ir_[literal].op == Op::Address;
    pendingConstant_ = isAddress ? pooledAddress(bits) : pooledConstant(bits, size);
    pendingLiteral_ = literal;
    return x86::ptr(x86::rip, 0, size);
}

void X64Emitter::referToPool(uint32_t tail) {
    poolReferences_.push(scratch_, {here(), tail, pendingConstant_});
    pendingConstant_ = {};
    annotate(pendingLiteral_);
}

void X64Emitter::patch(std::span<uint8_t> code) {
    for (const PoolReference& reference : poolReferences_) {
        const uint32_t end = layout_.offsetOf(reference.end);
        const uint32_t displacement = layout_.offsetOf(reference.constant) - end;
        std::memcpy(&code[end - reference.tail - sizeof displacement], &displacement,
                    sizeof displacement);
    }
}

} // namespace kalua::backend::x64
