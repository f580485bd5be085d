#include "x64/Vectors.h"

#include "x64/Floats.h"

namespace kalua::backend::x64 {
namespace {

using enum Inst::Id;

/// The immediate of `cmpps`, which has no "greater".
x86::CmpImm predicateOf(Condition condition) {
    switch (condition) {
    case Condition::Equal: return x86::CmpImm::kEQ;
    case Condition::NotEqual: return x86::CmpImm::kNEQ;
    case Condition::Less: return x86::CmpImm::kLT;
    case Condition::LessEqual: return x86::CmpImm::kLE;
    case Condition::NotLess: return x86::CmpImm::kNLT;
    case Condition::NotLessEqual: return x86::CmpImm::kNLE;
    case Condition::Ordered: return x86::CmpImm::kORD;
    default: return x86::CmpImm::kUNORD;
    }
}

void emitVectorCompare(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const Instruction& source = in.sourceOf(node);
    const Condition condition = source.condition;
    const bool onIntegers = source.lanes == Lanes::I32x4;
    const bool swaps = onIntegers ? condition == Condition::Less
                                  : condition != Condition::Unordered &&
                                        predicateOf(condition) == x86::CmpImm::kUNORD;
    const Register to = node.resultRegister;
    const Register a = in.input(node, swaps ? 1 : 0).reg;
    const Register b = in.input(node, swaps ? 0 : 1).reg;
    if (onIntegers)
        return out.binary(condition == Condition::Equal ? Sse{kIdPcmpeqd, kIdVpcmpeqd}
                                                        : Sse{kIdPcmpgtd, kIdVpcmpgtd},
                          to, a, lanes(node, b));
    const Sse compare =
        source.lanes == Lanes::F64x2 ? Sse{kIdCmppd, kIdVcmppd} : Sse{kIdCmpps, kIdVcmpps};
    const Imm predicate(predicateOf(swaps ? swapped(condition) : condition));
    if (out.isModern())
        return out.put(compare.vex, lanes(node, to), lanes(node, a), lanes(node, b), predicate);
    const Register work = to == b ? out.vectorScratch() : to;
    out.move(work, a, node.type);
    out.put(compare.legacy, xmm(work), xmm(b), predicate);
    out.move(to, work, node.type);
}

void emitSplat(FunctionWriter& out, const Node& node, Register to, Register from, Lanes shape) {
    if (shape == Lanes::I32x4) {
        out.move(to, from, Type::I32);
        from = to;
    }
    constexpr uint32_t kLowPair = 0b01'00'01'00;
    if (isWide(node))
        out.put(shape == Lanes::F64x2 ? kIdVbroadcastsd : kIdVbroadcastss, lanes(node, to),
                xmm(from));
    else
        out.put(out.pick({kIdPshufd, kIdVpshufd}), xmm(to), xmm(from),
                Imm(shape == Lanes::F64x2 ? kLowPair : 0));
}

} // namespace

asmjit::Operand repeated(FunctionWriter& out, const Node& node, uint64_t bits) {
    if (!isWide(node))
        return out.pooled(bits, 16);
    out.put(kIdVbroadcastsd, lanes(node, out.vectorScratch()), out.pooled(bits, 8));
    return lanes(node, out.vectorScratch());
}

void emitVector(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const Instruction& source = in.sourceOf(node);
    const bool onIntegers = source.lanes == Lanes::I32x4;
    const Register to = node.resultRegister;
    const Register a = in.input(node, 0).reg;
    const auto shift = [&](Sse instruction) {
        if (out.isModern())
            return out.put(instruction.vex, lanes(node, to), lanes(node, a), Imm(source.immediate));
        out.move(to, a, node.type);
        out.put(instruction.legacy, xmm(to), Imm(source.immediate));
    };
    switch (node.op) {
    case Op::VectorShiftLeft: return shift({kIdPslld, kIdVpslld});
    case Op::VectorShiftRight: return shift({kIdPsrld, kIdVpsrld});
    case Op::VectorShiftRightSigned: return shift({kIdPsrad, kIdVpsrad});
    case Op::VectorCompare: return emitVectorCompare(out, in, node);
    case Op::VectorAny:
        return out.put(out.pick({kIdPmovmskb, kIdVpmovmskb}), narrow(to), lanes(node, a));
    case Op::Splat: return emitSplat(out, node, to, a, source.lanes);
    case Op::Ramp:
        emitSplat(out, node, to, a, Lanes::I32x4);
        out.put(out.pick({kIdPmovzxbd, kIdVpmovzxbd}), lanes(node, out.vectorScratch()),
                adapter::resized(out.pooled(0x07060504'03020100, 8), byteSize(node.type) / 4));
        return out.binary({kIdPaddd, kIdVpaddd}, to, to, lanes(node, out.vectorScratch()));
    case Op::VectorWiden:
        if (source.immediate != 0) {
            constexpr uint32_t kHighPair = 0b11'10'11'10;
            out.put(isWide(node) ? kIdVextractf128 : out.pick({kIdPshufd, kIdVpshufd}),
                    xmm(out.vectorScratch()), lanes(node, a), Imm(isWide(node) ? 1 : kHighPair));
        }
        return out.put(
            out.pick(onIntegers ? Sse{kIdCvtdq2pd, kIdVcvtdq2pd} : Sse{kIdCvtps2pd, kIdVcvtps2pd}),
            lanes(node, to), xmm(source.immediate != 0 ? out.vectorScratch() : a));
    case Op::VectorNarrow: {
        const Inst::Id convert = out.pick(onIntegers ? Sse{kIdCvttpd2dq, kIdVcvttpd2dq}
                                                     : Sse{kIdCvtpd2ps, kIdVcvtpd2ps});
        out.put(convert, xmm(out.vectorScratch()), lanes(node, in.input(node, 1).reg));
        out.put(convert, xmm(to), lanes(node, a));
        return isWide(node)
                   ? out.put(kIdVinsertf128, lanes(node, to), lanes(node, to),
                             xmm(out.vectorScratch()), Imm(1))
                   : out.binary({kIdMovlhps, kIdVmovlhps}, to, to, xmm(out.vectorScratch()));
    }
    default: return emitLaneOperation(out, in, node);
    }
}

void emitPackedLoad(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const auto extension = [&]() -> Sse {
        switch (node.access) {
        case Access::U8: return {kIdPmovzxbd, kIdVpmovzxbd};
        case Access::S8: return {kIdPmovsxbd, kIdVpmovsxbd};
        case Access::U16: return {kIdPmovzxwd, kIdVpmovzxwd};
        default: return {kIdPmovsxwd, kIdVpmovsxwd};
        }
    };
    out.put(out.pick(extension()), lanes(node, node.resultRegister),
            address(in, node, byteSize(node.access, node.type)));
}

// A shuffle stays within 128 bits, so the halves of a V256 are gathered and stored one by one.
void emitPackedStore(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const uint32_t size = byteSize(node.access, Type::V128);
    const Type gathered = size == 4 ? Type::F32 : Type::F64;
    out.binary({kIdPshufb, kIdVpshufb}, out.vectorScratch(), in.input(node, 0).reg,
               repeated(out, node, size == 4 ? 0x0c080400 : 0x0d0c0908'05040100));
    Place place = in.addressOf(node);
    out.store(place, out.vectorScratch(), gathered);
    if (isWide(node)) {
        out.put(kIdVextractf128, xmm(out.vectorScratch()), lanes(node, out.vectorScratch()),
                Imm(1));
        place.offset += size;
        out.store(place, out.vectorScratch(), gathered);
    }
}

} // namespace kalua::backend::x64
