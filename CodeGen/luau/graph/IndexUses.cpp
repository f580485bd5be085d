#include "graph/IndexUses.h"

#include "bytecode/Arithmetic.h"
#include "bytecode/Effects.h"
#include "feedback/Sites.h"

namespace kalua::jit {

namespace {

using vm::Opcode;

/// Each carries what is known round one more level of loops.
constexpr int kMostPasses = 4;

uint64_t bitOf(int reg) {
    return reg < 64 ? uint64_t{1} << reg : 0;
}

/// Whether its second argument is a position.
bool takesPosition(const vm::BuiltinInfo& info) {
    if (info.library == "string")
        return info.name == "byte" || info.name == "sub";
    return info.library == "buffer" &&
           (info.name.starts_with("read") || info.name.starts_with("write"));
}

/// What feeds an index before the instruction, given what does after it.
uint64_t transfer(const vm::Proto* proto, int pc, uint64_t after) {
    using namespace vm::feedback;
    const vm::Instruction now = proto->instructionAt(pc);
    const vm::OpcodeInfo& info = vm::infoOf(now.op);
    const vm::Feedback met = proto->feedback[pc];
    const bool givesIndex = (after & bitOf(now.a)) != 0 && met == 0;
    const uint64_t kept = info.a == vm::OperandRole::Write ? after & ~bitOf(now.a) : after;
    switch (now.op) {
    case Opcode::GetIndex:
    case Opcode::SetIndex:
        return (met & (kString | kOtherType | kOutsideArray | kNoPlainTable)) == 0
                   ? kept | bitOf(now.c)
                   : kept;
    case Opcode::Builtin: {
        const auto call = vm::BuiltinCall::decode(now);
        const bool isLoose = call.count >= 2 && call.count <= vm::BuiltinCall::kLooseArguments;
        return isLoose && met == 0 && takesPosition(vm::kBuiltins[call.builtin])
                   ? (after & ~bitOf(now.a)) | bitOf(call.loose[1])
                   : after & ~bitOf(now.a);
    }
    case Opcode::Call:
    case Opcode::Vararg:
    case Opcode::IterNext: return after & (bitOf(now.a) - 1);
    case Opcode::Move: return givesIndex ? kept | bitOf(now.b) : kept;
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Mul: return givesIndex ? kept | bitOf(now.b) | bitOf(now.c) : kept;
    case Opcode::AddK:
    case Opcode::SubK:
    case Opcode::MulK:
    case Opcode::KAdd:
    case Opcode::KSub:
    case Opcode::KMul: {
        const double constant = proto->siteOf<vm::Value>(now).asNumber();
        return givesIndex && vm::toInt32(constant) == constant ? kept | bitOf(now.b) : kept;
    }
    default: return kept;
    }
}

std::vector<uint64_t> findIndexUses(const vm::Proto* proto) {
    std::vector<uint64_t> before(proto->code.size() + 1);
    bool goesOn = true;
    for (int pass = 0; goesOn && pass < kMostPasses; ++pass) {
        bool hasChanged = false;
        bool hasLoop = false;
        for (int pc = static_cast<int>(proto->code.size()); pc-- > 0;) {
            uint64_t after = 0;
            for (const int32_t distance : vm::bytecode::successorsOf(proto->instructionAt(pc))) {
                after |= before[pc + distance];
                hasLoop |= distance <= 0;
            }
            const uint64_t now = transfer(proto, pc, after);
            hasChanged |= std::exchange(before[pc], now) != now;
        }
        goesOn = hasChanged && hasLoop;
    }
    return before;
}

} // namespace

bool IndexUses::feedsIndex(const vm::Proto* proto, int pc, int reg) {
    const auto [entry, isNew] = found_.try_emplace(proto);
    if (isNew)
        entry->second = findIndexUses(proto);
    return (entry->second[pc] & bitOf(reg)) != 0;
}

} // namespace kalua::jit
