#include "a64/Floats.h"

#include "a64/Vectors.h"

#include <algorithm>
#include <array>

namespace kalua::backend::a64 {
namespace {

using namespace Inst;

arm::Vec laneOf(Register reg, Lanes lanes, uint32_t lane) {
    return lanes == Lanes::F64x2 ? vector(reg).d(lane) : vector(reg).s(lane);
}

/// A shuffle that takes one instruction, by the selectors that it amounts to.
struct Permutation {
    uint32_t selectors;
    Inst::Id instruction;
    uint32_t argument = 0;

    /// A bit for each lane that is not as `wanted` has it.
    uint32_t wrongLanes(uint32_t wanted) const {
        const uint32_t different = selectors ^ wanted;
        return (different | different >> 1) & 0b01'01'01'01;
    }
};

constexpr auto kPermutations = std::to_array<Permutation>({
    {0b11'10'01'00, kIdMov_v},
    {0b00'00'00'00, kIdDup_v, 0},
    {0b01'01'01'01, kIdDup_v, 1},
    {0b10'10'10'10, kIdDup_v, 2},
    {0b11'11'11'11, kIdDup_v, 3},
    {0b00'11'10'01, kIdExt_v, 4},
    {0b01'00'11'10, kIdExt_v, 8},
    {0b10'01'00'11, kIdExt_v, 12},
    {0b10'11'00'01, kIdRev64_v},
});

// `fmin` and `fmax` treat NaN and the sign of zero in their own way, so these compare and choose.
void emitExtreme(FunctionWriter& out, const NodeReader& in, const Node& node, bool isMinimum) {
    const Register ifHolds = in.input(node, 0).reg;
    const Register otherwise = in.input(node, 1).reg;
    const Reg greater = shaped(in, node, isMinimum ? otherwise : ifHolds);
    const Reg lesser = shaped(in, node, isMinimum ? ifHolds : otherwise);
    if (node.type == Type::V128) {
        out.put(kIdFcmgt_v, shaped(in, node, kVectorScratch), greater, lesser);
        return out.blend(node.resultRegister, ifHolds, otherwise);
    }
    out.put(kIdFcmp_v, greater, lesser);
    out.putIf(CondCode::kGT, kIdFcsel_v, result(node), operand(in, node, 0), operand(in, node, 1));
}

// The instruction saturates, and gives 0 for NaN. A 64-bit conversion shows whether an I32 would
// have; and no float is exactly the largest I64, so that answer means saturation.
void emitFloatToInt(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const Reg source = typed(in.input(node, 0).reg, node.inputType);
    const bool isNarrow = node.type == Type::I32;
    out.put(kIdFcvtzs_v, wide(kScratch), source);
    if (isNarrow)
        out.compareWithNarrow();
    else
        out.put(kIdCmn, wide(kScratch), Imm(1));
    out.putIf(isNarrow ? CondCode::kEQ : CondCode::kVC, kIdFccmp_v, source, source, Imm(0));
    out.loadInteger(kAssist, uint64_t{1} << (isNarrow ? 31 : 63));
    out.putIf(CondCode::kEQ, kIdCsel, result(node), general(kScratch, node.type),
              general(kAssist, node.type));
}

// Starts with the instruction that gets most lanes right, and inserts the rest.
void emitShuffle(FunctionWriter& out, Register to, Register from, uint32_t selectors) {
    const Permutation start =
        std::ranges::min(kPermutations, {}, [&](const Permutation& candidate) {
            return std::popcount(candidate.wrongLanes(selectors));
        });
    const uint32_t wrong = start.wrongLanes(selectors);
    const Register work = to == from && wrong != 0 ? kVectorScratch : to;
    const arm::Vec source = vector(from);
    switch (start.instruction) {
    case kIdDup_v: out.put(kIdDup_v, vector(work).s4(), source.s(start.argument)); break;
    case kIdExt_v:
        out.put(kIdExt_v, vector(work).b16(), source.b16(), source.b16(), Imm(start.argument));
        break;
    case kIdRev64_v: out.put(kIdRev64_v, vector(work).s4(), source.s4()); break;
    default: out.move(work, from, Type::V128);
    }
    for (uint32_t lane = 0; lane < 4; ++lane)
        if ((wrong >> 2 * lane & 1) != 0)
            out.put(kIdIns_v, vector(work).s(lane), source.s(selectors >> 2 * lane & 3));
    out.move(to, work, Type::V128);
}

} // namespace

Reg shaped(const NodeReader& in, const Node& node, Register reg) {
    if (node.type != Type::V128)
        return typed(reg, node.type);
    return in.sourceOf(node).lanes == Lanes::F64x2 ? vector(reg).d2() : vector(reg).s4();
}

void emitFloat(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const Register to = node.resultRegister;
    const Register a = in.input(node, 0).reg;
    const bool onIntegers = node.type == Type::V128 && in.sourceOf(node).lanes == Lanes::I32x4;
    const auto unary = [&](Inst::Id instruction) {
        out.put(instruction, shaped(in, node, to), shaped(in, node, a));
    };
    const auto binary = [&](Inst::Id instruction) {
        out.put(instruction, shaped(in, node, to), shaped(in, node, a),
                shaped(in, node, in.input(node, 1).reg));
    };
    const auto bitwise = [&](Inst::Id instruction) {
        out.put(instruction, vector(to).b16(), vector(a).b16(),
                vector(in.input(node, 1).reg).b16());
    };
    switch (node.op) {
    case Op::FloatAdd:
    case Op::VectorAdd: return binary(onIntegers ? kIdAdd_v : kIdFadd_v);
    case Op::FloatSub:
    case Op::VectorSub: return binary(onIntegers ? kIdSub_v : kIdFsub_v);
    case Op::FloatMul:
    case Op::VectorMul: return binary(onIntegers ? kIdMul_v : kIdFmul_v);
    case Op::FloatDiv:
    case Op::VectorDiv: return binary(kIdFdiv_v);
    case Op::FloatMin:
    case Op::VectorMin: return emitExtreme(out, in, node, true);
    case Op::FloatMax:
    case Op::VectorMax: return emitExtreme(out, in, node, false);
    case Op::VectorAnd: return bitwise(kIdAnd_v);
    case Op::VectorOr: return bitwise(kIdOrr_v);
    case Op::VectorXor: return bitwise(kIdEor_v);
    case Op::FloatAbs:
    case Op::VectorAbs: return unary(kIdFabs_v);
    case Op::FloatNeg:
    case Op::VectorNeg: return unary(kIdFneg_v);
    case Op::FloatCopySign:
        // The bits of -0.0 are the mask.
        out.loadConstant(kVectorScratch, 0, node.type, {});
        out.put(kIdFneg_v, shaped(in, node, kVectorScratch), shaped(in, node, kVectorScratch));
        return out.blend(to, in.input(node, 1).reg, a);
    case Op::FloatSqrt:
    case Op::VectorSqrt: return unary(kIdFsqrt_v);
    case Op::FloatFloor:
    case Op::VectorFloor: return unary(kIdFrintm_v);
    case Op::FloatCeil:
    case Op::VectorCeil: return unary(kIdFrintp_v);
    case Op::FloatTrunc: return unary(kIdFrintz_v);
    case Op::FloatNearest: return unary(kIdFrintn_v);
    case Op::FloatMinimum: return binary(kIdFmin_v);
    case Op::FloatMaximum: return binary(kIdFmax_v);
    case Op::UnsignedToFloat: return out.put(kIdUcvtf_v, result(node), typed(a, node.inputType));
    case Op::FloatToIntSaturating:
        return out.put(kIdFcvtzs_v, result(node), typed(a, node.inputType));
    case Op::FloatToUnsignedSaturating:
        return out.put(kIdFcvtzu_v, result(node), typed(a, node.inputType));
    case Op::IntToFloat: return out.put(kIdScvtf_v, result(node), typed(a, node.inputType));
    case Op::FloatConvert: return out.put(kIdFcvt_v, result(node), typed(a, node.inputType));
    case Op::FloatToInt: return emitFloatToInt(out, in, node);
    default: return emitVector(out, in, node);
    }
}

void emitLaneOperation(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const Lanes lanes = in.sourceOf(node).lanes;
    const auto lane = static_cast<uint32_t>(in.sourceOf(node).immediate);
    const Register to = node.resultRegister;
    const Register a = in.input(node, 0).reg;
    const auto scalar = [&](Register reg) {
        return isVector(reg) ? Reg(laneOf(reg, lanes, 0)) : narrow(reg);
    };
    switch (node.op) {
    case Op::Splat: return out.put(kIdDup_v, shaped(in, node, to), scalar(a));
    case Op::ExtractLane:
        if (lane == 0)
            return out.move(to, a, node.type);
        return out.put(isVector(to) ? kIdDup_v : kIdUmov_v, result(node), laneOf(a, lanes, lane));
    case Op::InsertLane: {
        const Register inserted = in.input(node, 1).reg;
        const Register work = to == inserted ? kVectorScratch : to;
        out.move(work, a, Type::V128);
        out.put(kIdIns_v, laneOf(work, lanes, lane), scalar(inserted));
        return out.move(to, work, Type::V128);
    }
    case Op::Shuffle: return emitShuffle(out, to, a, lane);
    default: refuse(in.ir(), node, "arm64 has no code for it");
    }
}

} // namespace kalua::backend::a64
