#include "x64/Conversions.h"

namespace kalua::backend::x64 {
namespace {

using enum Inst::Id;

constexpr Sse kXor{kIdXorps, kIdVxorps};

Sse forType(Type type, Sse single, Sse scalar) {
    return type == Type::F64 ? scalar : single;
}

void toFloat(FunctionWriter& out, const Node& node, const asmjit::Operand& integer) {
    const Register to = node.resultRegister;
    out.binary(forType(node.type, {kIdCvtsi2ss, kIdVcvtsi2ss}, {kIdCvtsi2sd, kIdVcvtsi2sd}), to, to,
               integer);
}

/// NaN and what is out of range give the smallest integer.
void truncate(FunctionWriter& out, const Node& node, const x86::Gp& to,
              const asmjit::Operand& from) {
    out.put(out.pick(forType(node.inputType, {kIdCvttss2si, kIdVcvttss2si},
                             {kIdCvttsd2si, kIdVcvttsd2si})),
            to, from);
}

asmjit::Operand pooledFloat(FunctionWriter& out, Type type, double number) {
    return out.pooled(type == Type::F64 ? std::bit_cast<uint64_t>(number)
                                        : std::bit_cast<uint32_t>(static_cast<float>(number)),
                      byteSize(type));
}

// A word with its top bit set is halved first. Keeping its lowest bit makes the half round alike.
void emitUnsignedToFloat(FunctionWriter& out, const Node& node, Register from) {
    if (node.inputType == Type::I32)
        return toFloat(out, node, wide(from));
    const Label large = out.newLabel();
    const Label even = out.newLabel();
    const Label done = out.newLabel();
    out.put(kIdTest, wide(from), wide(from));
    out.jumpIf(CondCode::kS, large);
    toFloat(out, node, wide(from));
    out.jump(done);
    out.bind(large);
    out.move(kScratch, from, Type::I64);
    out.put(kIdShr, wide(kScratch), Imm(1));
    out.jumpIf(CondCode::kNC, even);
    out.put(kIdOr, wide(kScratch), Imm(1));
    out.bind(even);
    toFloat(out, node, wide(kScratch));
    const Register to = node.resultRegister;
    out.binary(forType(node.type, {kIdAddss, kIdVaddss}, {kIdAddsd, kIdVaddsd}), to, to, xmm(to));
    out.bind(done);
}

// Only the smallest integer, which alone overflows when 1 is taken from it, can be wrong.
void emitSaturating(FunctionWriter& out, const Node& node, Register from) {
    const x86::Gp to = general(node.resultRegister, node.type);
    const Label isNan = out.newLabel();
    const Label done = out.newLabel();
    truncate(out, node, to, xmm(from));
    out.put(kIdCmp, to, Imm(1));
    out.jumpIf(CondCode::kNO, done);
    out.compareFloats(from, pooledFloat(out, node.inputType, 0), node.inputType);
    out.jumpIf(CondCode::kP, isNan);
    out.jumpIf(CondCode::kB, done);
    out.put(kIdNot, to);
    out.jump(done);
    out.bind(isNan);
    out.loadInteger(node.resultRegister, 0);
    out.bind(done);
}

void emitSaturatingUnsigned(FunctionWriter& out, const Node& node, Register from) {
    const Type type = node.inputType;
    const Register to = node.resultRegister;
    const bool isNarrow = node.type == Type::I32;
    const Label done = out.newLabel();
    out.loadInteger(to, 0);
    out.compareFloats(from, pooledFloat(out, type, 0), type);
    out.jumpIf(CondCode::kBE, done);
    out.put(kIdNot, general(to, node.type));
    out.compareFloats(from, pooledFloat(out, type, isNarrow ? 0x1p32 : 0x1p64), type);
    out.jumpIf(CondCode::kAE, done);
    truncate(out, node, wide(to), xmm(from));
    if (!isNarrow) {
        // From 2^63 on that gave the top bit, and the rest is converted apart.
        out.put(kIdTest, wide(to), wide(to));
        out.jumpIf(CondCode::kNS, done);
        out.move(out.vectorScratch(), from, type);
        out.binary(forType(type, {kIdSubss, kIdVsubss}, {kIdSubsd, kIdVsubsd}), out.vectorScratch(),
                   out.vectorScratch(), pooledFloat(out, type, 0x1p63));
        truncate(out, node, wide(kScratch), xmm(out.vectorScratch()));
        out.put(kIdOr, wide(to), wide(kScratch));
    }
    out.bind(done);
}

} // namespace

void emitConversion(FunctionWriter& out, const NodeReader& in, const Node& node) {
    const Register to = node.resultRegister;
    const Register from = in.input(node, 0).reg;
    if (isVector(to))
        out.binary(kXor, to, to, xmm(to)); // Or it would wait for the register's old value.
    switch (node.op) {
    case Op::IntToFloat: return toFloat(out, node, operand(out, in, node, 0, node.inputType));
    case Op::UnsignedToFloat: return emitUnsignedToFloat(out, node, from);
    case Op::FloatToIntSaturating: return emitSaturating(out, node, from);
    case Op::FloatToUnsignedSaturating: return emitSaturatingUnsigned(out, node, from);
    default: truncate(out, node, general(to, node.type), operand(out, in, node, 0, node.inputType));
    }
}

} // namespace kalua::backend::x64
