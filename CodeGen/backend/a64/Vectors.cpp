#include "a64/Vectors.h"

#include "a64/Floats.h"

namespace kalua::backend::a64 {
namespace {

using namespace Inst;

// The instructions test for equal, greater, and greater or equal, and all fail on a NaN.
void emitVectorCompare(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const bool onIntegers = in.sourceOf(node).lanes == Lanes::I32x4;
    Condition condition = in.sourceOf(node).condition;
    const bool inverts = !info(condition).onIntegers ? condition != Condition::Ordered
                                                     : condition == Condition::NotEqual;
    condition = inverts ? negated(condition, Type::F64) : condition;
    const bool swaps = condition == Condition::Less || condition == Condition::LessEqual;
    const arm::Vec bits = vector(node.resultRegister).b16();
    const Reg to = shaped(in, node, node.resultRegister);
    const Reg a = shaped(in, node, in.input(node, swaps ? 1 : 0).reg);
    const Reg b = shaped(in, node, in.input(node, swaps ? 0 : 1).reg);
    switch (condition) {
    case Condition::Equal: out.put(onIntegers ? kIdCmeq_v : kIdFcmeq_v, to, a, b); break;
    case Condition::Less:
    case Condition::Greater: out.put(onIntegers ? kIdCmgt_v : kIdFcmgt_v, to, a, b); break;
    case Condition::Ordered:
        // The greater of two is a NaN if either is.
        out.put(kIdFmax_v, to, a, b);
        out.put(kIdFcmeq_v, to, to, to);
        break;
    default: out.put(kIdFcmge_v, to, a, b);
    }
    if (inverts)
        out.put(kIdMvn_v, bits, bits);
}

} // namespace

void emitVector(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const Instruction& source = in.sourceOf(node);
    const bool onIntegers = source.lanes == Lanes::I32x4;
    const arm::Vec to = vector(node.resultRegister);
    const arm::Vec a = vector(in.input(node, 0).reg);
    const arm::Vec scratch = vector(kVectorScratch);
    const auto shift = [&](Inst::Id instruction) {
        out.put(instruction, to.s4(), a.s4(), Imm(source.immediate));
    };
    switch (node.op) {
    case Op::VectorShiftLeft: return shift(kIdShl_v);
    case Op::VectorShiftRight: return shift(kIdUshr_v);
    case Op::VectorShiftRightSigned: return shift(kIdSshr_v);
    case Op::VectorCompare: return emitVectorCompare(out, in, node);
    case Op::VectorAny:
        out.put(kIdUmaxp_v, scratch.s4(), a.s4(), a.s4());
        out.put(kIdUmaxp_v, scratch.s4(), scratch.s4(), scratch.s4());
        return out.move(node.resultRegister, kVectorScratch, Type::I32);
    case Op::Ramp:
        out.loadConstant(kVectorScratch, 0x0003'0002'0001'0000, Type::F64, {});
        out.put(kIdDup_v, to.s4(), narrow(in.input(node, 0).reg));
        return out.put(kIdUaddw_v, to.s4(), to.s4(), scratch.h4());
    case Op::VectorWiden:
        if (source.immediate == 0)
            out.put(onIntegers ? kIdSxtl_v : kIdFcvtl_v, to.d2(), a.s2());
        else
            out.put(onIntegers ? kIdSxtl2_v : kIdFcvtl2_v, to.d2(), a.s4());
        return onIntegers ? out.put(kIdScvtf_v, to.d2(), to.d2()) : void();
    case Op::VectorNarrow: {
        const arm::Vec b = vector(in.input(node, 1).reg);
        if (onIntegers) {
            out.put(kIdFcvtzs_v, scratch.d2(), b.d2());
            out.put(kIdFcvtzs_v, to.d2(), a.d2());
            return out.put(kIdUzp1_v, to.s4(), to.s4(), scratch.s4());
        }
        const Register work = to == b ? kVectorScratch : node.resultRegister;
        out.put(kIdFcvtn_v, vector(work).s2(), a.d2());
        out.put(kIdFcvtn2_v, vector(work).s4(), b.d2());
        return out.move(node.resultRegister, work, Type::V128);
    }
    default: return emitLaneOperation(out, in, node);
    }
}

void emitPackedLoad(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const bool areBytes = byteSize(node.access, Type::I32) == 1;
    const bool isSigned = node.access == Access::S8 || node.access == Access::S16;
    const arm::Vec to = vector(node.resultRegister);
    out.load(node.resultRegister, in.addressOf(node), areBytes ? Type::F32 : Type::F64);
    if (areBytes)
        out.put(isSigned ? kIdSxtl_v : kIdUxtl_v, to.h8(), to.b8());
    out.put(isSigned ? kIdSxtl_v : kIdUxtl_v, to.s4(), to.h4());
}

void emitPackedStore(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const bool areBytes = byteSize(node.access, Type::I32) == 1;
    const arm::Vec scratch = vector(kVectorScratch);
    out.put(kIdXtn_v, scratch.h4(), vector(in.input(node, 0).reg).s4());
    if (areBytes)
        out.put(kIdXtn_v, scratch.b8(), scratch.h8());
    out.store(in.addressOf(node), kVectorScratch, areBytes ? Type::F32 : Type::F64);
}

} // namespace kalua::backend::a64
