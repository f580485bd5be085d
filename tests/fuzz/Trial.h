// Runs one program in every tier, and compares what each prints with what the interpreter prints.
#pragma once

#include <span>
#include <string>

struct Verdict {
    enum class Kind {
        Agreed,
        Unusable, ///< It runs too long in the interpreter, or prints an address.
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
    std::string upstream;
    /// If not empty, the one tier to try.
    std::string tier;
    /// Try further mixtures of the stresses.
    bool isThorough = false;
};

/// Stops at the first program that does not agree. They run in a process of their own, so that a
/// crash or a hang is a verdict like any other.
Verdict judge(std::span<const std::string> sources, const TrialOptions& options);

inline Verdict judge(const std::string& source, const TrialOptions& options) {
    return judge({&source, 1}, options);
}
