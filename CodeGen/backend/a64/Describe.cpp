#include "a64/A64.h"

#include "ir/Semantics.h"

namespace kalua::backend::a64 {
namespace {

constexpr std::array<Register, 8> kArguments = {0, 1, 2, 3, 4, 5, 6, 7};

bool fitsImmediate(const Node& node, int64_t constant) {
    const auto bits = static_cast<uint64_t>(constant);
    switch (node.op) {
    case Op::Add:
    case Op::Sub:
    case Op::CheckedAdd:
    case Op::CheckedSub: return isArithmeticImmediate(constant);
    case Op::And:
    case Op::Or:
    case Op::Xor: return isLogicalImmediate(bits, node.type);
    case Op::Mul: return constant > 1 && std::has_single_bit(bits - 1); // x + (x << n)
    case Op::Store: return constant == 0;
    case Op::Compare:
    case Op::Select:
    case Op::Guard:
    case Op::Branch:
        return testsBits(node.condition) ? isLogicalImmediate(bits, node.inputType)
                                         : isArithmeticImmediate(constant);
    default: return false;
    }
}

void constrain(const Isa& /*isa*/, Node& node, std::span<const MachineOperand> /*inputs*/) {
    const bool copies = node.op == Op::ZeroExtend || node.op == Op::Bitcast;
    if ((copies && isInteger(node.type) == isInteger(node.inputType)) || node.op == Op::InsertLane)
        node.reuse = Reuse::First;
}

} // namespace

bool isArithmeticImmediate(int64_t constant) {
    const auto bits = static_cast<uint64_t>(constant);
    const uint64_t magnitude = constant < 0 ? 0 - bits : bits;
    return (magnitude & ~uint64_t{0xfff}) == 0 || (magnitude & ~uint64_t{0xfff000}) == 0;
}

bool isLogicalImmediate(uint64_t bits, Type type) {
    if (byteSize(type) == 4)
        bits = (bits & UINT32_MAX) | bits << 32;
    int period = 64;
    while (period > 2 && std::rotl(bits, period / 2) == bits)
        period /= 2;
    // One run in each period has two ends there.
    return std::popcount(bits ^ std::rotl(bits, 1)) == 2 * (64 / period);
}

Isa describe(Target target) {
    // Some systems reserve x18.
    const RegisterSet keptGenerals = RegisterSet::range(19, kGlobal);
    return {
        .target = target,
        .hasAndNot = true,
        .hasCombinedArithmetic = true,
        .allocatable = RegisterSet::range(0, kCallTarget) | keptGenerals |
                       RegisterSet::range(kFirstVector, kVectorScratch - 1),
        .few = RegisterSet{0, 1, 2, 3, 19, vectorRegister(8)} |
               RegisterSet::range(kFirstVector, vectorRegister(2)),
        .temporaries =
            RegisterSet::range(0, 3) | RegisterSet::range(kFirstVector, vectorRegister(3)),
        .calleeSaved = keptGenerals | RegisterSet::range(vectorRegister(8), vectorRegister(15)),
        .routineRegisters =
            RegisterSet::range(0, 6) | RegisterSet{vectorRegister(29), vectorRegister(30)},
        .generalScratch = kScratch,
        .vectorScratch = kVectorScratch,
        .keepsFramePointer = true,
        .stack = kStack,
        .frame = kFrame,
        .context = kContext,
        .global = kGlobal,
        .generalArguments = kArguments,
        .vectorArguments = 8,
        .c = {.packsStack = target == Target::A64Apple},
        .generalResults = std::span(kArguments).first(4),
        .callTarget = kCallTarget,
        .fitsImmediate = fitsImmediate,
        .constrain = constrain,
        .emit = emit,
        .link = link,
        .generateStubs = generateStubs,
        .managedFrames = managedFrames,
    };
}

} // namespace kalua::backend::a64
