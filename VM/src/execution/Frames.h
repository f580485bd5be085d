// Frames. All of them, in every tier, lie on their thread's VM stack:
//
//     base[-3]  the closure, whose tag may be a Stamp
//     base[-2]  a Link, which says who called and how to find that frame
//     base[-1]  the machine return address, if the caller is native
//     base[0]   arguments, then registers (or, in native code, spill slots)
//
// Native code moves its return address here on entry and back on return. So the machine stack does
// not grow with Luau calls, and a yield has nothing to save: resuming is just another return. To
// keep its calls short, native code writes no Link; a native frame's return address tells whether
// it has one.
//
// A vararg function moves its header and its parameters above the arguments, leaving the extra ones
// below. The new header has a `Vararg` link to the old one.
//
// A Luau frame does not keep `top`. Before a slow path that may call or collect, `openScratch` puts
// `top` past the frame, where values can be pushed as under a C function.
#pragma once

#include "objects/State.h"

#include <optional>

namespace kalua::vm {

inline constexpr int kClosureSlot = -3;
inline constexpr int kLinkSlot = -2;
inline constexpr int kReturnSlot = -1;

struct Link {
    enum class Caller : uint8_t {
        Interpreter,  ///< the whole link is its pc, doubled to clear this field
        Native,       ///< see the return address
        Vararg,       ///< the same frame, before it moved
        Host,         ///< a C function, or the thread's bottom frame, that waits in C++
        SlowPath,     ///< a Luau frame that waits in C++; see SlowPathRecord
        Continuation, ///< a C function that has returned, and is continued afterwards
        Protected,    ///< the same, also after an error
        /// An interpreted frame whose metamethod had been inlined. It has a SlowPathRecord too.
        Operator,
    };
    static constexpr int kSlowPathSlots = 4;
    /// As the `handler` of a SlowPath link: the call is not among `hostCalls`.
    static constexpr int kUncounted = 1;
    /// As that of a Native link: it is among them, as a metamethod.
    static constexpr int kMetamethod = 1;
    static constexpr uint64_t kCallerMask = 7;
    static constexpr int kDistanceShift = 32;

    uint64_t bits;

    /// `distance` is in slots from the caller's base to this frame's. `wanted` and `handler`, the
    /// stack index of an error handler or 0, serve continuations.
    static constexpr Link to(Caller caller, ptrdiff_t distance = 0, int wanted = 0,
                             int handler = 0) {
        return {static_cast<uint64_t>(distance) << kDistanceShift |
                static_cast<uint64_t>(handler) << 17 | static_cast<uint64_t>(wanted + 1) << 3 |
                static_cast<uint64_t>(caller)};
    }
    /// To an interpreted frame that goes on at `next`.
    static Link before(const Instruction* next) { return {reinterpret_cast<uintptr_t>(next) * 2}; }
    static constexpr bool fits(int wanted, int handler = 0) {
        return wanted < 0x3FFF && handler <= 0x7FFF;
    }
    static Link of(const Value* base) { return {base[kLinkSlot].bits}; }

    [[nodiscard]] Caller caller() const { return static_cast<Caller>(bits & kCallerMask); }
    [[nodiscard]] bool waitsInHost() const {
        return caller() == Caller::Host || caller() == Caller::SlowPath;
    }
    [[nodiscard]] bool isHostCall() const {
        switch (caller()) {
        case Caller::SlowPath: return handler() != kUncounted;
        case Caller::Native: return handler() == kMetamethod;
        default: return caller() == Caller::Host || caller() == Caller::Operator;
        }
    }
    [[nodiscard]] const Instruction* pc() const { return reinterpret_cast<Instruction*>(bits / 2); }
    [[nodiscard]] ptrdiff_t distance() const {
        return static_cast<ptrdiff_t>(bits >> kDistanceShift);
    }
    [[nodiscard]] int wanted() const { return static_cast<int>(bits >> 3 & 0x3FFF) - 1; }
    [[nodiscard]] int handler() const { return static_cast<int>(bits >> 17 & 0x7FFF); }
};

/// Where a Luau frame was when one of its slow paths made a call.
struct SlowPathRecord {
    const Instruction* pc;
    const void* returnAddress;
    const void* savedRegisters;
    size_t scratchSlot;

