// The collector scans exactly the registers that an instruction holds, and frames are never
// cleared. So a register missing from a set loses its object, and one too many is a wild pointer.
//
// This is backward liveness in which a local counts as read wherever it is in scope. That keeps
// its value for debuggers and weak tables, and it also holds the value on its way into scope, as
// a loop's variables are at IterCheck. A held register is initialized because the compiler writes
// every register on all paths to a read, or to the start of a scope.
//
// Two instructions do not write the same on all ways out. Treating them as if they did is exact:
// a loop's variables are dead after it, and only R[A] of a call is live after a Builtin.
//
// Sweeps repeat until no loop head changes, which takes about one more than loops are deep.
#include "bytecode/Liveness.h"

#include "bytecode/Effects.h"

#include <algorithm>
#include <map>

namespace kalua::vm::bytecode {
namespace {

struct Step {
    RegisterSet needs;
    RegisterSet ends;
    RegisterSet held;
    bool isLoopHead = false;
};

/// Several locals may share a register, so scopes are counted in and out.
void addLocalsInScope(const Function& function, std::vector<Step>& steps) {
    struct Edge {
        uint32_t at;
        int change;
        uint8_t reg;
    };
    std::vector<Edge> edges;
    for (const Local& local : function.locals) {
        edges.push_back({local.begin, 1, local.reg});
        edges.push_back({local.end, -1, local.reg});
    }
    std::ranges::sort(edges, {}, &Edge::at);

    std::array<int, kMaxRegisters> names{};
    RegisterSet inScope;
    auto edge = edges.begin();
    for (uint32_t at = 0; at < steps.size(); ++at) {
        for (; edge != edges.end() && edge->at == at; ++edge) {
            names[edge->reg] += edge->change;
            if (names[edge->reg] > 0)
                inScope.add(edge->reg);
            else
                inScope.remove(edge->reg);
        }
        steps[at].needs = unionOf(steps[at].needs, inScope);
    }
}

/// Tells whether another sweep is needed.
bool sweep(const Function& function, std::vector<Step>& steps) {
    bool loopHeadChanged = false;
    for (auto at = static_cast<int32_t>(steps.size()); at-- > 0;) {
        RegisterSet after;
        for (const int32_t offset : successorsOf(function.code[at]))
            after = unionOf(after, steps[at + offset].held);
        Step& step = steps[at];
        const RegisterSet held = unionOf(step.needs, without(after, step.ends));
        loopHeadChanged |= step.isLoopHead && held != step.held;
        step.held = held;
    }
    return loopHeadChanged;
}

} // namespace

void findHeldRegisters(const Module& module, Function& function) {
    std::vector<Step> steps(function.code.size());
    for (size_t at = 0; at < steps.size(); ++at) {
        const Effects effects = effectsOf(module, function, at);
        steps[at].needs = effects.reads;
        steps[at].ends = unionOf(effects.writes, effects.destroys);
        if (const Instruction instruction = function.code[at];
            hasJump(instruction.op) && instruction.d < 0)
            steps[at + 1 + instruction.d].isLoopHead = true;
    }
    addLocalsInScope(function, steps);
    while (sweep(function, steps)) {
    }

    std::map<RegisterSet, uint32_t> indices;
    for (size_t at = 0; at < steps.size(); ++at) {
        const auto [entry, isNew] = indices.try_emplace(steps[at].held, function.heldSets.size());
        if (isNew)
            function.heldSets.push_back(entry->first);
        function.notes[at].held = entry->second;
    }
}

} // namespace kalua::vm::bytecode
