#include "x64/X64.h"

#include <asmjit/core.h>

namespace kalua::backend::x64 {
namespace {

constexpr RegisterSet kRegisters =
    RegisterSet::range(kRax, kR15) | RegisterSet::range(kFirstVector, vectorRegister(15));

/// What depends on the calling convention.
struct Abi {
    std::span<const Register> arguments;
    uint32_t vectorArguments;
    CRules c;
    /// None is callee-saved, so they serve as the temporaries too.
    std::array<Register, 4> results;
    RegisterSet calleeSaved;
    /// The last that is not callee-saved.
    Register vectorScratch;
    uint32_t managedArgumentBytes;
    uint32_t runtimeArgumentBytes;
};

constexpr std::array<Register, 6> kSystemVArguments = {kRdi, kRsi, kRdx, kRcx, kR8, kR9};
constexpr Abi kSystemV = {
    .arguments = kSystemVArguments,
    .vectorArguments = 8,
    .c = {},
    .results = {kRax, kRdx, kRcx, kRsi},
    .calleeSaved = {kRbx, kRbp, kR12, kR13, kR14, kR15},
    .vectorScratch = vectorRegister(15),
    .managedArgumentBytes = 0,
    .runtimeArgumentBytes = 0,
};

constexpr std::array<Register, 4> kMicrosoftArguments = {kRcx, kRdx, kR8, kR9};
constexpr Abi kMicrosoft = {
    .arguments = kMicrosoftArguments,
    .vectorArguments = 4,
    .c = {.countsPositions = true, .homeBytes = 32},
    .results = {kRax, kRdx, kRcx, kR8},
    .calleeSaved = kSystemV.calleeSaved | RegisterSet{kRsi, kRdi} |
                   RegisterSet::range(vectorRegister(6), vectorRegister(15)),
    .vectorScratch = vectorRegister(5),
    // Room for all that System V passes in registers, or through a stub for its integers.
    .managedArgumentBytes = 8 * (6 + 8),
    .runtimeArgumentBytes = 8 * 6,
};

bool isModern(Cpu cpu) {
    if (cpu != Cpu::Native || !isX64(kHostTarget))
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

Isa describe(Target target, Cpu cpu, bool keepsFramePointer) {
    const Abi& abi = target == Target::X64Ms ? kMicrosoft : kSystemV;
    const bool modern = isModern(cpu);
    const RegisterSet temporaries =
        RegisterSet{abi.results[0], abi.results[1], abi.results[2], abi.results[3]} |
        RegisterSet::range(kFirstVector, vectorRegister(3));
    return {
        .target = target,
        .modern = modern,
        .hasMemoryOperands = true,
        .hasAndNot = modern,
        .comparesTopBits = modern,
        .widestVector = modern ? Type::V256 : Type::V128,
        .allocatable = kRegisters - RegisterSet{kRsp, kScratch, abi.vectorScratch,
                                                keepsFramePointer ? Register{kRbp} : kNoRegister},
        .few = temporaries | RegisterSet{keepsFramePointer ? kR12 : kRbp},
        .temporaries = temporaries,
        .calleeSaved = abi.calleeSaved,
        .routineRegisters = {kRax, abi.arguments[0], abi.arguments[1], abi.arguments[2],
                             abi.arguments[3], vectorRegister(13), vectorRegister(14)},
        .generalScratch = kScratch,
        .vectorScratch = abi.vectorScratch,
        .keepsFramePointer = keepsFramePointer,
        .stack = kRsp,
        .frame = kFrame,
        .context = kContext,
        .global = kGlobal,
        .generalArguments = abi.arguments,
        .vectorArguments = abi.vectorArguments,
        .c = abi.c,
        .managedArgumentBytes = abi.managedArgumentBytes,
        .runtimeArgumentBytes = abi.runtimeArgumentBytes,
        .generalResults = abi.results,
        .callTarget = kCallTarget,
        .fitsImmediate = fitsImmediate,
        .constrain = constrain,
        .emit = emit,
        .link = link,
        .generateStubs = generateStubs,
        .managedFrames = managedFrames,
    };
}

} // namespace kalua::backend::x64
