// One compilation of one function, with all that the runtime must know about its frames.
#pragma once

#include "Assumption.h"
#include "runtime/CodeHeap.h"
#include "runtime/Safepoints.h"

#include <memory>
#include <vector>

namespace kalua::jit {

enum class Mode : uint8_t { Static, Profile };

/// Why native code may go back to the interpreter.
enum class Reason : uint8_t {
    None,
    Type,
    Shape,
    Metatable,
    Bounds,
    Range,
    Callee,
    Constant,
    Results,
    Unvisited,
    Invalidated,
    Closure,
    Caught,
    Interrupt,
    Stress,
};

std::string_view describe(Reason reason);

/// An instruction, within the calls that were inlined to reach it. An inlined `pcall` has a
/// position too, whose `instruction` is the site that counts what it catches.
struct Position {
    vm::Proto* proto;
    int32_t instruction;
    int32_t caller; ///< a position, or -1
    int32_t base;   ///< of its frame, in slots from that of the native frame
    /// Stands in for the closure of an inlined call where the real one cannot be had.
    vm::Closure* witness;
    uint8_t depth;
    bool isMetamethod;
};

/// How to make one value of an interpreter's frame.
struct Recipe {
    enum class From : uint8_t { Word, Bits, Whole, Pointer, Lanes, Integer, Object };

    From from;
    vm::Tag tag;    ///< of a Pointer
    int32_t slot;   ///< from the frame's base; unused for the parts of an object
    uint32_t index; ///< into the words, the safepoint's state or the snapshot's objects
};

/// An object that was never allocated. Its first part is its metatable or its environment.
struct ObjectRecipe {
    vm::Kind kind;
    vm::TableSite* site;
    vm::Shape* layout;
    vm::Proto* proto;
    uint32_t firstPart;
    uint32_t partCount;
};

/// The interpreter's frames at some position: a recipe for each slot that they hold, with the
/// headers of inlined calls among them.
struct Snapshot {
    uint32_t firstRecipe, recipeCount;
    uint32_t firstObject, objectCount;

    int32_t openEnd; ///< where an open list ends, or -1
    /// The open list's last value stands for all the results of the call just made.
    bool takesResults;
};

/// A safepoint or an exit. Its state starts with the closures of the inlined calls. Under an
/// inlined `pcall` even a call has a snapshot, of the frames that an error would leave.
struct Site {
    int32_t position; ///< -1 before the frame is set up
    int32_t snapshot = -1;
    int32_t culprit = -1; ///< the instruction to blame for an exit, in the position's function
    Reason reason = Reason::None;
    uint32_t exits = 0;
    /// If the instruction is a `pcall` that is inlined and makes this call, the position of that.
    int32_t pcall = -1;

    [[nodiscard]] int32_t innermost() const { return pcall >= 0 ? pcall : position; }
};

struct NativeCode {
    vm::Proto* proto = nullptr;
    Mode mode = Mode::Static;
    /// The loop header that it starts at, or -1 if it is the whole function.
    int32_t loopEntry = -1;
    /// Native code checks this before it relies on an assumption.
    bool isTrusted = true;
    bool isDiscarded = false;
    /// Counts down to the next exit under `stressExits`.
    int32_t stressCountdown = 0;

    backend::InstalledCode installed;
    backend::SafepointTable safepoints;
    std::vector<Site> sites;
    std::vector<Position> positions;
    std::vector<Snapshot> snapshots;
    std::vector<Recipe> recipes;
    std::vector<ObjectRecipe> objects;
    std::vector<vm::Value> words;
    std::vector<Assumption> assumptions;
    /// The objects whose addresses are in the code or the tables above.
    std::vector<vm::Object*> references;

    [[nodiscard]] size_t tableBytes() const;
    [[nodiscard]] backend::Safepoint safepointAt(const void* address) const;
    /// Where the call that is inlined at `depth` has got to.
    [[nodiscard]] const Position& positionAt(const backend::Safepoint& safepoint, int depth) const;
};

/// The JIT's share of a prototype.
struct FunctionData {
    /// By instruction: how many versions were discarded because of it.
    std::vector<uint8_t> strikes{};
    /// Frames may still be running a discarded version, so all live as long as the function.
    std::vector<std::unique_ptr<NativeCode>> versions{};
    std::string id;
    unsigned compilations = 0;
    unsigned discards = 0;
    /// The back edges left before one more of its loops gets an entry.
    size_t patience = 0;
    bool hasFailed = false;
    /// Its one closure was folded into its code, and then it had another.
    bool hasOtherClosures = false;
};

inline FunctionData* dataOf(const vm::Proto* proto) {
    return static_cast<FunctionData*>(proto->jitData);
}

} // namespace kalua::jit
