#include "x64/Floats.h"

#include "x64/Conversions.h"
#include "x64/Vectors.h"

namespace kalua::backend::x64 {
namespace {

/// One operation on F32, F64, f32x4, f64x2 and i32x4.
struct Family {
    Sse single;
    Sse scalar;
    Sse singles;
    Sse doubles;
    Sse integers{};

    Sse of(Type type, Lanes lanes) const {
        if (!hasLanes(type))
            return type == Type::F64 ? scalar : single;
        return lanes == Lanes::F32x4 ? singles : lanes == Lanes::F64x2 ? doubles : integers;
    }
};

using enum Inst::Id;

constexpr Family kAdd{{kIdAddss, kIdVaddss},
                      {kIdAddsd, kIdVaddsd},
                      {kIdAddps, kIdVaddps},
                      {kIdAddpd, kIdVaddpd},
                      {kIdPaddd, kIdVpaddd}};
constexpr Family kSub{{kIdSubss, kIdVsubss},
                      {kIdSubsd, kIdVsubsd},
                      {kIdSubps, kIdVsubps},
                      {kIdSubpd, kIdVsubpd},
                      {kIdPsubd, kIdVpsubd}};
constexpr Family kMul{{kIdMulss, kIdVmulss},
                      {kIdMulsd, kIdVmulsd},
                      {kIdMulps, kIdVmulps},
                      {kIdMulpd, kIdVmulpd},
                      {kIdPmulld, kIdVpmulld}};
constexpr Family kDiv{
    {kIdDivss, kIdVdivss}, {kIdDivsd, kIdVdivsd}, {kIdDivps, kIdVdivps}, {kIdDivpd, kIdVdivpd}};
constexpr Family kMin{
    {kIdMinss, kIdVminss}, {kIdMinsd, kIdVminsd}, {kIdMinps, kIdVminps}, {kIdMinpd, kIdVminpd}};
constexpr Family kMax{
    {kIdMaxss, kIdVmaxss}, {kIdMaxsd, kIdVmaxsd}, {kIdMaxps, kIdVmaxps}, {kIdMaxpd, kIdVmaxpd}};
constexpr Family kSqrt{{kIdSqrtss, kIdVsqrtss},
                       {kIdSqrtsd, kIdVsqrtsd},
                       {kIdSqrtps, kIdVsqrtps},
                       {kIdSqrtpd, kIdVsqrtpd}};
constexpr Family kRound{{kIdRoundss, kIdVroundss},
                        {kIdRoundsd, kIdVroundsd},
                        {kIdRoundps, kIdVroundps},
                        {kIdRoundpd, kIdVroundpd}};
constexpr Sse kAnd{kIdAndps, kIdVandps};
constexpr Sse kOr{kIdOrps, kIdVorps};
constexpr Sse kXor{kIdXorps, kIdVxorps};
constexpr Sse kShuffle{kIdPshufd, kIdVpshufd};

// A scalar form keeps the other lanes of some register, and would wait for it. Naming the source as
// that register adds no wait.
template <class... Immediate>
void unary(FunctionWriter& out, const Node& node, Sse instruction, bool isScalar, Register to,
           Register from, const Immediate&... immediate) {
    if (!isScalar) {
        out.put(out.pick(instruction), lanes(node, to), lanes(node, from), immediate...);
    } else if (out.isModern()) {
        out.put(instruction.vex, xmm(to), xmm(from), xmm(from), immediate...);
    } else {
        out.move(to, from, Type::V128);
        out.put(instruction.legacy, xmm(to), xmm(to), immediate...);
    }
}

/// In every lane, the sign bit or all the others.
asmjit::Operand mask(FunctionWriter& out, const Node& node, bool sign, bool isDouble) {
    const uint64_t signs = isDouble ? 0x8000000000000000 : 0x8000000080000000;
    return repeated(out, node, sign ? signs : ~signs);
}

/// The instructions give their second operand if the two are equal or unordered.
void emitIeeeExtreme(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const Register to = node.resultRegister;
    const Register a = in.input(node, 0).reg;
    const x86::Vec b = xmm(in.input(node, 1).reg);
    const bool isMinimum = node.op == Op::FloatMinimum;
    const Label unordered = out.newLabel();
    const Label different = out.newLabel();
    const Label done = out.newLabel();
    out.compareFloats(a, b, node.type);
    out.jumpIf(CondCode::kNE, different);
    out.jumpIf(CondCode::kP, unordered);
    out.binary(isMinimum ? kOr : kAnd, to, a, b, true); // Picks the sign of a zero.
    out.jump(done);
    out.bind(unordered);
    out.binary(kAdd.of(node.type, {}), to, a, b, true);
    out.jump(done);
    out.bind(different);
    out.binary((isMinimum ? kMin : kMax).of(node.type, {}), to, a, b, true);
    out.bind(done);
}

} // namespace

void emitFloat(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const Type type = node.type;
    const Lanes lanes = in.sourceOf(node).lanes;
    const bool isScalar = !hasLanes(type);
    const bool isDouble = isScalar ? type == Type::F64 : lanes == Lanes::F64x2;
    const Register to = node.resultRegister;
    const Register a = in.input(node, 0).reg;
    const auto apply = [&](Sse instruction) {
        out.binary(instruction, to, a, operand(out, in, node, 1, type),
                   info(node.op).is(OpInfo::kCommutative));
    };
    const auto round = [&](x86::RoundImm mode) {
        unary(out, node, kRound.of(type, lanes), isScalar, to, a,
              Imm(mode | x86::RoundImm::kSuppress));
    };
    switch (node.op) {
    case Op::FloatAdd:
    case Op::VectorAdd: return apply(kAdd.of(type, lanes));
    case Op::FloatSub:
    case Op::VectorSub: return apply(kSub.of(type, lanes));
    case Op::FloatMul:
    case Op::VectorMul: return apply(kMul.of(type, lanes));
    case Op::FloatDiv:
    case Op::VectorDiv: return apply(kDiv.of(type, lanes));
    case Op::FloatMin:
    case Op::VectorMin: return apply(kMin.of(type, lanes));
    case Op::FloatMax:
    case Op::VectorMax: return apply(kMax.of(type, lanes));
    case Op::VectorAnd: return apply(kAnd);
    case Op::VectorOr: return apply(kOr);
    case Op::VectorXor: return apply(kXor);
    case Op::FloatAbs:
    case Op::VectorAbs: return out.binary(kAnd, to, a, mask(out, node, false, isDouble));
    case Op::FloatNeg:
    case Op::VectorNeg: return out.binary(kXor, to, a, mask(out, node, true, isDouble));
    case Op::FloatCopySign:
        out.binary(kXor, out.vectorScratch(), a, xmm(in.input(node, 1).reg));
        out.binary(kAnd, out.vectorScratch(), out.vectorScratch(), mask(out, node, true, isDouble));
        return out.binary(kXor, to, a, xmm(out.vectorScratch()));
    case Op::FloatSqrt:
    case Op::VectorSqrt: return unary(out, node, kSqrt.of(type, lanes), isScalar, to, a);
    case Op::FloatFloor:
    case Op::VectorFloor: return round(x86::RoundImm::kDown);
    case Op::FloatCeil:
    case Op::VectorCeil: return round(x86::RoundImm::kUp);
    case Op::FloatTrunc: return round(x86::RoundImm::kTrunc);
    case Op::FloatNearest: return round(x86::RoundImm::kNearest);
    case Op::FloatMinimum:
    case Op::FloatMaximum: return emitIeeeExtreme(out, in, node);
    case Op::FloatConvert:
        return unary(out, node,
                     isDouble ? Sse{kIdCvtss2sd, kIdVcvtss2sd} : Sse{kIdCvtsd2ss, kIdVcvtsd2ss},
                     true, to, a);
    case Op::IntToFloat:
    case Op::UnsignedToFloat:
    case Op::FloatToInt:
    case Op::FloatToIntSaturating:
    case Op::FloatToUnsignedSaturating: return emitConversion(out, in, node);
    default: return emitVector(out, in, node);
    }
}

void emitLaneOperation(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const Instruction& source = in.sourceOf(node);
    const auto lane = static_cast<uint32_t>(source.immediate);
    const Register to = node.resultRegister;
    const Register a = in.input(node, 0).reg;
    const auto shuffle = [&](Register from, uint32_t selectors) {
        out.put(out.pick(kShuffle), xmm(to), xmm(from), Imm(selectors));
    };
    const auto insert = [&](Sse instruction, const asmjit::Operand& scalar, uint32_t control) {
        if (out.isModern())
            return out.put(instruction.vex, xmm(to), xmm(a), scalar, Imm(control));
        const Register work = to != a && scalar == xmm(to) ? out.vectorScratch() : to;
        out.move(work, a, Type::V128);
        out.put(instruction.legacy, xmm(work), scalar, Imm(control));
        out.move(to, work, Type::V128);
    };
    constexpr uint32_t kHighPair = 0b11'10'11'10;

    switch (node.op) {
    case Op::ExtractLane:
        if (lane == 0)
            return out.move(to, a, node.type);
        if (source.lanes == Lanes::I32x4)
            return out.put(out.pick({kIdPextrd, kIdVpextrd}), narrow(to), xmm(a), Imm(lane));
        return shuffle(a, source.lanes == Lanes::F64x2 ? kHighPair : lane);
    case Op::InsertLane: {
        const Register scalar = in.input(node, 1).reg;
        if (source.lanes == Lanes::I32x4)
            return insert({kIdPinsrd, kIdVpinsrd}, narrow(scalar), lane);
        if (source.lanes == Lanes::F32x4)
            return insert({kIdInsertps, kIdVinsertps}, xmm(scalar), lane << 4);
        return lane == 0 ? insert({kIdBlendpd, kIdVblendpd}, xmm(scalar), 1)
                         : insert({kIdShufpd, kIdVshufpd}, xmm(scalar), 0);
    }
    case Op::Shuffle: return shuffle(a, lane);
    default: refuse(in.ir(), node, "x64 has no code for it");
    }
}

} // namespace kalua::backend::x64
