#include "x64/FunctionWriter.h"

#include <cstring>

namespace kalua::backend::x64 {
namespace {

Sse vectorMove(Type type) {
    switch (byteSize(type)) {
    case 4: return {Inst::kIdMovss, Inst::kIdVmovss};
    case 8: return {Inst::kIdMovsd, Inst::kIdVmovsd};
    default: return {Inst::kIdMovups, Inst::kIdVmovups};
    }
}

} // namespace

void FunctionWriter::binary(Sse instruction, Register to, Register a, const asmjit::Operand& b,
                            bool commutative) {
    if (isModern_) {
        const Type type = adapter::isYmm(b) ? Type::V256 : Type::V128;
        put(instruction.vex, vectorFor(to, type), vectorFor(a, type), b);
    } else if (to == a || b != xmm(to)) {
        move(to, a, Type::V128);
        put(instruction.legacy, xmm(to), b);
    } else if (commutative) {
        put(instruction.legacy, xmm(to), xmm(a));
    } else {
        move(vectorScratch_, a, Type::V128);
        put(instruction.legacy, xmm(vectorScratch_), b);
        move(to, vectorScratch_, Type::V128);
    }
}

void FunctionWriter::move(Register to, Register from, Type type) {
    if (to == from)
        return;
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

void FunctionWriter::load(Register reg, const Place& place, Type type) {
    const x86::Mem memory = memoryAt(place, byteSize(type));
    isVector(reg) ? put(pick(vectorMove(type)), vectorFor(reg, type), memory)
                  : put(Inst::kIdMov, general(reg, type), memory);
}

void FunctionWriter::store(const Place& place, Register reg, Type type) {
    const x86::Mem memory = memoryAt(place, byteSize(type));
    isVector(reg) ? put(pick(vectorMove(type)), memory, vectorFor(reg, type))
                  : put(Inst::kIdMov, memory, general(reg, type));
}

void FunctionWriter::loadInteger(Register reg, uint64_t bits) {
    if (bits == 0)
        put(Inst::kIdXor, narrow(reg), narrow(reg));
    else
        put(Inst::kIdMov, bits <= UINT32_MAX ? narrow(reg) : wide(reg), Imm(bits));
}

void FunctionWriter::loadAddress(Register reg, uint64_t bits) {
    put(Inst::kIdMovabs, wide(reg), Imm(bits));
    code_.listing().endsInAddress(bits);
}

void FunctionWriter::loadConstant(Register reg, uint64_t bits, Type type, Value literal) {
    if (!isVector(reg))
        loadInteger(reg, bits);
    else if (bits == 0)
        binary({Inst::kIdXorps, Inst::kIdVxorps}, reg, reg, xmm(reg));
    else
        put(pick(vectorMove(type)), xmm(reg), pooled(bits, byteSize(type), literal));
}

void FunctionWriter::computeAddress(Register reg, const Place& place) {
    put(Inst::kIdLea, wide(reg), memoryAt(place, 0));
}

x86::Mem FunctionWriter::pooled(uint64_t bits, uint32_t size, Value literal) {
    const bool isAddress = literal.valid() && ir_[literal].op == Op::Address;
    pendingConstant_ = isAddress ? code_.pooledAddress(bits) : code_.pooledConstant(bits, size);
    pendingLiteral_ = literal;
    return x86::ptr(x86::rip, 0, size);
}

void FunctionWriter::referToPool(uint32_t tail) {
    poolReferences_.push(scratch_, {code_.here(), tail, pendingConstant_});
    pendingConstant_ = {};
    code_.listing().annotate(pendingLiteral_);
}

void FunctionWriter::patch(std::span<uint8_t> code) {
    for (const PoolReference& reference : poolReferences_) {
        const uint32_t end = code_.offsetOf(reference.end);
        const uint32_t displacement = code_.offsetOf(reference.constant) - end;
        std::memcpy(&code[end - reference.tail - sizeof displacement], &displacement,
                    sizeof displacement);
    }
}

asmjit::Operand operand(FunctionWriter& out, const NodeReader& in, const Node& node, uint32_t index,
                        Type type) {
    const MachineOperand& source = in.input(node, index);
    if (source.reg != kNoRegister)
        return isVector(source.reg) ? asmjit::Operand(vectorFor(source.reg, type))
                                    : general(source.reg, type);
    if (source.policy == Policy::Immediate)
        return in.ir()[source.value].op == Op::Stack ? asmjit::Operand(x86::rsp)
                                                     : Imm(in.immediate(source));
    if (source.policy == Policy::Loaded)
        return address(in, node, byteSize(node.access, type));
    const Location home = in.homeOf(source.value);
    return home.isFloating()
               ? out.pooled(in.ir()[source.value].immediate, byteSize(type), source.value)
               : memoryAt(in.placeOf(home), byteSize(type));
}

} // namespace kalua::backend::x64
