// The steps of a translation, in their order; see Translate.cpp.
#pragma once

#include "upstream/Body.h"

#include <set>

namespace kalua::vm::upstream {

/// What all of a chunk's code says about its globals.
struct GlobalFacts {
    /// Otherwise the chunk was compiled at -O0, and reads every global afresh.
    bool hasImports = false;
    /// Whether a constant is copied into the functions that capture it, as higher levels do.
    bool foldsCaptures = false;
    bool mentionsEnvironments = false;
    std::set<std::string_view> assignedGlobals;
    std::set<std::string_view> assignedFields;
};

GlobalFacts surveyGlobals(const Chunk& chunk);

/// Gives Kalua's opcodes on upstream's registers, with every operand checked. `site` says what the
/// function's upvalues are.
void decode(const Chunk& chunk, const GlobalFacts& facts, const ClosureSite& site, Body& body);

/// Moves whatever lies between an open list and its taker to before the list. Upstream loads a
/// builtin there, for the case that it must be called after all.
void clearOpenLists(Body& body);

/// Sets the depth of each instruction, and refuses loops that overlap.
void measureLoops(Body& body);

/// Takes from each local's scope the instructions at which it may have no value.
void trimScopes(Body& body);

/// Puts the variables that are captured by reference into cells.
void makeCells(Body& body);

/// Makes constants of the operands that were loaded with one, and imports of `global.member`.
void foldOperands(Body& body, const GlobalFacts& facts);

/// Makes one instruction of a table and the stores that fill it.
void joinConstructors(Body& body);

/// Makes room for the header of each call, and puts the registers of numeric loops in order.
void spreadFrames(Body& body, bool hasNames);

/// Gives a prefix to each call that is expected to reach a builtin.
void findBuiltinCalls(Body& body, const GlobalFacts& facts, std::span<const GlobalName> upvalues);

/// Drops the loads and moves that the other steps have made useless.
void dropDeadLoads(Body& body);

/// Gives hints for the values that seem to be vectors, in a whole module that has been translated.
void guessVectors(bytecode::Module& module);

} // namespace kalua::vm::upstream
