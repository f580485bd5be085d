#include "bytecode/Effects.h"

#include <algorithm>
#include <cassert>

namespace kalua::vm::bytecode {
namespace {

constexpr int kPastRegisters = 256;

/// `count` registers from `first`, or those before the open list.
RegisterSet listRead(const Instruction* at, int first, int count) {
    return registerRange(first, count == kMultiple ? openListStart(at) : first + count);
}

void writeResults(Effects& effects, int first, int count) {
    const int end = first + (count == kMultiple ? 0 : count);
    effects.writes = unionOf(effects.writes, registerRange(first, end));
    effects.destroys = registerRange(end, kPastRegisters);
}

void describeBuiltin(const Instruction* at, Effects& effects) {
    const BuiltinCall call = BuiltinCall::decode(*at);
    const RegisterSet places = listRead(at, at->a + kFrameHeader, call.count);
    if (call.count > BuiltinCall::kLooseArguments) {
        effects.reads = places;
    } else {
        for (int i = 0; i < call.count; ++i)
            effects.reads.add(call.loose[i]);
        effects.writes = places;
    }
    effects.reads.add(at->a);
}

} // namespace

RegisterSet registerRange(int begin, int end) {
    const auto below = [](int count) {
        return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << std::max(count, 0)) - 1;
    };
    RegisterSet set;
    for (int word = 0; word < 4; ++word)
        set.words[word] = below(end - word * 64) & ~below(begin - word * 64);
    return set;
}

int openListStart(const Instruction* at) {
    do
        --at;
    while (infoOf(at->op).has(trait::kCallPrefix | trait::kCounter));
    return at->a;
}

Effects effectsOf(const Instruction* at, std::span<const Capture> captures) {
    const int a = at->a;
    const int b = at->b;
    const int c = at->c;
    const OpcodeInfo& info = infoOf(at->op);
    Effects effects;
    switch (at->op) {
    case Opcode::GetMethod:
        effects.writes.add(a);
        effects.writes.add(a + kFrameHeader);
        break;
    case Opcode::NewRecord:
    case Opcode::NewArray:
    case Opcode::SetList: effects.reads = listRead(at, b, c); break;
    case Opcode::Concat:
    case Opcode::Interpolate:
        effects.reads = effects.destroys = registerRange(b, b + c);
        effects.destroys.remove(a);
        break;
    case Opcode::Closure:
    case Opcode::SharedClosure:
        for (const Capture& capture : captures)
            if (!capture.fromUpvalue && capture.index != a)
                effects.reads.add(capture.index);
        break;
    case Opcode::ForPrepare: effects.reads = effects.writes = registerRange(a, a + 3); break;
    case Opcode::ForLoop:
        effects.reads = registerRange(a, a + 3);
        effects.writes.add(a);
        break;
    case Opcode::IterPrepare: effects.reads = effects.writes = registerRange(a - 3, a); break;
    case Opcode::IterNext:
        effects.reads = registerRange(a - 3, a);
        effects.writes.add(a - 1);
        writeResults(effects, a, c);
        break;
    case Opcode::IterCheck:
        effects.reads.add(a);
        effects.writes.add(a - 1);
        break;
    case Opcode::Builtin: describeBuiltin(at, effects); break;
    case Opcode::Call:
        effects.reads = listRead(at, a + kFrameHeader, b);
        effects.reads.add(a);
        writeResults(effects, a, c);
        break;
    case Opcode::Return: effects.reads = listRead(at, a, b); break;
    case Opcode::Vararg:
        if (b == kMultiple)
            writeResults(effects, a, b);
        else
            effects.writes = registerRange(a, a + b);
        break;
    default:
        // A register that is missed here would be no root for the collector.
        assert(info.a != OperandRole::Special && info.b != OperandRole::Special &&
               info.c != OperandRole::Special);
    }

    const auto add = [&](OperandRole role, int reg) {
        if (role == OperandRole::Read)
            effects.reads.add(reg);
        else if (role == OperandRole::Write)
            effects.writes.add(reg);
    };
    add(info.a, a);
    add(info.b, b);
    add(info.c, c);
    return effects;
}

Effects effectsOf(const Module& module, const Function& function, size_t index) {
    const Instruction* at = &function.code[index];
    if (infoOf(at->op).d != Wide::Function)
        return effectsOf(at);
    return effectsOf(at, module.functions[function.children[at->d]].captures);
}

} // namespace kalua::vm::bytecode
