// What could be done to a loop. The backend says what stood in its way, but not whether the program
// could be written without that; the bytecode of the whole loop does.
#include "report/Findings.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace kalua::jit {

using vm::Opcode;

bool isArrayKernel(const vm::Proto* proto, int first, int last) {
    bool computes = false;
    bool stores = false;
    for (int pc = std::max(first, 0); pc <= last; ++pc) {
        const vm::Instruction now = proto->instructionAt(pc);
        const vm::OpcodeInfo& info = vm::infoOf(now.op);
        if (now.op == Opcode::Builtin) {
            const vm::BuiltinInfo& builtin = vm::kBuiltins[vm::BuiltinCall::decode(now).builtin];
            if (builtin.library != "math" && builtin.library != "bit32" &&
                builtin.library != "buffer")
                return false;
            stores |= builtin.name.starts_with("write");
            computes |= builtin.library != "buffer";
            ++pc; // its call
        } else if (now.op == Opcode::Call || now.op == Opcode::SetField ||
                   now.op == Opcode::Return || info.has(vm::trait::kJoins) ||
                   info.d == vm::Wide::TableSite || info.d == vm::Wide::Function ||
                   (now.op == Opcode::Loop && pc == last)) {
            return false;
        }
        stores |= now.op == Opcode::SetIndex;
        computes |= info.a == vm::OperandRole::Write && !vm::symbolOf(info.method).empty();
    }
    return computes && stores;
}

bool hasSeparateParts(const vm::Proto* proto, int first, int last) {
    // A part is a set of instructions that hand values to each other, within or across iterations.
    std::vector<int> parts(last + 1);
    std::iota(parts.begin(), parts.end(), 0);
    const auto partOf = [&](int pc) {
        while (parts[pc] != pc)
            pc = parts[pc] = parts[parts[pc]];
        return pc;
    };
    if (first < 0 || proto->opcodes[last] != Opcode::ForLoop)
        return false;
    std::map<int, int> writers;
    for (int round = 0; round < 2; ++round) {
        for (int pc = first; pc < last; ++pc) {
            const vm::Instruction now = proto->instructionAt(pc);
            const vm::OpcodeInfo& info = vm::infoOf(now.op);
            if (now.op != Opcode::Move && now.op != Opcode::LoadK &&
                (info.a != vm::OperandRole::Write || vm::symbolOf(info.method).empty() ||
                 info.has(vm::trait::kJoins)))
                return false;
            for (const auto& [role, reg] : {std::pair{info.b, now.b}, {info.c, now.c}})
                if (role == vm::OperandRole::Read && writers.contains(reg))
                    parts[partOf(pc)] = partOf(writers[reg]);
            writers[now.a] = pc;
        }
    }
    std::map<int, int> sizes;
    for (int pc = first; pc < last; ++pc)
        ++sizes[partOf(pc)];
    return std::ranges::all_of(sizes, [&](auto part) { return 2 * part.second <= last - first; });
}

bool isLoopCounter(const vm::Proto* proto, int pc, int reg) {
    for (int latch = pc; latch < std::ssize(proto->code); ++latch)
        if (const vm::Instruction loop = proto->instructionAt(latch);
            loop.op == Opcode::ForLoop && loop.a == reg && latch + 1 + loop.d <= pc)
            return true;
    return false;
}

} // namespace kalua::jit
