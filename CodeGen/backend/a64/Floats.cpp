// Floating-point and vector operations on arm64. The lanes above a scalar hold anything.
#include "a64/A64Emitter.h"

namespace kalua::backend::a64 {
namespace {

using enum Inst::Id;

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

} // namespace

/// A register as the node's scalar type, or as its lanes.
arm::Reg A64Emitter::shaped(const Node& node, Register reg) const {
    if (node.type != Type::V128) {
        return typed(reg, node.type);
    }
    return ir_[node.source].lanes == Lanes::F64x2 ? vector(reg).d2() : vector(reg).s4();
}

/// Chooses each bit by the mask in the vector scratch register.
void A64Emitter::blend(Register to, Register ifSet, Register ifClear) {
    const arm::Vec mask = vector(kVectorScratch).b16();
    if (to == ifSet) {
        return emit_(kIdBif_v, vector(to).b16(), vector(ifClear).b16(), mask);
    }
    move(to, ifClear, Type::V128);
    emit_(kIdBit_v, vector(to).b16(), vector(ifSet).b16(), mask);
}

void A64Emitter::emitFloat(const Node& node) {
    const Register to = node.resultRegister;
    const Register a = input(node, 0).reg;
    const bool onIntegers = node.type == Type::V128 && ir_[node.source].lanes == Lanes::I32x4;
    const auto unary = [&](Inst::Id instruction) {
        emit_(instruction, shaped(node, to), shaped(node, a));
    };
    const auto binary = [&](Inst::Id instruction) {
        emit_(instruction, shaped(node, to), shaped(node, a), shaped(node, input(node, 1).reg));
    };
    const auto bitwise = [&](Inst::Id instruction) {
        emit_(instruction, vector(to).b16(), vector(a).b16(), vector(input(node, 1).reg).b16());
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
    case Op::VectorMin: return emitExtreme(node, true);
    case Op::FloatMax:
    case Op::VectorMax: return emitExtreme(node, false);
    case Op::VectorAnd: return bitwise(kIdAnd_v);
    case Op::VectorOr: return bitwise(kIdOrr_v);
    case Op::VectorXor: return bitwise(kIdEor_v);
    case Op::FloatAbs:
    case Op::VectorAbs: return unary(kIdFabs_v);
    case Op::FloatNeg:
    case Op::VectorNeg: return unary(kIdFneg_v);
    case Op::FloatCopySign:
        // The bits of -0.0 are the mask.
        loadConstant(kVectorScratch, 0, node.type, {});
        emit_(kIdFneg_v, shaped(node, kVectorScratch), shaped(node, kVectorScratch));
        return blend(to, input(node, 1).reg, a);
    case Op::FloatSqrt:
    case Op::VectorSqrt: return unary(kIdFsqrt_v);
    case Op::FloatFloor:
    case Op::VectorFloor: return unary(kIdFrintm_v);
    case Op::FloatCeil:
    case Op::VectorCeil: return unary(kIdFrintp_v);
    case Op::FloatTrunc: return unary(kIdFrintz_v);
    case Op::IntToFloat: return emit_(kIdScvtf_v, result(node), typed(a, node.inputType));
    case Op::FloatConvert: return emit_(kIdFcvt_v, result(node), typed(a, node.inputType));
    case Op::FloatToInt: return emitFloatToInt(node);
    default: return emitVector(node);
    }
}

// `fmin` and `fmax` treat NaN and the sign of zero in their own way, so these compare and choose.
void A64Emitter::emitExtreme(const Node& node, bool isMinimum) {
    const Register ifHolds = input(node, 0).reg;
    const Register otherwise = input(node, 1).reg;
    const arm::Reg greater = shaped(node, isMinimum ? otherwise : ifHolds);
    const arm::Reg lesser = shaped(node, isMinimum ? ifHolds : otherwise);
    if (node.type == Type::V128) {
        emit_(kIdFcmgt_v, shaped(node, kVectorScratch), greater, lesser);
        return blend(node.resultRegister, ifHolds, otherwise);
    }
    emit_(kIdFcmp_v, greater, lesser);
    putIf(CondCode::kGT, kIdFcsel_v, result(node), operand(node, 0), operand(node, 1));
}

// The instruction saturates, and gives 0 for NaN. A 64-bit conversion shows whether an I32 would
// have; and no float is exactly the largest I64, so that answer means saturation.
void A64Emitter::emitFloatToInt(const Node& node) {
    const arm::Reg source = typed(input(node, 0).reg, node.inputType);
    const bool isNarrow = node.type == Type::I32;
    emit_(kIdFcvtzs_v, wide(kScratch), source);
    if (isNarrow) {
        compareWithNarrow();
    } else {
        emit_(kIdCmn, wide(kScratch), Imm(1));
    }
    putIf(isNarrow ? CondCode::kEQ : CondCode::kVC, kIdFccmp_v, source, source, Imm(0));
    write_.loadInteger(kAssist, uint64_t{1} << (isNarrow ? 31 : 63));
    putIf(CondCode::kEQ, kIdCsel, result(node), general(kScratch, node.type),
          general(kAssist, node.type));
}

void A64Emitter::emitLaneOperation(const Node& node) {
    const Lanes lanes = ir_[node.source].lanes;
    const auto lane = static_cast<uint32_t>(ir_[node.source].immediate);
    const Register to = node.resultRegister;
    const Register a = input(node, 0).reg;
    const auto scalar = [&](Register reg) {
        return isVector(reg) ? arm::Reg(laneOf(reg, lanes, 0)) : narrow(reg);
    };
    switch (node.op) {
    case Op::Splat: return emit_(kIdDup_v, shaped(node, to), scalar(a));
    case Op::ExtractLane:
        if (lane == 0) {
            return move(to, a, node.type);
        }
        return emit_(isVector(to) ? kIdDup_v : kIdUmov_v, result(node), laneOf(a, lanes, lane));
    case Op::InsertLane: {
        const Register inserted = input(node, 1).reg;
        const Register work = to == inserted ? kVectorScratch : to;
        move(work, a, Type::V128);
        emit_(kIdIns_v, laneOf(work, lanes, lane), scalar(inserted));
        return move(to, work, Type::V128);
    }
    case Op::Shuffle: return emitShuffle(to, a, lane);
    default: refuse(node, "arm64 has no code for it");
    }
}

// Starts with the instruction that gets most lanes right, and inserts the rest.
void A64Emitter::emitShuffle(Register to, Register from, uint32_t selectors) {
    const Permutation start =
        std::ranges::min(kPermutations, {}, [&](const Permutation& candidate) {
            return std::popcount(candidate.wrongLanes(selectors));
        });
    const uint32_t wrong = start.wrongLanes(selectors);
    const Register work = to == from && wrong != 0 ? kVectorScratch : to;
    const arm::Vec source = vector(from);
    switch (start.instruction) {
    case kIdDup_v: emit_(kIdDup_v, vector(work).s4(), source.s(start.argument)); break;
    case kIdExt_v:
        emit_(kIdExt_v, vector(work).b16(), source.b16(), source.b16(), Imm(start.argument));
        break;
    case kIdRev64_v: emit_(kIdRev64_v, vector(work).s4(), source.s4()); break;
    default: move(work, from, Type::V128);
    }
    for (uint32_t lane = 0; lane < 4; ++lane) {
        if ((wrong >> 2 * lane & 1) != 0) {
            emit_(kIdIns_v, vector(work).s(lane), source.s(selectors >> 2 * lane & 3));
        }
    }
    move(to, work, Type::V128);
}

} // namespace kalua::backend::a64
