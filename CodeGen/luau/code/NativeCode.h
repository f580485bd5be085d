// One compilation of one function, with all that the runtime must know about its frames.
#pragma once

#include "Compile.h"
#include "code/Assumption.h"
#include "code/Snapshot.h"
#include "debug/Announcement.h"
#include "runtime/CodeHeap.h"
#include "runtime/Safepoints.h"

#include <memory>
#include <vector>

namespace kalua::jit {

enum class Mode : uint8_t { Static, Profile };

/// Quick code is cheap to make, and goes on counting its work and noting its callees.
enum class Step : uint8_t { Quick, Full };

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
    Escape,
    Memory,
    Stress,
    LoopEnded,
    Index,
    Remainder,
};

/// Whether it guards a shortcut that no feedback speaks for. One that fails is likely to fail at
/// the next instruction too, so its whole function goes without, and no instruction is blamed.
constexpr bool isShortcut(Reason reason) {
    return reason == Reason::Index || reason == Reason::Remainder;
}

std::string_view describe(Reason reason);

/// An instruction, within the calls that were inlined to reach it. An inlined `pcall` has a
/// position too, in the prototype of C functions.
struct Position {
    vm::Proto* proto;
    int32_t instruction;
    int32_t caller; ///< a position, or -1
    int32_t base;   ///< of its frame, in slots from that of the native frame
    /// Of an inlined `pcall`: the safepoint that counts the errors that it catches.
    uint32_t catches = 0;
    /// The closure of an inlined call if it is a constant, and otherwise its function's stand-in.
    vm::Closure* shownClosure = nullptr;
    uint8_t depth = 0;
    bool isMetamethod = false;

    bool operator==(const Position&) const = default;
};

/// What is known of a call or an exit. Its state starts with the closures of the inlined calls.
/// Under an inlined `pcall` even a call has a snapshot, of the frames that an error would leave.
struct SafepointInfo {
    int32_t position;      ///< -1 before the frame is set up
    int32_t snapshot = -1; ///< an offset in the code's snapshots
    int32_t blamed = -1;   ///< the instruction to blame for an exit, in the position's function
    int32_t held = -1;     ///< an offset in the code's held constants
    uint16_t exits = 0;
    Reason reason = Reason::None;
};

struct NativeCode {
    vm::Proto* proto = nullptr;
    /// Counts the compilations of its state, from 1.
    uint32_t serial = 0;
    Mode mode = Mode::Static;
    Step step = Step::Full;
    /// The loop header that it starts at, or -1 if it is the whole function. In profile mode, the
    /// code for a loop ends with the outermost loop around that one.
    int32_t loopEntry = -1;
    /// Native code checks this before it relies on an assumption.
    bool isValid = true;
    bool isDiscarded = false;
    /// One of its exits is taken often. It runs on until those have paid for another version.
    bool isStale = false;
    /// Nothing enters it any more, but the frames that are in it run on.
    bool isReplaced = false;
    /// It is in the simplest form, since the usual one took too much work.
    bool isSimplified = false;
    /// It is discarded as soon as any table has one of these, but the calls under way go on.
    uint16_t fatalMetamethods = 0;
    /// The last `Collector::cycle` in which a frame was seen to be in it.
    size_t lastSeen = 0;
    /// From this slot of the frame on, one for each depth: where the closures of inlined calls go
    /// when an error takes the registers away.
    int32_t closureSlots = 0;
    /// Counts down to the next exit under `stressExits`.
    int32_t stressCountdown = 0;

    backend::InstalledCode installed;
    backend::Announcement announcement;
    backend::SafepointTable safepoints;
    /// The first numbers of safepoints and of positions stand for the function's own instructions,
    /// and take no room: most safepoints are plain calls in code that is not inlined.
    std::vector<SafepointInfo> infos;
    /// The other positions: each is an instruction in one of the inlined calls, which are kept as
    /// the positions of their first instructions.
    std::vector<std::pair<uint32_t, int32_t>> positions;
    std::vector<Position> inlinedCalls;
    std::vector<uint8_t> snapshots;
    std::vector<Outline> outlines;
    std::vector<vm::Value> words;
    std::vector<Assumption> assumptions;
    /// Lists that end in null: the objects that a frame holds at a safepoint without having them in
    /// any slot or register.
    std::vector<vm::Object*> heldConstants;
    /// The objects whose addresses are in the code or the tables above. It keeps the first kind
    /// alive. It uses one of the second only where that is sure to live: behind a guard or an
    /// assumption, or while a frame holds it.
    std::vector<vm::Object*> strongReferences;
    std::vector<vm::Object*> weakReferences;

    /// For reports and debuggers, and empty unless one has asked: what the ids of the IR's origins
    /// stand for, and where their code lies.
    std::vector<Position> origins;
    std::vector<backend::Stretch> stretches;

    /// The instructions that have failed in it, each of which counts once.
    std::vector<std::pair<const vm::Proto*, int32_t>> failed;

    /// Calls `visit` for each table that a translation only appends to.
    template <typename Visit>
    void forEachTable(Visit visit) {
        const auto all = [&](auto&... tables) { (visit(tables), ...); };
        all(infos, positions, inlinedCalls, snapshots, outlines, words, assumptions, heldConstants,
            strongReferences, weakReferences, origins);
    }
    [[nodiscard]] bool isCurrent() const { return !isDiscarded && !isReplaced; }

    void refer(vm::Object* object);
    uint32_t add(const SafepointInfo& info);
    int32_t add(const Position& position);
    [[nodiscard]] SafepointInfo infoOf(uint32_t number) const;
    /// For one that has a snapshot or a reason.
    SafepointInfo& listedInfo(uint32_t number) { return infos[number - proto->code.size()]; }
    [[nodiscard]] Position position(int32_t number) const;
    /// The position that a safepoint has in the source: for the call that an inlined `pcall` makes,
    /// that of the `pcall`.
    [[nodiscard]] int32_t sourcePositionOf(const SafepointInfo& info) const;

    /// Code that belongs to no instruction, as a prologue's, is at instruction -1 of the function.
    [[nodiscard]] Position positionOf(backend::Origin origin) const {
        return origin.id != 0 ? origins[origin.id - 1] : Position{proto, -1, -1, 0};
    }

    [[nodiscard]] size_t tableBytes() const;
    [[nodiscard]] backend::Safepoint safepointAt(const void* address) const;
    /// The closure of the call that is inlined at `depth` in the frame at `base`, or null if it is
    /// a constant or was never allocated.
    [[nodiscard]] vm::Closure* closureAt(const backend::Safepoint& safepoint, const vm::Value* base,
                                         const void* registers, int depth) const;
    /// How many of the calls that were inlined to reach a position are metamethods.
    [[nodiscard]] int metamethodsAt(Position innermost) const;
    /// Where the call that is inlined at `depth` has got to.
    [[nodiscard]] Position positionAt(const backend::Safepoint& safepoint, int depth) const;
};

/// The registers are gone once an error has unwound the call that saved them.
inline bool isReadable(const backend::ValueLocation& location, const void* registers) {
    return location.kind != backend::ValueLocation::Kind::Register || registers != nullptr;
}

} // namespace kalua::jit
