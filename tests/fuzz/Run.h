// One program in one tier, with the checks that need no other tier to compare with.
#pragma once

#include "Globals.h"
#include "Tiers.h"

#include <cstdint>
#include <ctime>
#include <functional>
#include <string>
#include <vector>

constexpr const char* kChunkName = "=program";

struct Conditions {
    Console console{};
    size_t maxMemory = 0;
    /// Past any of these, every call of the interrupt callback raises an error.
    uint64_t maxPolls = UINT64_MAX;
    uint64_t maxWork = UINT64_MAX;
    std::clock_t maxTime = 0; ///< for builds that do not count work; 0 for no limit
    std::function<void()> onTimeout{};
    /// Called after each compilation, unless the run has timed out.
    std::function<void()> onCompiled{};
    /// Collect between any two instructions if the heap has grown, so that only live data counts
    /// against `maxMemory`.
    bool isFrugal = false;
    /// Changes how addresses are shown, to reveal output that is derived from them.
    uint64_t addressKey = 0;
    /// Stops the collector, so that no address is used twice.
    bool keepsGarbage = false;
    /// Compile with coverage, and fill `Outcome::counts`.
    bool isCovered = false;
};

struct Fault {
    std::string symptom;
    std::string detail{};
};

struct Outcome {
    enum class End { Returned, Raised, TimedOut, Invalid } end = End::Returned;
    /// Its addresses are all zero.
    Console console{};
    /// A line of text for each function and each counter.
    std::string counts{};
    bool ranOutOfMemory = false;
    uint64_t polls = 0;
    /// See Work.h. The checks at the end are left out.
    uint64_t work = 0;
    /// The bytecode instructions of each compilation, with those that it inlined.
    std::vector<unsigned> compiledSizes{};
    uint64_t irInstructions = 0;
    std::vector<Fault> faults{};
};

/// When a weak entry goes is defined only for full collections, so such a program gets no others.
bool usesWeakTables(const std::string& source);

Outcome run(const std::string& source, const Tier& tier, const Conditions& conditions);
