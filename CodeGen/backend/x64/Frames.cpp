// Frames, calls, moves and operands on x64.
#include "x64/X64Emitter.h"

#include <cstring>

namespace kalua::backend::x64 {
namespace {

using asmjit::Imm;

constexpr uint32_t alignedTo16(uint32_t bytes) { return (bytes + 15) & ~15U; }

} // namespace

void emit(Compilation& compilation, const Isa& isa, const MachineFunction& machine) {
    X64Emitter(compilation, isa, machine).run();
}

X64Emitter::X64Emitter(Compilation& compilation, const Isa& isa, const MachineFunction& machine)
    : Emitter(compilation, isa, machine, asmjit::Arch::kX64, {gapSize, writeGap}), poolIndex_(&scratch_) {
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
        // A page at a time, so as not to step over the guard page.
        constexpr uint32_t kPage = 4096;
        uint32_t remaining = stackBytes_;
        for (; remaining > kPage; remaining -= kPage) {
            put(Inst::kIdSub, x86::rsp, Imm(kPage));
            put(Inst::kIdMov, word(kRsp, 0), x86::rax);
        }
        if (remaining != 0) {
            put(Inst::kIdSub, x86::rsp, Imm(remaining));
        }
    }
    for (const Register reg : narrowParameters()) {
        put(Inst::kIdMov, narrow(reg), narrow(reg));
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
    put(Inst::kIdLea, wide(kScratch), frameBase(Op::Outgoing).cloneAdjusted(ir_.outgoingBytes));
    put(Inst::kIdCmp, wide(kScratch), word(kContext, managed_.stackLimit));
    jumpIf(CondCode::kA, overflow);
}

void X64Emitter::emitStoreStackNeeded() { put(Inst::kIdMov, word(kContext, managed_.stackNeeded), wide(kScratch)); }

void X64Emitter::emitStubTransfer(uint32_t stub, int32_t helper, bool isCall) {
    loadInteger(kScratch, static_cast<uint64_t>(helper));
    put(isCall ? Inst::kIdCall : Inst::kIdJmp, word(kGlobal, managed_.stubTable + 8 * stub));
}

void X64Emitter::emitExitToHandler(uint32_t id, uint32_t words) {
    const CompileOptions& options = compilation_.options;
    loadAddress(kRdi, reinterpret_cast<uintptr_t>(options.exitData));
    loadInteger(kRsi, id);
    put(Inst::kIdMov, x86::rdx, x86::rsp);
    loadInteger(kRcx, words);
    loadAddress(kRax, reinterpret_cast<uintptr_t>(options.exitHandler));
    put(Inst::kIdCall, x86::rax);
    if (isFloat(ir_.result)) {
        emitCopy(Location::in(kFirstVector), Location::in(kRax), ir_.result);
    }
    emitEpilogue();
}

/// Calls, or jumps to, the node's first input.
void X64Emitter::emitTransfer(const Node& node, Inst::Id instruction) {
    const Operand& target = input(node, 0);
    if (target.policy != Policy::Immediate) {
        put(instruction, operand(node, 0, Type::I64));
    } else if (ir_[target.value].op == Op::Self) {
        addGap({.kind = instruction == Inst::kIdCall ? Gap::Kind::Call : Gap::Kind::Jump, .target = entry_});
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
    } else if (call.isRuntime) {
        put(Inst::kIdCall, word(kGlobal, managed_.stubTable + 8 * kRuntimeStub));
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
    put(Inst::kIdPush, word(kFrame, -8));
    if (node.op == Op::TailJump) {
        return emitTransfer(node, Inst::kIdJmp);
    }
    if (node.inputCount == 2) {
        put(Inst::kIdMov, wide(kFrame), wide(kCallTarget));
    }
    put(Inst::kIdRet);
}

// Moves.

void X64Emitter::emitCopy(Location to, Location from, Type type) {
    const Sse across = byteSize(type) == 8 ? Sse{Inst::kIdMovq, Inst::kIdVmovq} : Sse{Inst::kIdMovd, Inst::kIdVmovd};
    if (to.isMemory()) {
        store(memoryAt(to, byteSize(type)), from.reg(), type);
    } else if (from.isMemory()) {
        load(to.reg(), memoryAt(from, byteSize(type)), type);
    } else if (from.isFloating()) {
        build(to.reg(), from.floating());
    } else if (isVector(to.reg()) == isVector(from.reg())) {
        move(to.reg(), from.reg(), type);
    } else if (isVector(to.reg())) {
        put(pick(across), xmm(to.reg()), general(from.reg(), type));
    } else {
        put(pick(across), general(to.reg(), type), xmm(from.reg()));
    }
}

void X64Emitter::move(Register to, Register from, Type type) {
    if (to == from) {
        return;
    }
    if (isVector(to)) {
        put(pick({Inst::kIdMovaps, Inst::kIdVmovaps}), xmm(to), xmm(from));
    } else {
        put(Inst::kIdMov, general(to, type), general(from, type));
    }
}

static Sse vectorMove(Type type) {
    switch (byteSize(type)) {
    case 4: return {Inst::kIdMovss, Inst::kIdVmovss};
    case 8: return {Inst::kIdMovsd, Inst::kIdVmovsd};
    default: return {Inst::kIdMovups, Inst::kIdVmovups};
    }
}

void X64Emitter::load(Register reg, x86::Mem memory, Type type) {
    isVector(reg) ? put(pick(vectorMove(type)), xmm(reg), memory) : put(Inst::kIdMov, general(reg, type), memory);
}

void X64Emitter::store(x86::Mem memory, Register reg, Type type) {
    isVector(reg) ? put(pick(vectorMove(type)), memory, xmm(reg)) : put(Inst::kIdMov, memory, general(reg, type));
}

void X64Emitter::loadInteger(Register reg, uint64_t bits) {
    if (bits == 0) {
        put(Inst::kIdXor, narrow(reg), narrow(reg));
    } else {
        put(Inst::kIdMov, bits <= UINT32_MAX ? narrow(reg) : wide(reg), Imm(bits));
    }
}

void X64Emitter::loadAddress(Register reg, uint64_t bits) { put(Inst::kIdMovabs, wide(reg), Imm(bits)); }

void X64Emitter::build(Register reg, Value floating) {
    const Instruction& value = ir_[floating];
    const auto bits = static_cast<uint64_t>(value.immediate);
    if (isVector(reg)) {
        if (value.op != Op::Constant) {
            build(kScratch, floating);
            emitCopy(Location::in(reg), Location::in(kScratch), Type::I64);
        } else if (bits == 0) {
            binary({Inst::kIdXorps, Inst::kIdVxorps}, reg, reg, xmm(reg));
        } else {
            load(reg, pooled(bits, byteSize(value.type), floating), value.type);
        }
        return;
    }
    switch (value.op) {
    case Op::Constant: return loadInteger(reg, bits);
    case Op::Address: return loadAddress(reg, bits);
    case Op::Self: return addGap({.kind = Gap::Kind::Address, .reg = reg, .target = entry_});
    case Op::Context: return move(reg, kContext, Type::I64);
    case Op::Global: return move(reg, kGlobal, Type::I64);
    default: return put(Inst::kIdLea, wide(reg), frameBase(value.op));
    }
}

// Operands.

x86::Mem X64Emitter::frameBase(Op op) const {
    if (!machine_.isManaged()) {
        return x86::ptr(x86::rsp, static_cast<int32_t>(alignedTo16(machine_.argumentBytes)));
    }
    return x86::ptr(wide(kFrame), op == Op::Outgoing ? static_cast<int32_t>(machine_.frameBytes()) : 0);
}

x86::Mem X64Emitter::memoryAt(Location location, uint32_t size) const {
    x86::Mem memory = location.kind == Location::Kind::Frame ? frameBase(Op::Frame) : x86::ptr(x86::rsp);
    if (location.kind == Location::Kind::Incoming) {
        memory.addOffset(stackBytes_ + 8 * (registersToSave().size() + 1));
    }
    memory.addOffset(location.index);
    memory.setSize(size);
    return memory;
}

x86::Mem X64Emitter::address(const Node& node, uint32_t size) const {
    const Operand& base = input(node, node.inputCount);
    x86::Mem memory = base.policy == Policy::Immediate ? frameBase(ir_[base.value].op) : x86::ptr(wide(base.reg));
    if (node.addressCount == 2) {
        memory.setIndex(wide(input(node, node.inputCount + 1).reg), node.scale);
    }
    memory.addOffset(node.offset);
    memory.setSize(size);
    return memory;
}

asmjit::Operand X64Emitter::operand(const Node& node, uint32_t index, Type type) {
    const Operand& source = input(node, index);
    if (source.reg != kNoRegister) {
        return isVector(source.reg) ? asmjit::Operand(xmm(source.reg)) : general(source.reg, type);
    }
    if (source.policy == Policy::Immediate) {
        return Imm(immediate(source));
    }
    if (source.policy == Policy::Loaded) {
        return address(node, byteSize(node.access, type));
    }
    const Location home = machine_.homes[source.value];
    return home.isFloating() ? pooled(ir_[source.value].immediate, byteSize(type), source.value) : memoryAt(home, byteSize(type));
}

/// Whether writing `reg` would change what an input means.
bool X64Emitter::readsRegister(const Node& node, uint32_t index, Register reg) const {
    if (input(node, index).policy != Policy::Loaded) {
        return input(node, index).reg == reg;
    }
    const std::span<const Operand> parts = machine_.operandsOf(node).subspan(node.inputCount, node.addressCount);
    return std::ranges::find(parts, reg, &Operand::reg) != parts.end();
}

// The constant pool, which follows the code.

x86::Mem X64Emitter::pooled(uint64_t bits, uint32_t size, Value literal) {
    const bool isAddress = literal.valid() && ir_[literal].op == Op::Address;
    const uint8_t sizeClass = isAddress ? 0 : std::max(size, 8U);
    const auto [entry, isNew] = poolIndex_.try_emplace({sizeClass, bits}, pool_.size());
    if (isNew) {
        pool_.push(scratch_, {bits, size == 16});
    }
    pendingEntry_ = entry->second;
    pendingLiteral_ = literal;
    return x86::ptr(x86::rip, 0, size);
}

void X64Emitter::referToPool(uint32_t tail) {
    poolReferences_.push(scratch_, {here(), tail, pendingEntry_.value_or(0)});
    pendingEntry_.reset();
    if (pendingLiteral_.valid()) {
        annotate(pendingLiteral_);
    }
}

void X64Emitter::finishCode(std::vector<uint8_t>& code) {
    constexpr uint8_t kTrap = 0xcc;
    for (const bool vectors : {true, false}) {
        const size_t size = vectors ? 16 : 8;
        for (PoolEntry& entry : pool_) {
            if (entry.isVector == vectors) {
                entry.offset = static_cast<uint32_t>((code.size() + size - 1) / size * size);
                code.resize(entry.offset + size, kTrap);
                for (size_t half = 0; half < size; half += sizeof entry.bits) {
                    std::memcpy(&code[entry.offset + half], &entry.bits, sizeof entry.bits);
                }
            }
        }
    }
    for (const PoolReference& reference : poolReferences_) {
        const uint32_t end = layout_.offsetOf(reference.end);
        const uint32_t displacement = pool_[reference.entry].offset - end;
        std::memcpy(&code[end - reference.tail - sizeof displacement], &displacement, sizeof displacement);
    }
}

} // namespace kalua::backend::x64