    void restore(lua_State* L) const {
        L->pc = pc;
        L->returnAddress = returnAddress;
        L->savedRegisters = savedRegisters;
        L->scratchSlot = static_cast<uint32_t>(scratchSlot);
    }
    static SlowPathRecord& below(Value* calleeBase) {
        return reinterpret_cast<SlowPathRecord*>(calleeBase - kFrameHeader)[-1];
    }
};
static_assert(sizeof(SlowPathRecord) == Link::kSlowPathSlots * sizeof(Value));

inline Closure* closureAt(const Value* base) {
    return base[kClosureSlot].asClosure();
}

/// The closure of the top frame, or null.
inline Closure* runningClosure(const lua_State* L) {
    const Value* base = L->base - L->hiddenSlots;
    return base == bottomBase(L) ? nullptr : closureAt(base);
}

/// The extra arguments of a vararg frame.
inline std::span<Value> varargsAt(Value* base, const Proto* proto) {
    Value* first = base - Link::of(base).distance() + proto->parameterCount;
    return {first, base - kFrameHeader};
}

inline void openScratch(lua_State* L) {
    L->scratchSlot = closureAt(L->base)->proto->frameExtent;
    L->top = L->base + L->scratchSlot;
}

/// A note on a frame, for which calls and returns do nothing: it replaces the tag of the closure,
/// so any frame that takes the place of this one wipes it. While it lasts, no frame below has run.
enum class Stamp : uint16_t {
    Anchor = static_cast<uint16_t>(Tag::Other),  ///< see Levels.h
    Scanned = static_cast<uint16_t>(Tag::Table), ///< the collector has marked what lies below
};

/// A frame as a walk of the stack sees it. It is invalid once the stack moves.
struct Frame {
    Value* base = nullptr;
    Closure* closure = nullptr; ///< null for the bottom frame
    /// Of a Luau frame, the index of the instruction being run, or -1 if it is not set up yet.
    int32_t instruction = -1;
    const void* nativeAddress = nullptr; ///< null unless the frame is native
    const void* savedRegisters = nullptr;
    /// Nonzero for a call that was inlined. It shares the `base` of the frame that it lies in.
    int32_t inlineDepth = 0;
    /// Whether `callsLeft` reflects it. Inlined calls are counted only around a real one.
    bool isCounted = true;
    bool isInlinedMetamethod = false;
    /// What a C function has on its stack, or a Luau frame in its scratch area.
    std::span<Value> pushed;

    static Frame top(lua_State* L);
    /// The frame `level` calls below the top, unless that is the bottom frame or beyond.
    static std::optional<Frame> atLevel(lua_State* L, int level);

    [[nodiscard]] bool isBottom() const { return closure == nullptr; }
    [[nodiscard]] bool isLuau() const { return closure != nullptr && !closure->isHost(); }
    // For a frame that is not inlined.
    [[nodiscard]] bool has(Stamp stamp) const {
        return base[kClosureSlot].has(static_cast<Tag>(stamp));
    }
    void stamp(Stamp stamp) const {
        base[kClosureSlot] = Value::tagged(static_cast<Tag>(stamp), closure);
    }
    /// Where the caller put this frame. It differs from `base` in a vararg function.
    [[nodiscard]] Value* origin() const;
    [[nodiscard]] Link link(const Global& global) const;
    /// `callee` may be this very frame. Frames are not copied, which stalls just after a write.
    void becomeCallerOf(const lua_State* L, const Frame& callee);
    void ascend(const lua_State* L) { becomeCallerOf(L, *this); }
    /// The current line, or -1 for a C function.
    [[nodiscard]] int line() const;
};

} // namespace kalua::vm
