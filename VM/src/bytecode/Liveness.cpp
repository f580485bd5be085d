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

#include <algorithm>
#include <map>

namespace kalua::vm::bytecode {

// Several locals may share a register, so scopes are counted in and out.
RegisterSets findLocalsInScope(const Function& function) {
    struct Edge {
        uint32_t at;
        int change;
        uint16_t reg;
    };
    std::vector<Edge> edges;
    for (const Local& local : function.locals) {
        edges.push_back({local.begin, 1, local.reg});
        edges.push_back({local.end, -1, local.reg});
    }
    std::ranges::sort(edges, {}, &Edge::at);

    RegisterSets sets(function.code.size(), function.frameSize);
    std::vector<int> names(function.frameSize);
    RegisterSet inScope;
    auto edge = edges.begin();
    for (uint32_t at = 0; at < function.code.size(); ++at) {
        for (; edge != edges.end() && edge->at == at; ++edge) {
            names[edge->reg] += edge->change;
            if (names[edge->reg] > 0)
                inScope.add(edge->reg);
            else
                inScope.remove(edge->reg);
        }
        sets.add(at, inScope.view());
    }
    return sets;
}

RegisterSets findLive(const Function& function, const EffectsAt& effectsAt, RegisterSets needs) {
    const size_t size = function.code.size();
    RegisterSets live = std::move(needs);
    RegisterSets passes(size, function.frameSize);
    std::vector<bool> isLoopHead(size);
    for (size_t at = 0; at < size; ++at) {
        const Effects effects = effectsAt(at);
        live.add(at, effects.reads.view());
        RegisterSet unchanged = RegisterSet::range(0, function.frameSize);
        effects.removeChanged(unchanged);
        passes.add(at, unchanged.view());
        if (const Instruction jump = function.code[at]; hasJump(jump.op) && jump.d < 0)
            isLoopHead[at + 1 + jump.d] = true;
    }

    for (bool loopHeadChanged = true; loopHeadChanged;) {
        loopHeadChanged = false;
        for (size_t at = size; at-- > 0;) {
            RegisterSet after;
            for (const int32_t offset : successorsOf(function.code[at]))
                after.add(live[at + offset]);
            after.keepOnly(passes[at]);
            loopHeadChanged |= live.add(at, after.view()) && isLoopHead[at];
        }
    }
    return live;
}

void findHeldRegisters(Function& function, const EffectsAt& effectsAt) {
    const RegisterSets held = findLive(function, effectsAt, findLocalsInScope(function));
    std::map<std::span<const uint64_t>, uint32_t,
             decltype([](auto a, auto b) { return std::ranges::lexicographical_compare(a, b); })>
        starts;
    std::vector<uint64_t>& kept = function.heldWords;
    kept.clear();
    for (size_t at = 0; at < function.code.size(); ++at) {
        const std::span<const uint64_t> words = held[at].words();
        const auto [entry, isNew] = starts.try_emplace(words, kept.size());
        if (isNew)
            kept.insert(kept.end(), words.begin(), words.end());
        function.notes[at].held = entry->second;
    }
}

void findHeldRegisters(const Module& module, Function& function) {
    findHeldRegisters(
        function, [&](size_t at) { return effectsOf(module, function, at); });
}

} // namespace kalua::vm::bytecode
