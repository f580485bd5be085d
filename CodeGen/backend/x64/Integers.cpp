// Integer operations, loads and stores on x64.
#include "x64/X64Emitter.h"

namespace kalua::backend::x64 {

using asmjit::Imm;

void X64Emitter::emitNode(const Node& node) {
    const Register to = node.resultRegister;
    const Type type = node.type;
    isWide_ = type == Type::V256 || node.inputType == Type::V256;
    const auto inPlace = [&](Inst::Id instruction) {
        move(to, input(node, 0).reg, type);
        put(instruction, general(to, type));
    };
    switch (node.op) {
    case Op::Add: return emitAddAsAddress(node) ? void() : emitArithmetic(node, Inst::kIdAdd);
    case Op::Sub: return emitAddAsAddress(node) ? void() : emitArithmetic(node, Inst::kIdSub);
    case Op::And: return emitMask(node) ? void() : emitArithmetic(node, Inst::kIdAnd);
    case Op::Or: return emitArithmetic(node, Inst::kIdOr);
    case Op::Xor: return emitArithmetic(node, Inst::kIdXor);
    case Op::Mul: return emitMultiply(node);
    case Op::MulHigh:
    case Op::MulHighUnsigned: return emitMultiplyHigh(node);
    case Op::Div:
    case Op::Rem:
    case Op::DivUnsigned:
    case Op::RemUnsigned: return emitDivide(node);
    case Op::Not: return inPlace(Inst::kIdNot);
    case Op::Neg: return inPlace(Inst::kIdNeg);
    case Op::ByteSwap: return inPlace(Inst::kIdBswap);
    case Op::ShiftLeft: return emitShift(node, Inst::kIdShl, Inst::kIdShlx);
    case Op::ShiftRight: return emitShift(node, Inst::kIdShr, Inst::kIdShrx);
    case Op::ShiftRightSigned: return emitShift(node, Inst::kIdSar, Inst::kIdSarx);
    case Op::RotateLeft: return emitShift(node, Inst::kIdRol, Inst::kIdRorx);
    case Op::RotateRight: return emitShift(node, Inst::kIdRor, Inst::kIdRorx);
    case Op::CountLeadingZeros:
    case Op::CountTrailingZeros: return emitCountZeros(node);
    case Op::PopCount: return emitPopCount(node);
    case Op::SignExtend8:
        return put(Inst::kIdMovsx, general(to, type), x86::gpb(input(node, 0).reg));
    case Op::SignExtend16:
        return put(Inst::kIdMovsx, general(to, type), x86::gpw(input(node, 0).reg));
    case Op::SignExtend: return put(Inst::kIdMovsxd, wide(to), operand(node, 0, Type::I32));
    case Op::ZeroExtend:
    case Op::Truncate:
        if (node.op == Op::Truncate || input(node, 0).reg != to) {
            put(Inst::kIdMov, narrow(to), operand(node, 0, Type::I32));
        }
        return;
    case Op::CheckedAdd:
    case Op::CheckedSub:
    case Op::CheckedMul:
        node.op == Op::CheckedMul
            ? emitMultiply(node)
            : emitArithmetic(node, node.op == Op::CheckedAdd ? Inst::kIdAdd : Inst::kIdSub);
        return jumpIf(CondCode::kO, exitLabel());
    case Op::Compare: return emitCompare(node);
    case Op::Select: return isInteger(type) ? emitSelect(node) : emitFloatSelect(node);
    case Op::Load: return emitLoad(node);
    case Op::Store: return emitStore(node);
    case Op::EndWideVectors: return isa_.modern ? put(Inst::kIdVzeroupper) : void();
    case Op::Unreachable: return put(Inst::kIdUd2);
    default: return emitFloat(node);
    }
}

/// A two-address instruction. Only moves follow it, so its flags are still there afterwards.
void X64Emitter::emitArithmetic(const Node& node, Inst::Id instruction) {
    if (node.form == Form::InMemory) {
        return put(instruction, address(node, byteSize(node.inputType)),
                   operand(node, 0, node.inputType));
    }
    const Type type = node.type;
    const Register to = node.resultRegister;
    const Register a = input(node, 0).reg;
    zeroFlagOf_ = instruction == Inst::kIdImul ? nullptr : &node;
    if (to == a || !readsRegister(node, 1, to)) {
        move(to, a, type);
        put(instruction, general(to, type), operand(node, 1, type));
    } else if (info(node.op).is(OpInfo::kCommutative)) {
        if (input(node, 1).reg != to) {
            put(Inst::kIdMov, general(to, type), operand(node, 1, type));
        }
        put(instruction, general(to, type), general(a, type));
    } else {
        move(kScratch, a, type);
        put(instruction, general(kScratch, type), operand(node, 1, type));
        move(to, kScratch, type);
    }
}

/// Uses `lea` where it saves a move or a shift.
bool X64Emitter::emitAddAsAddress(const Node& node) {
    if (node.form == Form::InMemory) {
        return false;
    }
    const x86::Gp to = general(node.resultRegister, node.type);
    if (node.form == Form::Address) {
        put(Inst::kIdLea, to, address(node, 0));
        return true;
    }
    const MachineOperand& a = input(node, 0);
    const MachineOperand& b = input(node, 1);
    if (a.reg == node.resultRegister || b.reg == node.resultRegister) {
        return false;
    }
    if (b.policy == Policy::Immediate && immediate(b) != INT32_MIN) {
        put(Inst::kIdLea, to,
            x86::ptr(wide(a.reg),
                     static_cast<int32_t>(node.op == Op::Add ? immediate(b) : -immediate(b))));
        return true;
    }
    if (node.op == Op::Add && b.reg != kNoRegister) {
        put(Inst::kIdLea, to, x86::ptr(wide(a.reg), wide(b.reg)));
        return true;
    }
    return false;
}

/// The forms of And that have a better instruction.
bool X64Emitter::emitMask(const Node& node) {
    const Register to = node.resultRegister;
    const Register a = input(node, 0).reg;
    if (node.form == Form::InvertedSecond) {
        put(Inst::kIdAndn, general(to, node.type), general(input(node, 1).reg, node.type),
            general(a, node.type));
        return true;
    }
    if (node.form != Form::Plain || input(node, 1).policy != Policy::Immediate ||
        immediate(input(node, 1)) < 0) {
        return false;
    }
    switch (const int64_t bits = immediate(input(node, 1))) {
    case UINT8_MAX: put(Inst::kIdMovzx, narrow(to), x86::gpb(a)); break;
    case UINT16_MAX: put(Inst::kIdMovzx, narrow(to), x86::gpw(a)); break;
    case UINT32_MAX: put(Inst::kIdMov, narrow(to), narrow(a)); break;
    default: move(to, a, Type::I32); put(Inst::kIdAnd, narrow(to), Imm(static_cast<int32_t>(bits)));
    }
    return true;
}

void X64Emitter::emitMultiply(const Node& node) {
    if (input(node, 1).policy != Policy::Immediate) {
        return emitArithmetic(node, Inst::kIdImul);
    }
    const x86::Gp to = general(node.resultRegister, node.type);
    const Register a = input(node, 0).reg;
    const int64_t factor = immediate(input(node, 1));
    if (node.op == Op::Mul && (factor == 2 || factor == 3 || factor == 5 || factor == 9)) {
        put(Inst::kIdLea, to,
            x86::ptr(wide(a), wide(a), std::countr_zero(static_cast<uint64_t>(factor - 1))));
    } else {
        put(Inst::kIdImul, to, general(a, node.type), Imm(factor));
    }
}

void X64Emitter::emitMultiplyHigh(const Node& node) {
    Register a = input(node, 0).reg;
    Register b = input(node, 1).reg;
    if (b == kRax) {
        std::swap(a, b);
    }
    move(kRax, a, node.type);
    put(node.op == Op::MulHigh ? Inst::kIdImul : Inst::kIdMul, general(kRdx, node.type),
        general(kRax, node.type), general(b, node.type));
}

// The instruction traps on the divisors 0 and -1, whose answers are a * b and, for a remainder,
// a & ~b; the sign plays no part in either.
void X64Emitter::emitDivide(const Node& node) {
    const Type type = node.type;
    const bool isSigned = node.op == Op::Div || node.op == Op::Rem;
    const x86::Gp rax = general(kRax, type);
    const x86::Gp rdx = general(kRdx, type);
    const x86::Gp divisor = general(kScratch, type);
    const Label special = newLabel();
    const Label done = newLabel();
    move(kScratch, input(node, 1).reg, type);
    move(kRax, input(node, 0).reg, type);
    if (isSigned) {
        put(Inst::kIdLea, rdx, x86::ptr(wide(kScratch), 1));
        put(Inst::kIdCmp, rdx, Imm(1));
        jumpIf(CondCode::kBE, special);
        put(byteSize(type) == 8 ? Inst::kIdCqo : Inst::kIdCdq, rdx, rax);
    } else {
        put(Inst::kIdTest, divisor, divisor);
        jumpIf(CondCode::kE, special);
        loadInteger(kRdx, 0);
    }
    put(isSigned ? Inst::kIdIdiv : Inst::kIdDiv, rdx, rax, divisor);
    jump(done);
    bind(special);
    if (node.resultRegister == kRax) {
        put(Inst::kIdImul, rax, divisor);
    } else {
        move(kRdx, kScratch, type);
        put(Inst::kIdNot, rdx);
        put(Inst::kIdAnd, rdx, rax);
    }
    bind(done);
}

void X64Emitter::emitShift(const Node& node, Inst::Id instruction, Inst::Id threeAddress) {
    const Type type = node.type;
    const Register to = node.resultRegister;
    const Register a = input(node, 0).reg;
    const MachineOperand& count = input(node, 1);
    const bool rotates = threeAddress == Inst::kIdRorx;
    if (count.policy == Policy::Immediate) {
        const uint64_t widthMask = byteSize(type) * 8 - 1;
        const uint64_t amount = immediate(count) & widthMask;
        if (rotates && isa_.modern) {
            put(threeAddress, general(to, type), general(a, type),
                Imm(node.op == Op::RotateLeft ? (0 - amount) & widthMask : amount));
        } else {
            move(to, a, type);
            put(instruction, general(to, type), Imm(amount));
        }
    } else if (!rotates && isa_.modern) {
        put(threeAddress, general(to, type), general(a, type), general(count.reg, type));
    } else {
        const Register work = to == kRcx || to == count.reg ? kScratch : to;
        move(work, a, type);
        move(kRcx, count.reg, Type::I32);
        put(instruction, general(work, type), x86::cl);
        move(to, work, type);
    }
}

void X64Emitter::emitCountZeros(const Node& node) {
    const bool leading = node.op == Op::CountLeadingZeros;
    const x86::Gp to = general(node.resultRegister, node.type);
    const x86::Gp a = general(input(node, 0).reg, node.type);
    if (isa_.modern) {
        return put(leading ? Inst::kIdLzcnt : Inst::kIdTzcnt, to, a);
    }
    // The scans give a bit's index, and set the zero flag if there is none. Leading zeros are that
    // index with its bits flipped, so for them "none" must be what flips to the width.
    const uint32_t width = byteSize(node.type) * 8;
    put(leading ? Inst::kIdBsr : Inst::kIdBsf, general(kScratch, node.type), a);
    put(Inst::kIdMov, to.r32(), Imm(leading ? 2 * width - 1 : width));
    put(Inst::kIdCmovnz, to.r32(), narrow(kScratch));
    if (leading) {
        put(Inst::kIdXor, to.r32(), Imm(width - 1));
    }
}

void X64Emitter::emitPopCount(const Node& node) {
    const Type type = node.type;
    const x86::Gp to = general(node.resultRegister, type);
    if (isa_.modern) {
        return put(Inst::kIdPopcnt, to, general(input(node, 0).reg, type));
    }
    // Sums neighbouring fields of 1, 2 and 4 bits; a multiplication then adds up the bytes.
    const auto everyByte = [&](uint64_t byte) {
        return pooled(byte * 0x0101010101010101, byteSize(type));
    };
    const x86::Gp other = general(kScratch, type);
    move(node.resultRegister, input(node, 0).reg, type);
    for (const auto& [shift, fields] :
         {std::pair(1, 0x55), std::pair(2, 0x33), std::pair(4, 0x0f)}) {
        put(Inst::kIdMov, other, to);
        put(Inst::kIdShr, other, Imm(shift));
        put(Inst::kIdAnd, other, everyByte(fields));
        put(Inst::kIdAnd, to, everyByte(fields));
        put(Inst::kIdAdd, to, other);
    }
    put(Inst::kIdImul, to, everyByte(1));
    put(Inst::kIdShr, to, Imm(byteSize(type) * 8 - 8));
}

void X64Emitter::emitLoad(const Node& node) {
    if (node.access != Access::Full && hasLanes(node.type)) {
        return emitPackedLoad(node);
    }
    const x86::Mem memory = address(node, byteSize(node.access, node.type));
    if (node.access == Access::Full) {
        return load(node.resultRegister, addressOf(node), node.type);
    }
    const bool isSigned = node.access == Access::S8 || node.access == Access::S16;
    put(isSigned ? Inst::kIdMovsx : Inst::kIdMovzx, narrow(node.resultRegister), memory);
}

void X64Emitter::emitStore(const Node& node) {
    if (node.access != Access::Full && hasLanes(node.inputType)) {
        return emitPackedStore(node);
    }
    const uint32_t size = byteSize(node.access, node.inputType);
    const x86::Mem memory = address(node, size);
    const MachineOperand& value = input(node, 0);
    if (value.policy == Policy::Immediate) {
        const int64_t bits = immediate(value);
        put(Inst::kIdMov, memory,
            Imm(size == 1   ? static_cast<int8_t>(bits)
                : size == 2 ? static_cast<int16_t>(bits)
                            : bits));
    } else if (node.access == Access::Full) {
        store(addressOf(node), value.reg, node.inputType);
    } else {
        put(Inst::kIdMov, memory,
            size == 1 ? x86::Gp(x86::gpb(value.reg)) : x86::Gp(x86::gpw(value.reg)));
    }
}

} // namespace kalua::backend::x64
