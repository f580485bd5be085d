// A thread (`lua_State`), and what the threads of a state share (`Global`).
//
// Each upper layer declares its own part of a state, in a struct that extends that of the layer
// below, and has a function to find it. api/State.h has the last, which is what is allocated. So a
// part costs no more to reach than a member would, and no layer sees those above it.
#pragma once

#include "objects/Function.h"
#include "objects/HostTypes.h"
#include "objects/Invariant.h"
#include "objects/JitHooks.h"
#include "objects/Observation.h"
#include "objects/Strings.h"
#include "objects/gc/Collector.h"
#include "objects/gc/Heap.h"

#include <cmath>

namespace kalua::vm {

/// What native code tells a helper that may call a script about the calls inlined around it.
struct InlinedCalls {
    uint8_t depth;
    uint8_t metamethods;
    /// One of their closures is not allocated, so the script must be left to the interpreter.
    bool refusesScripts;
    uint8_t padding;
};

} // namespace kalua::vm

struct lua_State : kalua::vm::Object {
    using Value = kalua::vm::Value;
    static constexpr kalua::vm::Tag kTag = kalua::vm::Tag::Other;
    static constexpr kalua::vm::Kind kKind = kalua::vm::Kind::Thread;

    /// How many more frames may be entered.
    int32_t callsLeft;
    /// The first register or argument of the top frame, plus `hiddenSlots`.
    Value* base;
    /// The first free slot. Under a Luau frame it is set only for a slow path; see Frames.h.
    Value* top;
    Value* stackEnd; ///< kStackSlack more slots follow
    kalua::vm::Global* global;

    /// Where the top frame is, if it is Luau's: just past the current instruction. Null if the
    /// frame is native, and then at `returnAddress`; if that is null too, the frame is not set up
    /// yet.
    const kalua::vm::Instruction* pc;
    const void* returnAddress;
    const void* savedRegisters;
    /// Of arguments or of results, for a `Transfer`.
    int32_t count;
    /// Under a Luau frame, the slots from this one to `top` hold values too.
    uint32_t scratchSlot;
    Value* results;
    /// The operands and the result of a cold call from native code to a helper.
    std::array<uint64_t, 4> helperSlots;

    Value* stack;
    /// While suspended, the slots of the top frame that lie below what it yielded.
    uint32_t hiddenSlots;
    /// C++ calls into the VM that are under way on this thread and on those that resumed it. A
    /// metamethod counts as one in every tier.
    uint16_t hostCalls;
    /// The value of `hostCalls` at which the thread may yield.
    uint16_t yieldableCalls;
    uint8_t status;
    bool isActive; ///< running, or waiting for a coroutine that it resumed
    bool singleStep;
    /// An error handler has been granted calls beyond the limit.
    bool hasExtraCalls;
    uint8_t activeCategory;
    /// The status of an error at which a debugger has stopped the thread. Its value is at the top.
    uint8_t pausedError;
    kalua::vm::InlinedCalls inlined;
    /// If an interrupt has suspended the thread just before a C function, how many arguments that
    /// has, and otherwise -1.
    int32_t waitingArguments;
    /// One more than the `Collector::cycle` in which all of its stack was last marked, or 0.
    uint32_t markedIn;

    lua_State* outer; ///< while active, the thread that was running before
    kalua::vm::Table* environment;
    kalua::vm::String* namecall;
    void* hostData;
};

namespace kalua::vm {

inline constexpr int kStackSlack = 8;
inline constexpr size_t kMaxStackSlots = size_t{1} << 26;

constexpr size_t stackBytes(size_t slots) {
    return (slots + kStackSlack) * sizeof(Value);
}

/// The base of a thread's bottom frame, which has no closure and holds what the host pushes.
inline Value* bottomBase(const lua_State* L) {
    return L->stack + kFrameHeader;
}

struct Global {
    // What native code reads comes first. This takes the one-byte offsets that the interrupt
    // callback leaves.
    JitArea<INT8_MAX + 1 - offsetof(lua_Callbacks, interrupt) - sizeof(void*)> nearJitArea;
    lua_Callbacks callbacks{};
    Heap heap;
    JitArea<512> farJitArea;
    /// The library's own closure for each Builtin, or absent.
    std::array<Value, kBuiltins.size()> builtins{};
    FixedStrings names;
    /// Of the types whose values share one.
    std::array<Table*, LUA_T_COUNT> metatables{};

