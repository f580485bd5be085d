// Integer operations, loads and stores on arm64.
#include "a64/A64Emitter.h"

#include "ir/Semantics.h"

namespace kalua::backend::a64 {

using enum Inst::Id;

void A64Emitter::emitNode(const Node& node) {
    const Register to = node.resultRegister;
    const auto unary = [&](Inst::Id instruction) {
        emit_(instruction, result(node), operand(node, 0));
    };
    const auto binary = [&](Inst::Id instruction) {
        emit_(instruction, result(node), operand(node, 0), operand(node, 1));
    };
    const auto extend = [&](Inst::Id instruction) {
        emit_(instruction, result(node), narrow(input(node, 0).reg));
    };
    switch (node.op) {
    case Op::Add:
    case Op::Sub: return emitAdd(node, node.op == Op::Sub, false);
    case Op::And: return emitLogical(node, node.form == Form::InvertedSecond ? kIdBic : kIdAnd);
    case Op::Or: return emitLogical(node, kIdOrr);
    case Op::Xor: return emitLogical(node, kIdEor);
    case Op::Mul: return emitMultiply(node);
    case Op::MulHigh:
    case Op::MulHighUnsigned: return emitMultiplyHigh(node);
    case Op::Div: return binary(kIdSdiv);
    case Op::DivUnsigned: return binary(kIdUdiv);
    case Op::Rem: return emitRemainder(node, kIdSdiv);
    case Op::RemUnsigned: return emitRemainder(node, kIdUdiv);
    case Op::Not: return unary(kIdMvn);
    case Op::Neg: return unary(kIdNeg);
    case Op::ByteSwap: return unary(kIdRev);
    case Op::ShiftLeft: return emitShift(node, kIdLsl);
    case Op::ShiftRight: return emitShift(node, kIdLsr);
    case Op::ShiftRightSigned: return emitShift(node, kIdAsr);
    case Op::RotateLeft:
    case Op::RotateRight: return emitShift(node, kIdRor);
    case Op::CountLeadingZeros: return unary(kIdClz);
    case Op::CountTrailingZeros: unary(kIdRbit); return emit_(kIdClz, result(node), result(node));
    case Op::PopCount: return emitPopCount(node);
    case Op::SignExtend8: return extend(kIdSxtb);
    case Op::SignExtend16: return extend(kIdSxth);
    case Op::SignExtend: return extend(kIdSxtw);
    case Op::ZeroExtend: return move(to, input(node, 0).reg, Type::I32);
    case Op::Truncate: return unary(kIdMov);
    case Op::CheckedAdd:
    case Op::CheckedSub:
        emitAdd(node, node.op == Op::CheckedSub, true);
        return jumpIf(CondCode::kVS, exitLabel());
    case Op::CheckedMul:
        emit_(kIdSmull, wide(kScratch), operand(node, 0), operand(node, 1));
        compareWithNarrow();
        move(to, kScratch, Type::I32);
        return jumpIf(CondCode::kNE, exitLabel());
    case Op::Compare: return putIf(emitComparison(node, true), kIdCset, result(node));
    case Op::Select: return emitSelect(node);
    case Op::EndWideVectors: return;
    case Op::Load:
        if (node.access != Access::Full && hasLanes(node.type)) {
            return emitPackedLoad(node);
        }
        return write_.transfer(loadOf(to, node.type, node.access), result(node), addressOf(node));
    case Op::Store: return emitStore(node);
    case Op::Unreachable: return emit_(kIdBrk, Imm(0));
    default: return emitFloat(node);
    }
}

void A64Emitter::emitAdd(const Node& node, bool subtracts, bool setsFlags) {
    if (node.form == Form::Address) {
        computeAddress(node.resultRegister, addressOf(node));
    } else if (node.form == Form::Product) {
        emit_(subtracts ? kIdMsub : kIdMadd, result(node), operand(node, 1), operand(node, 2),
              operand(node, 0));
    } else if (input(node, 1).policy == Policy::Immediate) {
        const int64_t constant = immediate(input(node, 1));
        write_.addImmediate(general(node.resultRegister, node.type),
                            general(input(node, 0).reg, node.type),
                            subtracts ? -constant : constant, setsFlags);
    } else {
        emitCombined(node,
                     subtracts ? (setsFlags ? kIdSubs : kIdSub) : (setsFlags ? kIdAdds : kIdAdd));
    }
}

/// An operation on two registers, the second of which may be shifted or extended first.
void A64Emitter::emitCombined(const Node& node, Inst::Id instruction) {
    const auto with = [&](arm::ShiftOp shift) {
        write_.shifted({shift, node.scale}, instruction, result(node), operand(node, 0),
                       operand(node, 1));
    };
    switch (node.inner) {
    case Op::ShiftLeft: return with(arm::ShiftOp::kLSL);
    case Op::ShiftRight: return with(arm::ShiftOp::kLSR);
    case Op::ShiftRightSigned: return with(arm::ShiftOp::kASR);
    case Op::SignExtend: return with(arm::ShiftOp::kSXTW);
    default: emit_(instruction, result(node), operand(node, 0), operand(node, 1));
    }
}

void A64Emitter::emitLogical(const Node& node, Inst::Id instruction) {
    if (input(node, 1).policy != Policy::Immediate) {
        return emitCombined(node, instruction);
    }
    const auto bits = static_cast<uint64_t>(ir_[input(node, 1).value].immediate);
    if (node.form == Form::BitField) {
        return emit_(kIdUbfx, result(node), operand(node, 0), Imm(node.scale),
                     Imm(std::popcount(bits)));
    }
    emit_(instruction, result(node), operand(node, 0), Imm(bits));
}

void A64Emitter::emitMultiply(const Node& node) {
    if (input(node, 1).policy != Policy::Immediate) {
        return emitCombined(node, kIdMul);
    }
    const auto factor = static_cast<uint64_t>(immediate(input(node, 1)));
    write_.shifted(arm::lsl(std::countr_zero(factor - 1)), kIdAdd, result(node), operand(node, 0),
                   operand(node, 0));
}

void A64Emitter::emitMultiplyHigh(const Node& node) {
    const bool isSigned = node.op == Op::MulHigh;
    const arm::Gp to = wide(node.resultRegister);
    if (node.type != Type::I32) {
        return emit_(isSigned ? kIdSmulh : kIdUmulh, to, operand(node, 0), operand(node, 1));
    }
    emit_(isSigned ? kIdSmull : kIdUmull, to, operand(node, 0), operand(node, 1));
    emit_(kIdLsr, to, to, Imm(32));
}

void A64Emitter::emitRemainder(const Node& node, Inst::Id division) {
    const arm::Gp quotient = general(kScratch, node.type);
    emit_(division, quotient, operand(node, 0), operand(node, 1));
    emit_(kIdMsub, result(node), quotient, operand(node, 1), operand(node, 0));
}

// There is no left rotation, so that one goes right by the negated count.
void A64Emitter::emitShift(const Node& node, Inst::Id instruction) {
    const bool negates = node.op == Op::RotateLeft;
    const MachineOperand& count = input(node, 1);
    if (count.policy == Policy::Immediate) {
        const auto amount = static_cast<uint64_t>(immediate(count));
        return emit_(instruction, result(node), operand(node, 0),
                     Imm((negates ? 0 - amount : amount) % bitWidth(node.type)));
    }
    if (negates) {
        emit_(kIdNeg, narrow(kScratch), narrow(count.reg));
    }
    emit_(instruction, result(node), operand(node, 0),
          general(negates ? kScratch : count.reg, node.type));
}

void A64Emitter::emitPopCount(const Node& node) {
    const arm::Vec work = vector(kVectorScratch);
    move(kVectorScratch, input(node, 0).reg, node.type);
    emit_(kIdCnt_v, work.b8(), work.b8());
    emit_(kIdAddv_v, work.b(), work.b8());
    move(node.resultRegister, kVectorScratch, Type::I32);
}

void A64Emitter::emitStore(const Node& node) {
    if (node.access != Access::Full && hasLanes(node.inputType)) {
        return emitPackedStore(node);
    }
    const MachineOperand& value = input(node, 0);
    const bool isZero = value.policy == Policy::Immediate;
    const Transfer kind = storeOf(isZero ? kScratch : value.reg, node.inputType, node.access);
    write_.transfer(kind, isZero ? zero(node.inputType) : typed(value.reg, node.inputType),
                    addressOf(node));
}

} // namespace kalua::backend::a64
