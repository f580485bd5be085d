// What vectorized loops need beyond arithmetic: comparisons, shifts, and changes of lane width.
#include "x64/X64Emitter.h"

namespace kalua::backend::x64 {
namespace {

using asmjit::Imm;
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

} // namespace

asmjit::Operand X64Emitter::repeated(uint64_t bits) {
    if (!isWide_) {
        return pooled(bits, 16);
    }
    put(kIdVbroadcastsd, lanes(kVectorScratch), pooled(bits, 8));
    return lanes(kVectorScratch);
}

void X64Emitter::emitSplat(Register to, Register from, Lanes shape) {
    if (shape == Lanes::I32x4) {
        move(to, from, Type::I32);
        from = to;
    }
    constexpr uint32_t kLowPair = 0b01'00'01'00;
    if (isWide_) {
        put(shape == Lanes::F64x2 ? kIdVbroadcastsd : kIdVbroadcastss, lanes(to), xmm(from));
    } else {
        put(pick({kIdPshufd, kIdVpshufd}), xmm(to), xmm(from),
            Imm(shape == Lanes::F64x2 ? kLowPair : 0));
    }
}

void X64Emitter::emitVector(const Node& node) {
    const Instruction& source = ir_[node.source];
    const bool onIntegers = source.lanes == Lanes::I32x4;
    const Register to = node.resultRegister;
    const Register a = input(node, 0).reg;
    const auto shift = [&](Sse instruction) {
        if (isa_.modern) {
            return put(instruction.vex, lanes(to), lanes(a), Imm(source.immediate));
        }
        move(to, a, node.type);
        put(instruction.legacy, xmm(to), Imm(source.immediate));
    };
    switch (node.op) {
    case Op::VectorShiftLeft: return shift({kIdPslld, kIdVpslld});
    case Op::VectorShiftRight: return shift({kIdPsrld, kIdVpsrld});
    case Op::VectorShiftRightSigned: return shift({kIdPsrad, kIdVpsrad});
    case Op::VectorCompare: return emitVectorCompare(node);
    case Op::VectorAny: return put(pick({kIdPmovmskb, kIdVpmovmskb}), narrow(to), lanes(a));
    case Op::Splat: return emitSplat(to, a, source.lanes);
    case Op::Ramp:
        emitSplat(to, a, Lanes::I32x4);
        put(pick({kIdPmovzxbd, kIdVpmovzxbd}), lanes(kVectorScratch),
            pooled(0x07060504'03020100, 8).cloneResized(byteSize(node.type) / 4));
        return binary({kIdPaddd, kIdVpaddd}, to, to, lanes(kVectorScratch));
    case Op::VectorWiden:
        if (source.immediate != 0) {
            constexpr uint32_t kHighPair = 0b11'10'11'10;
            put(isWide_ ? kIdVextractf128 : pick({kIdPshufd, kIdVpshufd}), xmm(kVectorScratch),
                lanes(a), Imm(isWide_ ? 1 : kHighPair));
        }
        return put(
            pick(onIntegers ? Sse{kIdCvtdq2pd, kIdVcvtdq2pd} : Sse{kIdCvtps2pd, kIdVcvtps2pd}),
            lanes(to), xmm(source.immediate != 0 ? kVectorScratch : a));
    case Op::VectorNarrow: {
        const Inst::Id convert =
            pick(onIntegers ? Sse{kIdCvttpd2dq, kIdVcvttpd2dq} : Sse{kIdCvtpd2ps, kIdVcvtpd2ps});
        put(convert, xmm(kVectorScratch), lanes(input(node, 1).reg));
        put(convert, xmm(to), lanes(a));
        return isWide_ ? put(kIdVinsertf128, lanes(to), lanes(to), xmm(kVectorScratch), Imm(1))
                       : binary({kIdMovlhps, kIdVmovlhps}, to, to, xmm(kVectorScratch));
    }
    default: return emitLaneOperation(node);
    }
}

void X64Emitter::emitVectorCompare(const Node& node) {
    const Instruction& source = ir_[node.source];
    const Condition condition = source.condition;
    const bool onIntegers = source.lanes == Lanes::I32x4;
    const bool swaps = onIntegers ? condition == Condition::Less
                                  : condition != Condition::Unordered &&
                                        predicateOf(condition) == x86::CmpImm::kUNORD;
    const Register to = node.resultRegister;
    const Register a = input(node, swaps ? 1 : 0).reg;
    const Register b = input(node, swaps ? 0 : 1).reg;
    if (onIntegers) {
        return binary(condition == Condition::Equal ? Sse{kIdPcmpeqd, kIdVpcmpeqd}
                                                    : Sse{kIdPcmpgtd, kIdVpcmpgtd},
                      to, a, lanes(b));
    }
    const Sse compare =
        source.lanes == Lanes::F64x2 ? Sse{kIdCmppd, kIdVcmppd} : Sse{kIdCmpps, kIdVcmpps};
    const Imm predicate(predicateOf(swaps ? swapped(condition) : condition));
    if (isa_.modern) {
        return put(compare.vex, lanes(to), lanes(a), lanes(b), predicate);
    }
    const Register work = to == b ? kVectorScratch : to;
    move(work, a, node.type);
    put(compare.legacy, xmm(work), xmm(b), predicate);
    move(to, work, node.type);
}

void X64Emitter::emitPackedLoad(const Node& node) {
    const auto extension = [&]() -> Sse {
        switch (node.access) {
        case Access::U8: return {kIdPmovzxbd, kIdVpmovzxbd};
        case Access::S8: return {kIdPmovsxbd, kIdVpmovsxbd};
        case Access::U16: return {kIdPmovzxwd, kIdVpmovzxwd};
        default: return {kIdPmovsxwd, kIdVpmovsxwd};
        }
    };
    put(pick(extension()), lanes(node.resultRegister),
        address(node, byteSize(node.access, node.type)));
}

// A shuffle stays within 128 bits, so the halves of a V256 are gathered and stored one by one.
void X64Emitter::emitPackedStore(const Node& node) {
    const uint32_t size = byteSize(node.access, Type::V128);
    const Type gathered = size == 4 ? Type::F32 : Type::F64;
    binary({kIdPshufb, kIdVpshufb}, kVectorScratch, input(node, 0).reg,
           repeated(size == 4 ? 0x0c080400 : 0x0d0c0908'05040100));
    Place place = addressOf(node);
    store(place, kVectorScratch, gathered);
    if (isWide_) {
        put(kIdVextractf128, xmm(kVectorScratch), lanes(kVectorScratch), Imm(1));
        place.offset += size;
        store(place, kVectorScratch, gathered);
    }
}

} // namespace kalua::backend::x64
