// What vectorized loops need beyond arithmetic: comparisons, shifts, and changes of lane width.
#include "a64/A64Emitter.h"

namespace kalua::backend::a64 {

using enum Inst::Id;

void A64Emitter::emitVector(const Node& node) {
    const Instruction& source = ir_[node.source];
    const bool onIntegers = source.lanes == Lanes::I32x4;
    const arm::Vec to = vector(node.resultRegister);
    const arm::Vec a = vector(input(node, 0).reg);
    const arm::Vec scratch = vector(kVectorScratch);
    const auto shift = [&](Inst::Id instruction) {
        emit_(instruction, to.s4(), a.s4(), Imm(source.immediate));
    };
    switch (node.op) {
    case Op::VectorShiftLeft: return shift(kIdShl_v);
    case Op::VectorShiftRight: return shift(kIdUshr_v);
    case Op::VectorShiftRightSigned: return shift(kIdSshr_v);
    case Op::VectorCompare: return emitVectorCompare(node);
    case Op::VectorAny:
        emit_(kIdUmaxp_v, scratch.s4(), a.s4(), a.s4());
        emit_(kIdUmaxp_v, scratch.s4(), scratch.s4(), scratch.s4());
        return move(node.resultRegister, kVectorScratch, Type::I32);
    case Op::Ramp:
        loadConstant(kVectorScratch, 0x0003'0002'0001'0000, Type::F64, {});
        emit_(kIdDup_v, to.s4(), narrow(input(node, 0).reg));
        return emit_(kIdUaddw_v, to.s4(), to.s4(), scratch.h4());
    case Op::VectorWiden:
        if (source.immediate == 0) {
            emit_(onIntegers ? kIdSxtl_v : kIdFcvtl_v, to.d2(), a.s2());
        } else {
            emit_(onIntegers ? kIdSxtl2_v : kIdFcvtl2_v, to.d2(), a.s4());
        }
        return onIntegers ? emit_(kIdScvtf_v, to.d2(), to.d2()) : void();
    case Op::VectorNarrow: {
        const arm::Vec b = vector(input(node, 1).reg);
        if (onIntegers) {
            emit_(kIdFcvtzs_v, scratch.d2(), b.d2());
            emit_(kIdFcvtzs_v, to.d2(), a.d2());
            return emit_(kIdUzp1_v, to.s4(), to.s4(), scratch.s4());
        }
        const Register work = to == b ? kVectorScratch : node.resultRegister;
        emit_(kIdFcvtn_v, vector(work).s2(), a.d2());
        emit_(kIdFcvtn2_v, vector(work).s4(), b.d2());
        return move(node.resultRegister, work, Type::V128);
    }
    default: return emitLaneOperation(node);
    }
}

// The instructions test for equal, greater, and greater or equal, and all fail on a NaN.
void A64Emitter::emitVectorCompare(const Node& node) {
    const bool onIntegers = ir_[node.source].lanes == Lanes::I32x4;
    Condition condition = ir_[node.source].condition;
    const bool inverts = !info(condition).onIntegers ? condition != Condition::Ordered
                                                     : condition == Condition::NotEqual;
    condition = inverts ? negated(condition, Type::F64) : condition;
    const bool swaps = condition == Condition::Less || condition == Condition::LessEqual;
    const arm::Vec bits = vector(node.resultRegister).b16();
    const arm::Reg to = shaped(node, node.resultRegister);
    const arm::Reg a = shaped(node, input(node, swaps ? 1 : 0).reg);
    const arm::Reg b = shaped(node, input(node, swaps ? 0 : 1).reg);
    switch (condition) {
    case Condition::Equal: emit_(onIntegers ? kIdCmeq_v : kIdFcmeq_v, to, a, b); break;
    case Condition::Less:
    case Condition::Greater: emit_(onIntegers ? kIdCmgt_v : kIdFcmgt_v, to, a, b); break;
    case Condition::Ordered:
        // The greater of two is a NaN if either is.
        emit_(kIdFmax_v, to, a, b);
        emit_(kIdFcmeq_v, to, to, to);
        break;
    default: emit_(kIdFcmge_v, to, a, b);
    }
    if (inverts) {
        emit_(kIdMvn_v, bits, bits);
    }
}

void A64Emitter::emitPackedLoad(const Node& node) {
    const bool areBytes = byteSize(node.access, Type::I32) == 1;
    const bool isSigned = node.access == Access::S8 || node.access == Access::S16;
    const arm::Vec to = vector(node.resultRegister);
    load(node.resultRegister, addressOf(node), areBytes ? Type::F32 : Type::F64);
    if (areBytes) {
        emit_(isSigned ? kIdSxtl_v : kIdUxtl_v, to.h8(), to.b8());
    }
    emit_(isSigned ? kIdSxtl_v : kIdUxtl_v, to.s4(), to.h4());
}

void A64Emitter::emitPackedStore(const Node& node) {
    const bool areBytes = byteSize(node.access, Type::I32) == 1;
    const arm::Vec scratch = vector(kVectorScratch);
    emit_(kIdXtn_v, scratch.h4(), vector(input(node, 0).reg).s4());
    if (areBytes) {
        emit_(kIdXtn_v, scratch.b8(), scratch.h8());
    }
    store(addressOf(node), kVectorScratch, areBytes ? Type::F32 : Type::F64);
}

} // namespace kalua::backend::a64
