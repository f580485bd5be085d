#include "x64/Integers.h"

#include "x64/Conditions.h"
#include "x64/Floats.h"
#include "x64/Vectors.h"

#include <utility>

namespace kalua::backend::x64 {
namespace {

/// Uses `lea` where it saves a move or a shift.
bool emitAddAsAddress(FunctionWriter& out, const NodeReader& in, const Node& node) {
    if (node.form == Form::InMemory)
        return false;
    const x86::Gp to = general(node.resultRegister, node.type);
    if (node.form == Form::Address) {
        out.put(Inst::kIdLea, to, address(in, node, 0));
        return true;
    }
    const MachineOperand& a = in.input(node, 0);
    const MachineOperand& b = in.input(node, 1);
    if (a.reg == node.resultRegister || b.reg == node.resultRegister)
        return false;
    if (b.policy == Policy::Immediate && in.immediate(b) != INT32_MIN) {
        out.put(Inst::kIdLea, to,
                x86::ptr(wide(a.reg), static_cast<int32_t>(node.op == Op::Add ? in.immediate(b)
                                                                              : -in.immediate(b))));
        return true;
    }
    if (node.op == Op::Add && b.reg != kNoRegister) {
        out.put(Inst::kIdLea, to, x86::ptr(wide(a.reg), wide(b.reg)));
        return true;
    }
    return false;
}

/// A two-address instruction. Only moves follow it, so its flags are still there afterwards.
void emitArithmetic(FunctionWriter& out, const NodeReader& in, const Node& node,
                    Inst::Id instruction) {
    if (node.form == Form::InMemory)
        return out.put(instruction, address(in, node, byteSize(node.inputType)),
                       operand(out, in, node, 0, node.inputType));
    const Type type = node.type;
    const Register to = node.resultRegister;
    const Register a = in.input(node, 0).reg;
    out.setZeroFlagOf(instruction == Inst::kIdImul ? nullptr : &node);
    if (to == a || !in.readsRegister(node, 1, to)) {
        out.move(to, a, type);
        out.put(instruction, general(to, type), operand(out, in, node, 1, type));
    } else if (info(node.op).is(OpInfo::kCommutative)) {
        if (in.input(node, 1).reg != to)
            out.put(Inst::kIdMov, general(to, type), operand(out, in, node, 1, type));
        out.put(instruction, general(to, type), general(a, type));
    } else {
        out.move(kScratch, a, type);
        out.put(instruction, general(kScratch, type), operand(out, in, node, 1, type));
        out.move(to, kScratch, type);
    }
}

/// The forms of And that have a better instruction.
bool emitMask(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const Register to = node.resultRegister;
    const Register a = in.input(node, 0).reg;
    if (node.form == Form::InvertedSecond) {
        out.put(Inst::kIdAndn, general(to, node.type), general(in.input(node, 1).reg, node.type),
                general(a, node.type));
        return true;
    }
    if (node.form != Form::Plain || in.input(node, 1).policy != Policy::Immediate ||
        in.immediate(in.input(node, 1)) < 0)
        return false;
    switch (const int64_t bits = in.immediate(in.input(node, 1))) {
    case UINT8_MAX: out.put(Inst::kIdMovzx, narrow(to), x86::gpb(a)); break;
    case UINT16_MAX: out.put(Inst::kIdMovzx, narrow(to), x86::gpw(a)); break;
    case UINT32_MAX: out.put(Inst::kIdMov, narrow(to), narrow(a)); break;
    default:
        out.move(to, a, Type::I32);
        out.put(Inst::kIdAnd, narrow(to), Imm(static_cast<int32_t>(bits)));
        out.setZeroFlagOf(&node);
    }
    return true;
}

void emitMultiply(FunctionWriter& out, const NodeReader& in, const Node& node) {
    if (in.input(node, 1).policy != Policy::Immediate)
        return emitArithmetic(out, in, node, Inst::kIdImul);
    const x86::Gp to = general(node.resultRegister, node.type);
    const Register a = in.input(node, 0).reg;
    const int64_t factor = in.immediate(in.input(node, 1));
    if (node.op == Op::Mul && (factor == 2 || factor == 3 || factor == 5 || factor == 9))
        out.put(Inst::kIdLea, to,
                x86::ptr(wide(a), wide(a), std::countr_zero(static_cast<uint64_t>(factor - 1))));
    else
        out.put(Inst::kIdImul, to, general(a, node.type), Imm(factor));
}

void emitMultiplyHigh(FunctionWriter& out, const NodeReader& in, const Node& node) {
    Register a = in.input(node, 0).reg;
    Register b = in.input(node, 1).reg;
    if (b == kRax)
        std::swap(a, b);
    out.move(kRax, a, node.type);
    out.put(node.op == Op::MulHigh ? Inst::kIdImul : Inst::kIdMul, general(kRdx, node.type),
            general(kRax, node.type), general(b, node.type));
}

// The instruction traps on the divisors 0 and -1, whose answers are a * b and, for a remainder,
// a & ~b; the sign plays no part in either.
void emitDivide(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const Type type = node.type;
    const bool isSigned = node.op == Op::Div || node.op == Op::Rem;
    const x86::Gp rax = general(kRax, type);
    const x86::Gp rdx = general(kRdx, type);
    const Register given = in.input(node, 1).reg;
    const Register held = given == kRax || given == kRdx ? kScratch : given;
    const x86::Gp divisor = general(held, type);
    const bool mayBeZero = node.form != Form::NonZeroDivisor;
    const Label special = out.newLabel();
    const Label done = out.newLabel();
    out.move(held, given, type);
    out.move(kRax, in.input(node, 0).reg, type);
    if (isSigned) {
        if (mayBeZero)
            out.put(Inst::kIdLea, rdx, x86::ptr(wide(held), 1));
        out.put(Inst::kIdCmp, mayBeZero ? rdx : divisor, Imm(mayBeZero ? 1 : -1));
        out.jumpIf(mayBeZero ? CondCode::kBE : CondCode::kE, special);
        out.put(byteSize(type) == 8 ? Inst::kIdCqo : Inst::kIdCdq, rdx, rax);
    } else {
        if (mayBeZero) {
            out.put(Inst::kIdTest, divisor, divisor);
            out.jumpIf(CondCode::kE, special);
        }
        out.loadInteger(kRdx, 0);
    }
    out.put(isSigned ? Inst::kIdIdiv : Inst::kIdDiv, rdx, rax, divisor);
    if (!isSigned && !mayBeZero)
        return;
    out.jump(done);
    out.bind(special);
    if (node.resultRegister == kRax) {
        out.put(Inst::kIdImul, rax, divisor);
    } else {
        out.move(kRdx, held, type);
        out.put(Inst::kIdNot, rdx);
        out.put(Inst::kIdAnd, rdx, rax);
    }
    out.bind(done);
}

void emitShift(FunctionWriter& out, const NodeReader& in, const Node& node, Inst::Id instruction,
               Inst::Id threeAddress) {
    const Type type = node.type;
    const Register to = node.resultRegister;
    const Register a = in.input(node, 0).reg;
    const MachineOperand& count = in.input(node, 1);
    const bool rotates = threeAddress == Inst::kIdRorx;
    if (count.policy == Policy::Immediate) {
        const uint64_t widthMask = byteSize(type) * 8 - 1;
        const uint64_t amount = in.immediate(count) & widthMask;
        if (rotates && out.isModern()) {
            out.put(threeAddress, general(to, type), general(a, type),
                    Imm(node.op == Op::RotateLeft ? (0 - amount) & widthMask : amount));
        } else {
            out.move(to, a, type);
            out.put(instruction, general(to, type), Imm(amount));
        }
    } else if (!rotates && out.isModern()) {
        out.put(threeAddress, general(to, type), general(a, type), general(count.reg, type));
    } else {
        const Register work = to == kRcx || to == count.reg ? kScratch : to;
        out.move(work, a, type);
        out.move(kRcx, count.reg, Type::I32);
        out.put(instruction, general(work, type), x86::cl);
        out.move(to, work, type);
    }
}

void emitCountZeros(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const bool leading = node.op == Op::CountLeadingZeros;
    const x86::Gp to = general(node.resultRegister, node.type);
    const x86::Gp a = general(in.input(node, 0).reg, node.type);
    if (out.isModern())
        return out.put(leading ? Inst::kIdLzcnt : Inst::kIdTzcnt, to, a);
    // The scans give a bit's index, and set the zero flag if there is none. Leading zeros are that
    // index with its bits flipped, so for them "none" must be what flips to the width.
    const uint32_t width = byteSize(node.type) * 8;
    out.put(leading ? Inst::kIdBsr : Inst::kIdBsf, general(kScratch, node.type), a);
    out.put(Inst::kIdMov, to.r32(), Imm(leading ? 2 * width - 1 : width));
    out.put(Inst::kIdCmovnz, to.r32(), narrow(kScratch));
    if (leading)
        out.put(Inst::kIdXor, to.r32(), Imm(width - 1));
}

void emitPopCount(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const Type type = node.type;
    const x86::Gp to = general(node.resultRegister, type);
    if (out.isModern())
        return out.put(Inst::kIdPopcnt, to, general(in.input(node, 0).reg, type));
    // Sums neighbouring fields of 1, 2 and 4 bits; a multiplication then adds up the bytes.
    const auto everyByte = [&](uint64_t byte) {
        return out.pooled(byte * 0x0101010101010101, byteSize(type));
    };
    const x86::Gp other = general(kScratch, type);
    out.move(node.resultRegister, in.input(node, 0).reg, type);
    for (const auto& [shift, fields] :
         {std::pair(1, 0x55), std::pair(2, 0x33), std::pair(4, 0x0f)}) {
        out.put(Inst::kIdMov, other, to);
        out.put(Inst::kIdShr, other, Imm(shift));
        out.put(Inst::kIdAnd, other, everyByte(fields));
        out.put(Inst::kIdAnd, to, everyByte(fields));
        out.put(Inst::kIdAdd, to, other);
    }
    out.put(Inst::kIdImul, to, everyByte(1));
    out.put(Inst::kIdShr, to, Imm(byteSize(type) * 8 - 8));
}

void emitLoad(FunctionWriter& out, const NodeReader& in, const Node& node) {
    if (node.access != Access::Full && hasLanes(node.type))
        return emitPackedLoad(out, in, node);
    const x86::Mem memory = address(in, node, byteSize(node.access, node.type));
    if (node.access == Access::Full)
        return out.load(node.resultRegister, in.addressOf(node), node.type);
    const bool isHalf = byteSize(node.access, node.type) == 4;
    if (extendsSign(node.access)) {
        return out.put(isHalf ? Inst::kIdMovsxd : Inst::kIdMovsx,
                       general(node.resultRegister, node.type), memory);
    }
    out.put(isHalf ? Inst::kIdMov : Inst::kIdMovzx, narrow(node.resultRegister), memory);
}

void emitStore(FunctionWriter& out, const NodeReader& in, const Node& node) {
    if (node.access != Access::Full && hasLanes(node.inputType))
        return emitPackedStore(out, in, node);
    const uint32_t size = byteSize(node.access, node.inputType);
    const x86::Mem memory = address(in, node, size);
    const MachineOperand& value = in.input(node, 0);
    if (value.policy == Policy::Immediate) {
        const int64_t bits = in.immediate(value);
        out.put(Inst::kIdMov, memory,
                Imm(size == 1   ? static_cast<int8_t>(bits)
                    : size == 2 ? static_cast<int16_t>(bits)
                                : bits));
    } else if (size >= 4) {
        out.store(in.addressOf(node), value.reg,
                  node.access == Access::Full ? node.inputType : Type::I32);
    } else {
        out.put(Inst::kIdMov, memory,
                size == 1 ? x86::Gp(x86::gpb(value.reg)) : x86::Gp(x86::gpw(value.reg)));
    }
}

} // namespace

void emitNode(FunctionWriter& out, const NodeReader& in, Exits& exits, const Node& node) {
    const Register to = node.resultRegister;
    const Type type = node.type;

    const auto inPlace = [&](Inst::Id instruction) {
        out.move(to, in.input(node, 0).reg, type);
        out.put(instruction, general(to, type));
    };
    switch (node.op) {
    case Op::Add:
        return emitAddAsAddress(out, in, node) ? void()
                                               : emitArithmetic(out, in, node, Inst::kIdAdd);
    case Op::Sub:
        return emitAddAsAddress(out, in, node) ? void()
                                               : emitArithmetic(out, in, node, Inst::kIdSub);
    case Op::And:
        return emitMask(out, in, node) ? void() : emitArithmetic(out, in, node, Inst::kIdAnd);
    case Op::Or: return emitArithmetic(out, in, node, Inst::kIdOr);
    case Op::Xor: return emitArithmetic(out, in, node, Inst::kIdXor);
    case Op::Mul: return emitMultiply(out, in, node);
    case Op::MulHigh:
    case Op::MulHighUnsigned: return emitMultiplyHigh(out, in, node);
    case Op::Div:
    case Op::Rem:
    case Op::DivUnsigned:
    case Op::RemUnsigned: return emitDivide(out, in, node);
    case Op::Not: return inPlace(Inst::kIdNot);
    case Op::Neg: return inPlace(Inst::kIdNeg);
    case Op::ByteSwap: return inPlace(Inst::kIdBswap);
    case Op::ShiftLeft: return emitShift(out, in, node, Inst::kIdShl, Inst::kIdShlx);
    case Op::ShiftRight: return emitShift(out, in, node, Inst::kIdShr, Inst::kIdShrx);
    case Op::ShiftRightSigned: return emitShift(out, in, node, Inst::kIdSar, Inst::kIdSarx);
    case Op::RotateLeft: return emitShift(out, in, node, Inst::kIdRol, Inst::kIdRorx);
    case Op::RotateRight: return emitShift(out, in, node, Inst::kIdRor, Inst::kIdRorx);
    case Op::CountLeadingZeros:
    case Op::CountTrailingZeros: return emitCountZeros(out, in, node);
    case Op::PopCount: return emitPopCount(out, in, node);
    case Op::SignExtend8:
        return out.put(Inst::kIdMovsx, general(to, type), x86::gpb(in.input(node, 0).reg));
    case Op::SignExtend16:
        return out.put(Inst::kIdMovsx, general(to, type), x86::gpw(in.input(node, 0).reg));
    case Op::SignExtend:
        return out.put(Inst::kIdMovsxd, wide(to), operand(out, in, node, 0, Type::I32));
    case Op::ZeroExtend:
    case Op::Truncate:
        if (node.op == Op::Truncate || in.input(node, 0).reg != to)
            out.put(Inst::kIdMov, narrow(to), operand(out, in, node, 0, Type::I32));
        return;
    case Op::CheckedAdd:
    case Op::CheckedSub:
    case Op::CheckedMul:
        node.op == Op::CheckedMul
            ? emitMultiply(out, in, node)
            : emitArithmetic(out, in, node,
                             node.op == Op::CheckedAdd ? Inst::kIdAdd : Inst::kIdSub);
        return out.jumpIf(CondCode::kO, exits.labelFor(node));
    case Op::Compare: return emitCompare(out, in, node);
    case Op::Select:
        return isInteger(type) ? emitSelect(out, in, node) : emitFloatSelect(out, in, node);
    case Op::Load: return emitLoad(out, in, node);
    case Op::Store: return emitStore(out, in, node);
    case Op::EndWideVectors: return out.isModern() ? out.put(Inst::kIdVzeroupper) : void();
    default: return emitFloat(out, in, node);
    }
}

} // namespace kalua::backend::x64
