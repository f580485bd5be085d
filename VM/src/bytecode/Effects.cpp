#include "bytecode/Effects.h"

#include <cassert>

namespace kalua::vm::bytecode {
namespace {

/// `count` registers from `first`, or those before the open list.
void addList(RegisterSet& set, const Instruction* at, int first, int count) {
    set.addRange(first, count == kMultiple ? openListStart(at) : first + count);
}

void writeResults(Effects& effects, int first, int count) {
    effects.writes.addRange(first, first + (count == kMultiple ? 0 : count));
    effects.destroysFrom = first;
    effects.destroysTo = kMaxRegisters;
}

void describeBuiltin(const Instruction* at, Effects& effects) {
    const BuiltinCall call = BuiltinCall::decode(*at);
    const bool isLoose = call.count <= BuiltinCall::kLooseArguments;
    addList(isLoose ? effects.writes : effects.reads, at, at->a + kFrameHeader, call.count);
    for (int i = 0; isLoose && i < call.count; ++i)
        effects.reads.add(call.loose[i]);
    effects.reads.add(at->a);
}

} // namespace

int openListStart(const Instruction* at) {
    do
        --at;
    while (infoOf(at->op).has(trait::kCallPrefix | trait::kCounter));
    return at->a;
}

Effects effectsOf(const Instruction* at, std::span<const Capture> captures, int header) {
    const int a = at->a;
    const int b = at->b;
    const int c = at->c;
    const OpcodeInfo& info = infoOf(at->op);
    Effects effects;
    switch (at->op) {
    case Opcode::GetMethod:
        effects.writes.add(a);
        effects.writes.add(a + header);
        break;
    case Opcode::NewRecord:
    case Opcode::NewArray:
    case Opcode::SetList: addList(effects.reads, at, b, c); break;
    case Opcode::Concat:
    case Opcode::Interpolate:
        effects.reads.addRange(b, b + c);
        effects.destroysFrom = b;
        effects.destroysTo = b + c;
        break;
    case Opcode::Closure:
    case Opcode::SharedClosure:
        for (const Capture& capture : captures)
            if (!capture.fromUpvalue && capture.index != a)
                effects.reads.add(capture.index);
        break;
    case Opcode::ForPrepare:
        effects.reads.addRange(a, a + 3);
        effects.writes.addRange(a, a + 3);
        break;
    case Opcode::ForLoop:
        effects.reads.addRange(a, a + 3);
        effects.writes.add(a);
        break;
    case Opcode::IterPrepare:
        effects.reads.addRange(a - 3, a);
        effects.writes.addRange(a - 3, a);
        break;
    case Opcode::IterNext:
        effects.reads.addRange(a - 3, a);
        effects.writes.add(a - 1);
        writeResults(effects, a, c);
        break;
    case Opcode::IterCheck:
        effects.reads.add(a);
        effects.writes.add(a - 1);
        break;
    case Opcode::Builtin: describeBuiltin(at, effects); break;
    case Opcode::Call:
        addList(effects.reads, at, a + header, b);
        effects.reads.add(a);
        writeResults(effects, a, c);
        break;
    case Opcode::Return: addList(effects.reads, at, a, b); break;
    case Opcode::Vararg:
        if (b == kMultiple)
            writeResults(effects, a, b);
        else
            effects.writes.addRange(a, a + b);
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