    Collector collector{*this};
    StringSet strings;
    uint64_t hashSeed = 0;
    lua_Alloc allocator = nullptr;
    void* allocatorData = nullptr;
    JitHooks* jit = nullptr; ///< owned

    lua_State* mainThread = nullptr;
    /// The innermost thread that is running.
    lua_State* running = nullptr;
    Proto hostProto{};
    Proto* loaded = nullptr;
    int32_t nextProtoId = 1;
    /// The items that may be looked at to find that an array has no holes left.
    ptrdiff_t tidyingCredit = 0;
    /// See `noteChange`.
    uint32_t changes = 0;

    ShapeTree shapes;
    HostTypes hostTypes;
    Observation observation;

    [[nodiscard]] Value builtin(Builtin which) const {
        return builtins[static_cast<size_t>(which)];
    }
};

/// Native code keeps what it knows of the heap across a poll, unless this is called meanwhile. It
/// is called by all that runs a script, by all that invalidates, and by the one way that the C API
/// has to get at an object in order to change it.
inline void noteChange(Global& global) {
    ++global.changes;
}

lua_State* newMainThread(Global& global);
/// Does not call the `userthread` callback.
lua_State* newThread(lua_State* L);
/// Empties a thread that is not active, and gives back its stack if that has grown large.
void resetThread(lua_State* L);
void destroyThread(Global& global, lua_State* thread);

/// Moves the stack so that `slots` slots from its start are usable.
void growStack(lua_State* L, size_t slots);

/// Makes room for `slots` more values above `top`. Pointers into the stack become invalid.
inline void ensureStack(lua_State* L, ptrdiff_t slots) {
    if (L->stackEnd - L->top < slots)
        growStack(L, static_cast<size_t>(L->top - L->stack + slots));
}

/// An object whose fields beyond the header are the caller's to fill before the next safepoint.
template <typename T>
T* allocate(lua_State* L, Kind kind, size_t bytes = sizeof(T)) {
    Heap& heap = L->global->heap;
    Object* object = bytes <= kMaxCellSize ? heap.freeCells[sizeClassOf(bytes)] : nullptr;
    if (object != nullptr) [[likely]]
        heap.freeCells[sizeClassOf(bytes)] = static_cast<FreeCell*>(object)->next;
    else
        object = heap.refill(L, bytes);
    *object = {kind, 0, L->activeCategory, 0};
    return static_cast<T*>(object);
}

/// Call this on storing `value` in `object`.
inline void writeBarrier(lua_State* L, Object* object, Value value) {
    if ((object->flags & flag::kClean) != 0 && value.isObject()) [[unlikely]]
        L->global->collector.noteStore(object, value.asObject());
}

/// Call this on changing any number of references in `object`, and on putting a value on the stack
/// of a thread that is not active.
inline void touch(lua_State* L, Object* object) {
    if ((object->flags & flag::kClean) != 0) [[unlikely]]
        L->global->collector.touch(object);
}

/// A safepoint for C functions: whatever they still need must be on a stack.
inline void collectIfDue(lua_State* L) {
    if (L->global->heap.collectionDue != 0) [[unlikely]]
        L->global->collector.step();
}

inline Value newVector(lua_State* L, Lanes lanes) {
    auto* vector = allocate<Vector>(L, Kind::Vector);
    vector->lanes = lanes;
    return Value::of(vector);
}

/// For floats from outside. Native code widens a lane without looking at it, so no NaN may carry a
/// payload.
inline Value newCanonicalVector(lua_State* L, const float* lanes) {
    return newVector(L, mapLanes([&](int lane) {
                         return std::isnan(lanes[lane]) ? std::copysign(NAN, lanes[lane])
                                                        : lanes[lane];
                     }));
}

inline Value newInteger(lua_State* L, int64_t value) {
    const Value small{tagBits(Tag::SmallInteger) | (static_cast<uint64_t>(value) & kPayloadMask)};
    if (asInteger(small) == value)
        return small;
    auto* box = allocate<IntegerBox>(L, Kind::Integer);
    box->value = value;
    return Value::of(box);
}

Value newLightUserdata(lua_State* L, void* pointer, int tag);
/// Zeroed. These two raise an error past their size limits.
Buffer* newBuffer(lua_State* L, size_t size);
Userdata* newUserdata(lua_State* L, size_t size, uint8_t tag);

} // namespace kalua::vm
