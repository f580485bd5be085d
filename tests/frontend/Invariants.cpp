#include "Invariants.h"

#include "bytecode/Effects.h"
#include "bytecode/Listing.h"

#include <optional>

namespace kalua::vm::test {
namespace {

using namespace bytecode;

bool contains(const RegisterSet& outer, const RegisterSet& inner) {
    return without(inner, outer) == RegisterSet{};
}

/// The registers with a valid value on entry to each instruction, if it can be reached. One that an
/// instruction does not hold may be left dangling by the collector, so it counts as lost.
std::vector<std::optional<RegisterSet>> findValid(const Module& module, const Function& function) {
    std::vector<std::optional<RegisterSet>> valid(function.code.size());
    valid[0] = registerRange(0, function.parameterCount);
    for (std::vector<size_t> pending{0}; !pending.empty();) {
        const size_t at = pending.back();
        pending.pop_back();
        const Instruction instruction = function.code[at];
        const Effects effects = effectsOf(module, function, at);
        const RegisterSet& held = function.heldSets[function.notes[at].held];
        const RegisterSet kept =
            without(without(held, without(held, *valid[at])), effects.destroys);
        for (const int32_t offset : successorsOf(instruction)) {
            RegisterSet after = unionOf(kept, effects.writes);
            if (instruction.op == Opcode::IterNext && offset == 2)
                after = kept;
            if (instruction.op == Opcode::Builtin && offset == 2) {
                const Effects call = effectsOf(module, function, at + 1);
                after = unionOf(without(kept, call.destroys), call.writes);
            }
            std::optional<RegisterSet>& next = valid.at(at + offset);
            if (!next || !contains(after, *next)) {
                next = next ? without(*next, without(*next, after)) : after;
                pending.push_back(at + offset);
            }
        }
    }
    return valid;
}

bool opensList(Instruction instruction) {
    return (instruction.op == Opcode::Call && instruction.c == kMultiple) ||
           (instruction.op == Opcode::Vararg && instruction.b == kMultiple);
}

bool takesList(Instruction instruction) {
    const bool countsInB = instruction.op == Opcode::Call || instruction.op == Opcode::Return;
    return countsInB ? instruction.b == kMultiple
                     : instruction.op == Opcode::SetList && instruction.c == kMultiple;
}

bool jumpsBack(Opcode op) {
    return op == Opcode::Loop || op == Opcode::ForLoop || op == Opcode::IterNext ||
           op == Opcode::IterCheck;
}

const char* findFault(const Module& module, const Function& function, size_t at,
                      const std::optional<RegisterSet>& valid, bool& listIsOpen) {
    const Instruction instruction = function.code[at];
    const Effects effects = effectsOf(module, function, at);
    const RegisterSet& held = function.heldSets[function.notes[at].held];
    if (!valid)
        return "cannot be reached";
    if (!contains(*valid, held))
        return "holds a register that may have no value";
    if (!contains(held, effects.reads))
        return "reads a register that it does not hold";
    if (!contains(registerRange(0, function.frameSize), unionOf(held, effects.writes)))
        return "goes outside the frame";
    if (hasJump(instruction.op) && (instruction.d < 0) != jumpsBack(instruction.op))
        return "jumps the wrong way";

    const bool isPrefix = instruction.op == Opcode::GetMethod || instruction.op == Opcode::Builtin;
    if (isPrefix &&
        (function.code[at + 1].op != Opcode::Call || function.code[at + 1].a != instruction.a))
        return "is not followed by its call";
    if ((isPrefix || instruction.op == Opcode::Call) &&
        (held.has(instruction.a + 1) || held.has(instruction.a + 2)))
        return "holds a frame header";
    if (!isPrefix) {
        if (listIsOpen != takesList(instruction))
            return "disagrees with the instruction before it about an open list";
        listIsOpen = opensList(instruction);
    }
    return nullptr;
}

} // namespace

std::string findBrokenInvariant(const Module& module) {
    for (const Function& function : module.functions) {
        const std::vector<std::optional<RegisterSet>> valid = findValid(module, function);
        bool listIsOpen = false;
        for (size_t at = 0; at < function.code.size(); ++at)
            if (const char* fault = findFault(module, function, at, valid[at], listIsOpen))
                return "line " + std::to_string(function.notes[at].line) + ": " +
                       instructionText(function, at) + " " + fault;
        for (const Local& local : function.locals)
            for (uint32_t at = local.begin; at < local.end; ++at)
                if (!function.heldSets[function.notes[at].held].has(local.reg))
                    return "the local " + local.name + " is not held";
    }
    return {};
}

} // namespace kalua::vm::test
