// The Luau side of a sequence: objects that it shares with the host, and loops that use them.
#pragma once

#include "Sequence.h"

#include <span>
#include <string_view>

/// The body of a loop, which assigns to `value`. The host prefers the objects and keys that it
/// mentions, so a comment names those that it uses indirectly.
struct Probe {
    enum class Effect {
        Settles, ///< A second iteration changes nothing, so it matters not which one is
                 ///< interrupted.
        Private, ///< It changes only tables that the host leaves alone.
        Shared,
    };

    std::string_view body;
    Effect effect = Effect::Settles;
};

std::span<const Probe> allProbes();

/// What a loop that takes objects is given, after its count, the host's function and the signal.
inline constexpr const char* kLoopObjects[] = {"A",     "B",    "list",  "sparse", "map",
                                               "stack", "ring", "proxy", "helper", "bytes"};

/// A chunk that takes a userdata, and returns the shared objects by name and a list of the loops.
std::string scriptFor(std::span<const Loop> loops);
/// The statement that makes up a loop's function.
std::string sourceOf(const Loop& loop);
