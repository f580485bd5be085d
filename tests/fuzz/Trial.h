// Runs one program in every tier, and compares what each prints with what the interpreter prints.
#pragma once

#include "Tiers.h"

#include <functional>
#include <set>
#include <span>
#include <string>

struct Verdict {
    enum class Kind {
        Agreed,
        Unusable, ///< It needs too much time or memory, or its output may rightly vary.
        Failed,
    };

    Kind kind = Kind::Agreed;
    /// How many programs agreed before the one that this is about.
    size_t agreed = 0;
    /// The flags of `kalua` that choose the tier which failed, or "upstream".
    std::string tier;
    /// The same for two failures that look like the same fault.
    std::string symptom;
    std::string detail;
};

struct TrialOptions {
    /// Upstream's `luau`, if the interpreter is to be held to it.
    std::string upstream{};
    /// If not empty, the one tier to try.
    std::string tier{};
    Tier::Breadth breadth = Tier::Breadth::Quick;
    /// Nobody wrote the programs to be valid or to end. They get little time and memory, and
    /// their `print` shows what tables hold.
    bool areMutants = false;
    /// Give up on a mutant's run much sooner. That is fast, but takes some slow runs for hangs.
    bool isHasty = false;
    /// Symptoms to pass over where the process survives them, so that they hide no others.
    std::set<std::string> ignored{};
    /// These are called in the trial's own process, on systems where that is forked.
    std::function<void()> onStart{};
    std::function<void(size_t index, bool hasReturned)> onAgreed{};
};

/// Stops at the first program that does not agree. They run in a process of their own, so that a
/// crash or a hang is a verdict like any other.
Verdict judge(std::span<const std::string> sources, const TrialOptions& options);

inline Verdict judge(const std::string& source, const TrialOptions& options) {
    return judge({&source, 1}, options);
}
