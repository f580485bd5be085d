// A sequence is a list of scenes. In each, a Luau loop runs until it is hot, and then runs again
// while the host makes some calls. Any part of a sequence is a sequence too, so it can be shrunk.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

struct Form;
struct Probe;

/// Where the host makes its calls.
enum class Place {
    BetweenRuns,
    InFunction,     ///< in a C function that the loop calls
    BetweenResumes, ///< after that function has yielded
    InInterrupt,    ///< once, at an iteration that depends on the tier
    AfterInterrupt, ///< the same, after the interrupt has yielded
    EveryInterrupt, ///< only calls that change nothing
};

struct Loop {
    enum class Kind {
        For,
        While,
        Waits, ///< until it sees a field that the host sets
        Calls, ///< the host in each iteration
        CallsOnce,
    };

    const Probe* probe;
    Kind kind;
    /// Whether the shared objects are parameters, rather than upvalues.
    bool takesObjects;

    bool operator==(const Loop&) const = default;
};

struct Step {
    const Form* form;
    uint32_t seed;
};

struct Scene {
    Loop loop;
    Place place;
    uint32_t seed;
    std::vector<Step> steps;
};

struct Sequence {
    uint32_t seed;
    std::vector<Scene> scenes;
    /// Whether it ends by dropping all that the host made, which must then be collected.
    bool releases;

    /// Scenes with equal loops share one function, and so its native code.
    [[nodiscard]] std::vector<Loop> loops() const;
};

/// The names of the groups of forms, one for each file of them.
std::vector<std::string> allGroups();
Sequence makeSequence(uint32_t seed, std::span<const std::string> groups);
/// As text that means the same in any process of this program.
std::string pack(Sequence sequence);
Sequence unpack(const std::string& text);
const char* describe(Place place);
