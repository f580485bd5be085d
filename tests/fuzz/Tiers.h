// The ways of running a program that must all agree.
#pragma once

#include "kalua/CodeGen.h"

#include <span>

struct Tier {
    /// The flags of `kalua` that choose it.
    const char* flags;
    kalua::JitOptions options;
    bool hasInterrupt = false;
    /// The least `Breadth` that includes it.
    enum class Breadth { Quick, Usual, Thorough } breadth = Breadth::Quick;
    bool isProfiled = false;
};

extern const Tier kInterpreter;

/// The slowest come last.
std::span<const Tier> nativeTiers();

/// What every trial configures its state with.
kalua::JitOptions jitOptionsFor(const Tier& tier);
