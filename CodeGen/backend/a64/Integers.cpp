#include "a64/Integers.h"

#include "a64/Conditions.h"
#include "a64/Floats.h"
#include "a64/Vectors.h"
#include "ir/Semantics.h"

namespace kalua::backend::a64 {
namespace {

using namespace Inst;

/// An operation on two registers, the second of which may be shifted or extended first.
void emitCombined(FunctionWriter& out, const NodeReader& in, const Node& node,
                  Inst::Id instruction) {
    const auto with = [&](arm::ShiftOp shift) {
        out.shifted({shift, node.scale}, instruction, result(node), operand(in, node, 0),
                    operand(in, node, 1));
    };
    switch (node.inner) {
    case Op::ShiftLeft: return with(arm::ShiftOp::kLSL);
    case Op::ShiftRight: return with(arm::ShiftOp::kLSR);
    case Op::ShiftRightSigned: return with(arm::ShiftOp::kASR);
    case Op::SignExtend:
        return out.shifted(arm::sxtw(node.scale), instruction, result(node), operand(in, node, 0),
                           adapter::extended(in.input(node, 1).reg));
    default: out.put(instruction, result(node), operand(in, node, 0), operand(in, node, 1));
    }
}

void emitAdd(FunctionWriter& out, const NodeReader& in, const Node& node, bool subtracts,
             bool setsFlags) {
    if (node.form == Form::Address) {
        out.computeAddress(node.resultRegister, in.addressOf(node));
    } else if (node.form == Form::Product) {
        out.put(subtracts ? kIdMsub : kIdMadd, result(node), operand(in, node, 1),
                operand(in, node, 2), operand(in, node, 0));
    } else if (in.input(node, 1).policy == Policy::Immediate) {
        const int64_t constant = in.immediate(in.input(node, 1));
        out.addImmediate(general(node.resultRegister, node.type),
                         general(in.input(node, 0).reg, node.type),
                         subtracts ? -constant : constant, setsFlags);
    } else {
        emitCombined(out, in, node,
                     subtracts ? (setsFlags ? kIdSubs : kIdSub) : (setsFlags ? kIdAdds : kIdAdd));
    }
}

void emitLogical(FunctionWriter& out, const NodeReader& in, const Node& node,
                 Inst::Id instruction) {
    if (in.input(node, 1).policy != Policy::Immediate)
        return emitCombined(out, in, node, instruction);
    const auto bits = static_cast<uint64_t>(in.ir()[in.input(node, 1).value].immediate);
    if (node.form == Form::BitField)
        return out.put(kIdUbfx, result(node), operand(in, node, 0), Imm(node.scale),
                       Imm(std::popcount(bits)));
    out.put(instruction, result(node), operand(in, node, 0), Imm(bits));
}

void emitMultiply(FunctionWriter& out, const NodeReader& in, const Node& node) {
    if (in.input(node, 1).policy != Policy::Immediate)
        return emitCombined(out, in, node, kIdMul);
    const auto factor = static_cast<uint64_t>(in.immediate(in.input(node, 1)));
    out.shifted(arm::lsl(std::countr_zero(factor - 1)), kIdAdd, result(node), operand(in, node, 0),
                operand(in, node, 0));
}

void emitMultiplyHigh(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const bool isSigned = node.op == Op::MulHigh;
    const arm::Gp to = wide(node.resultRegister);
    if (node.type != Type::I32)
        return out.put(isSigned ? kIdSmulh : kIdUmulh, to, operand(in, node, 0),
                       operand(in, node, 1));
    out.put(isSigned ? kIdSmull : kIdUmull, to, operand(in, node, 0), operand(in, node, 1));
    out.put(kIdLsr, to, to, Imm(32));
}

void emitRemainder(FunctionWriter& out, const NodeReader& in, const Node& node, Inst::Id division) {
    const arm::Gp quotient = general(kScratch, node.type);
    out.put(division, quotient, operand(in, node, 0), operand(in, node, 1));
    out.put(kIdMsub, result(node), quotient, operand(in, node, 1), operand(in, node, 0));
}

// There is no left rotation, so that one goes right by the negated count.
void emitShift(FunctionWriter& out, const NodeReader& in, const Node& node, Inst::Id instruction) {
    const bool negates = node.op == Op::RotateLeft;
    const MachineOperand& count = in.input(node, 1);
    if (count.policy == Policy::Immediate) {
        const auto amount = static_cast<uint64_t>(in.immediate(count));
        return out.put(instruction, result(node), operand(in, node, 0),
                       Imm((negates ? 0 - amount : amount) % bitWidth(node.type)));
    }
    if (negates)
        out.put(kIdNeg, narrow(kScratch), narrow(count.reg));
    out.put(instruction, result(node), operand(in, node, 0),
            general(negates ? kScratch : count.reg, node.type));
}

void emitPopCount(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const arm::Vec work = vector(kVectorScratch);
    out.move(kVectorScratch, in.input(node, 0).reg, node.type);
    out.put(kIdCnt_v, work.b8(), work.b8());
    out.put(kIdAddv_v, work.b(), work.b8());
    out.move(node.resultRegister, kVectorScratch, Type::I32);
}

void emitStore(FunctionWriter& out, const NodeReader& in, const Node& node) {
    if (node.access != Access::Full && hasLanes(node.inputType))
        return emitPackedStore(out, in, node);
    const MachineOperand& value = in.input(node, 0);
    const bool isZero = value.policy == Policy::Immediate;
    const Transfer kind = storeOf(isZero ? kScratch : value.reg, node.inputType, node.access);
    const Type stored = node.access == Access::Full ? node.inputType : Type::I32;
    out.transfer(kind, isZero ? zero(stored) : typed(value.reg, stored), in.addressOf(node));
}

void emitLoad(FunctionWriter& out, const NodeReader& in, const Node& node) {
    if (node.access != Access::Full && hasLanes(node.type))
        return emitPackedLoad(out, in, node);
    const Register to = node.resultRegister;
    // Writing the narrow register clears the rest.
    const Type loaded =
        node.access == Access::Full || extendsSign(node.access) ? node.type : Type::I32;
    out.transfer(loadOf(to, loaded, node.access), typed(to, loaded), in.addressOf(node));
}

void emitCheckedMultiply(FunctionWriter& out, const NodeReader& in, const Node& node) {
    if (node.type == Type::I32) {
        out.put(kIdSmull, wide(kScratch), operand(in, node, 0), operand(in, node, 1));
        out.compareWithNarrow();
        return out.move(node.resultRegister, kScratch, Type::I32);
    }
    out.put(kIdSmulh, wide(kScratch), operand(in, node, 0), operand(in, node, 1));
    out.put(kIdMul, result(node), operand(in, node, 0), operand(in, node, 1));
    out.shifted({arm::ShiftOp::kASR, 63}, kIdCmp, wide(kScratch), result(node));
}

} // namespace

void emitNode(FunctionWriter& out, const NodeReader& in, Exits& exits, const Node& node) {
    const Register to = node.resultRegister;
    const auto unary = [&](Inst::Id instruction) {
        out.put(instruction, result(node), operand(in, node, 0));
    };
    const auto binary = [&](Inst::Id instruction) {
        out.put(instruction, result(node), operand(in, node, 0), operand(in, node, 1));
    };
    const auto extend = [&](Inst::Id instruction) {
        out.put(instruction, result(node), narrow(in.input(node, 0).reg));
    };
    switch (node.op) {
    case Op::Add:
    case Op::Sub: return emitAdd(out, in, node, node.op == Op::Sub, false);
    case Op::And:
        return emitLogical(out, in, node, node.form == Form::InvertedSecond ? kIdBic : kIdAnd);
    case Op::Or: return emitLogical(out, in, node, kIdOrr);
    case Op::Xor: return emitLogical(out, in, node, kIdEor);
    case Op::Mul: return emitMultiply(out, in, node);
    case Op::MulHigh:
    case Op::MulHighUnsigned: return emitMultiplyHigh(out, in, node);
    case Op::Div: return binary(kIdSdiv);
    case Op::DivUnsigned: return binary(kIdUdiv);
    case Op::Rem: return emitRemainder(out, in, node, kIdSdiv);
    case Op::RemUnsigned: return emitRemainder(out, in, node, kIdUdiv);
    case Op::Not: return unary(kIdMvn);
    case Op::Neg: return unary(kIdNeg);
    case Op::ByteSwap: return unary(kIdRev);
    case Op::ShiftLeft: return emitShift(out, in, node, kIdLsl);
    case Op::ShiftRight: return emitShift(out, in, node, kIdLsr);
    case Op::ShiftRightSigned: return emitShift(out, in, node, kIdAsr);
    case Op::RotateLeft:
    case Op::RotateRight: return emitShift(out, in, node, kIdRor);
    case Op::CountLeadingZeros: return unary(kIdClz);
    case Op::CountTrailingZeros: unary(kIdRbit); return out.put(kIdClz, result(node), result(node));
    case Op::PopCount: return emitPopCount(out, in, node);
    case Op::SignExtend8: return extend(kIdSxtb);
    case Op::SignExtend16: return extend(kIdSxth);
    case Op::SignExtend: return extend(kIdSxtw);
    case Op::ZeroExtend: return out.move(to, in.input(node, 0).reg, Type::I32);
    case Op::Truncate: return unary(kIdMov);
    case Op::CheckedAdd:
    case Op::CheckedSub:
        emitAdd(out, in, node, node.op == Op::CheckedSub, true);
        return out.jumpIf(CondCode::kVS, exits.labelFor(node));
    case Op::CheckedMul:
        emitCheckedMultiply(out, in, node);
        return out.jumpIf(CondCode::kNE, exits.labelFor(node));
    case Op::Compare: return out.putIf(emitComparison(out, in, node, true), kIdCset, result(node));
    case Op::Select: return emitSelect(out, in, node);
    case Op::EndWideVectors: return;
    case Op::Load: return emitLoad(out, in, node);
    case Op::Store: return emitStore(out, in, node);
    default: return emitFloat(out, in, node);
    }
}

} // namespace kalua::backend::a64
