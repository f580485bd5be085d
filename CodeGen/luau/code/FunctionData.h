// What the JIT keeps for each function: its versions, and what it has learnt from their exits.
#pragma once

#include "code/NativeCode.h"

namespace kalua::jit {

/// The unit of all costs: the time of one interpreted instruction.
using Work = int64_t;
/// In quick code, this many instructions take that time.
inline constexpr Work kQuickSpeedUp = 3;

/// The rent at which each kind of compilation starts.
struct Prices {
    /// Of the first code, and of that which replaces stale code.
    Work first = 0;
    Step firstStep = Step::Quick;
    /// Of the full step, for what has proved hot in native code.
    Work second = 0;
    /// They are worked out again at this rent, since more of the function may have run by then.
    Work validUntil = 0;
};

/// What is kept for each thing that is compiled by itself: a function, or one of its loop nests.
struct Account {
    /// The work that it has done towards its next compilation. That of a loop nest is from the
    /// time since the function's calls were `calls`.
    Work rent = 0;
    int64_t calls = 0;
    Prices prices{};
    /// How many of its versions have been given up.
    unsigned discards = 0;
};

/// A loop that lies in no other, by its instructions.
struct LoopNest {
    int32_t first;
    int32_t last;
    Account account{};

    [[nodiscard]] bool contains(int instruction) const {
        return first <= instruction && instruction <= last;
    }
};

struct FunctionData {
    /// By instruction: how many versions were given up because of it.
    std::vector<uint8_t> failures{};
    /// A discarded one stays until a major collection finds no frame in it.
    std::vector<std::unique_ptr<NativeCode>> versions{};
    /// In order; found when they are first asked for.
    std::optional<std::vector<LoopNest>> nests{};
    std::string id;

    Account account{};
    /// Of its rent: the part that was interpreted or went on exits, and that since its latest call.
    Work interpreted = 0;
    Work inCall = 0;
    /// The meter as it was last set and read.
    vm::Meter meter{};
    /// What it paid for its latest fully optimized loop, and its calls when one was last entered.
    Work loopRent = 0;
    int64_t callsAtLoop = 0;
    /// Its place among those that wait to be compiled, or 0.
    int64_t priority = 0;
    /// Where tiering goes by counts: the calls and back edges left before it is looked at.
    int64_t ticksLeft = 0;

    unsigned compilations = 0;
    /// The back edges left before one more of its loops gets an entry.
    size_t backEdgesToNextEntry = 0;
    /// Each back edge is a tick, until one comes to such an entry.
    bool isSeekingEntry = false;
    bool isBeingCompiled = false;
    /// How often its code was given up because the tables of a constructor had changed in size.
    uint8_t discardsForSizes = 0;
    /// A bit for each Reason that `isShortcut`, and has failed in it.
    uint32_t failedShortcuts = 0;
    /// The code that its calls entered has been discarded.
    bool hasLostCode = false;
    bool hasFailed = false;
    bool isOverBudget = false;
    /// Its one closure was folded into its code, and then it had another.
    bool hasOtherClosures = false;
    /// Its native frames have filled a stack that interpreted ones would not; see
    /// engine/DeepStacks.h.
    bool hasBulkyFrames = false;
};

inline FunctionData* dataOf(const vm::Proto* proto) {
    return static_cast<FunctionData*>(proto->jitData);
}

/// Has the function's next tick come after this much work. What it has done so far stays to be
/// read.
inline void setBudget(const vm::Proto* proto, Work budget) {
    dataOf(proto)->meter.budget += budget - proto->meter().budget;
    proto->meter().budget = budget;
}

/// With fewer `callsLeft`, a call of the function is interpreted. The last calls before the limit
/// always are, since inlined calls do not check it.
int32_t fewestCallsLeft(const vm::Proto* proto);

/// Null if the instruction is in no loop.
LoopNest* nestAround(const vm::Proto* proto, int instruction);
/// That of the nest with this loop header, or for -1 of the function.
Account& accountOf(const vm::Proto* proto, int loopEntry);
/// The version that is now entered at that loop header, or for -1 by calls; or null.
NativeCode* currentCode(const vm::Proto* proto, int loopEntry);
/// Any such version for a loop of that nest, a fully optimized one if there is one; or null.
NativeCode* currentCodeIn(const vm::Proto* proto, const LoopNest& nest);

/// Code has been given up because of this instruction.
inline void noteFailure(const vm::Proto* proto, int instruction) {
    std::vector<uint8_t>& failures = dataOf(proto)->failures;
    failures.resize(proto->code.size());
    failures[instruction] += static_cast<uint8_t>(failures[instruction] != UINT8_MAX);
}

} // namespace kalua::jit
