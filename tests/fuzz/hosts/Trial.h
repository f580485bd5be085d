// Plays a sequence in every tier, in a process of its own, so that a crash or a hang is a verdict.
#pragma once

#include "Sequence.h"

struct Verdict {
    /// Empty if all is well.
    std::string symptom;
    std::string detail;
    /// The flags of the last tier that was tried, and its transcript.
    std::string tier;
    std::string transcript;
};

/// If `onlyTier` is not empty, that tier alone is compared with the interpreter.
Verdict judge(const Sequence& sequence, const std::string& onlyTier = "");

/// Removes scenes and calls for as long as the symptom stays, and updates the verdict.
void shrink(Sequence& sequence, Verdict& verdict);
