// A fast version of an innermost loop, before it is put into the function.
//
// It runs in front of the general loop, for as many iterations as it can, and then enters that loop
// with the values that those would have left. Each round makes all its checks before its first
// store, so when one fails the general loop takes over at the start of that round. It alone raises
// errors and leaves the loop; so a round needs no frame states and no fallbacks, has no safepoint,
// and changes nothing about the code after the loop. Pause.h says how polls are taken between
// rounds.
#pragma once

#include "regions/Gate.h"

namespace kalua::backend {

struct Version {
    Version(Function& owner, const Trace& steps, const Counting& counting,
            std::span<const Value> starts, uint32_t iterationsPerRound, Arena& scratch);

    /// Adds a regular load or store to the body, `bytes` on from where this round's first iteration
    /// makes it. `access` is the instruction, less its address.
    Value addAccess(Value step, Instruction access, int64_t bytes, Value stored = {});
    /// Adds to the body a scalar step, or the first iteration's in a vector version.
    Value scalar(Value step);
    /// The checks that look at polls, which a round makes once if `pollsEachRound`.
    bool isPoll(Value check) const { return trace.roleOf(check) == Trace::Role::Poll; }
    void check(Value condition);

    Function& function;
    const Trace& trace;
    uint32_t width;
    Gate gate;
    /// What runs once, after the gate has let the loop in.
    Draft setup;
    Draft body;
    /// The phi that counts iterations from 0.
    Value iteration;
    /// By step: its scalar value in the body.
    std::span<Value> scalars;
    bool usesWideVectors = false;
    bool pollsEachRound = true;
};

/// These fill in a version's body, or throw an Obstacle.
void writeScalarBody(Version& version);
void writeVectorBody(Version& version, Type vector);

/// How many iterations a round of a vector version runs. Throws if there is plainly no such
/// version.
uint32_t chooseVectorWidth(const Function& function, const Trace& trace, Type vector);

} // namespace kalua::backend
