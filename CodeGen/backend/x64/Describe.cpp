#include "x64/X64.h"

#include <asmjit/core.h>

namespace kalua::backend::x64 {
namespace {

constexpr std::array<Register, 6> kArguments = {kRdi, kRsi, kRdx, kRcx, kR8, kR9};
constexpr std::array<Register, 4> kResults = {kRax, kRdx, kRcx, kRsi};

bool isModern(Cpu cpu) {
    if (cpu != Cpu::Native || kHostTarget != Target::X64)
        return cpu != Cpu::Baseline;
    using enum asmjit::CpuFeatures::X86::Id;
    const asmjit::CpuFeatures& host = asmjit::CpuInfo::host().features();
    return host.has(kAVX2) && host.has(kBMI) && host.has(kBMI2) && host.has(kLZCNT) &&
           host.has(kPOPCNT);
}

bool fitsImmediate(const Node& node, int64_t constant) {
    // A 32-bit `and` clears the upper half as well.
    const bool isMask = node.op == Op::And && node.form == Form::Plain;
    return constant == static_cast<int32_t>(constant) ||
           (isMask && constant == static_cast<uint32_t>(constant));
}

void constrain(const Isa& isa, Node& node, std::span<const MachineOperand> inputs) {
    const bool immediate = !inputs.empty() && inputs.back().policy == Policy::Immediate;
    const Reuse twoAddress = info(node.op).is(OpInfo::kCommutative) ? Reuse::Either : Reuse::First;
    const auto useRaxAndRdx = [&](Register result) {
        node.clobbers = {kRax, kRdx};
        node.resultRegister = result;
    };
    switch (node.op) {
    case Op::Div:
    case Op::DivUnsigned: return useRaxAndRdx(kRax);
    case Op::Rem:
    case Op::RemUnsigned:
    case Op::MulHigh:
    case Op::MulHighUnsigned: return useRaxAndRdx(kRdx);
    case Op::ShiftLeft:
    case Op::ShiftRight:
    case Op::ShiftRightSigned:
    case Op::RotateLeft:
    case Op::RotateRight: {
        const bool rotates = node.op == Op::RotateLeft || node.op == Op::RotateRight;
        const bool threeAddress = isa.modern && rotates == immediate;
        // Even where any register would do, staying in one saves moves around a loop.
        node.reuse = Reuse::First;
        node.clobbers = threeAddress || immediate ? RegisterSet() : RegisterSet{kRcx};
        return;
    }
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::Not:
    case Op::Neg:
    case Op::ByteSwap:
    case Op::CheckedAdd:
    case Op::CheckedSub:
    case Op::CheckedMul:
        node.reuse = node.form == Form::Plain && !(node.op == Op::Mul && immediate) ? twoAddress
                                                                                    : Reuse::None;
        return;
    case Op::ZeroExtend:
    case Op::Bitcast:
        node.reuse = isInteger(node.type) == isInteger(node.inputType) ? Reuse::First : Reuse::None;
        return;
    case Op::Select: node.reuse = Reuse::Last; return;
    default:
        if (!isa.modern && !isInteger(node.type) && !inputs.empty() && !isInteger(node.inputType))
            node.reuse = twoAddress;
    }
}

} // namespace

Isa describe(Cpu cpu) {
    const bool modern = isModern(cpu);
    return {
        .modern = modern,
        .hasMemoryOperands = true,
        .hasAndNot = modern,
        .comparesTopBits = modern,
        .widestVector = modern ? Type::V256 : Type::V128,
        .allocatable = (RegisterSet::range(kRax, kR15) - RegisterSet{kRsp, kScratch}) |
                       RegisterSet::range(kFirstVector, kVectorScratch - 1),
        .few = RegisterSet{kRax, kRcx, kRdx, kRbp, kRsi} |
               RegisterSet::range(kFirstVector, vectorRegister(3)),
        .temporaries = RegisterSet{kRax, kRcx, kRdx, kRsi} |
                       RegisterSet::range(kFirstVector, vectorRegister(3)),
        .calleeSaved = {kRbx, kRbp, kR12, kR13, kR14, kR15},
        .routineRegisters = {kRax, kRcx, kRdx, kRsi, kRdi, vectorRegister(13), vectorRegister(14)},
        .generalScratch = kScratch,
        .vectorScratch = kVectorScratch,
        .stack = kRsp,
        .frame = kFrame,
        .context = kContext,
        .global = kGlobal,
        .generalArguments = kArguments,
        .vectorArguments = 8,
        .generalResults = kResults,
        .callTarget = kCallTarget,
        .fitsImmediate = fitsImmediate,
        .constrain = constrain,
        .emit = emit,
        .link = link,
        .generateStubs = generateStubs,
    };
}

} // namespace kalua::backend::x64
