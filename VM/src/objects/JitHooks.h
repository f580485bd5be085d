// All that the VM knows of the JIT.
#pragma once

#include "objects/Hooks.h"

#include <array>
#include <cstddef>
#include <optional>
#include <type_traits>

namespace kalua::vm {

/// Room in a state that the JIT lays out as it likes, so that native code finds its own tables from
/// the register that points at the state. The VM only reserves it; `as` checks that a table fits.
template <size_t bytes>
struct alignas(void*) JitArea {
    template <typename Table>
    Table& as() {
        static_assert(sizeof(Table) <= bytes && std::is_trivial_v<Table>);
        return *reinterpret_cast<Table*>(room.data());
    }

    std::array<std::byte, bytes> room{};
};

/// Native code counts inlined calls only around real ones, so it leaves the last calls before the
/// depth limit to the interpreter.
inline constexpr int kMaxInlineDepth = 8;

/// A place in native code where a frame can be stopped.
struct NativePosition {
    struct Call {
        /// Its closure if that is a constant, and otherwise its function's stand-in.
        Closure* shownClosure = nullptr;
        /// The instruction being run, or -1 if the frame is not set up yet.
        int32_t instruction = -1;
        bool isMetamethod = false;
        bool mayHaveClosure = false; ///< see `inlinedClosureAt`
    };

    /// If it is a call, the slots from this frame's base to the callee's.
    int32_t calleeOffset = 0;
    /// How many inlined calls are under way.
    int32_t inlineDepth = 0;
    /// The frame's own, and then those.
    std::array<Call, kMaxInlineDepth + 1> calls{};
};

class JitHooks {
public:
    /// Where native code returns to when its caller is not native.
    const void* returnPoint = nullptr;
    /// The `Proto::entry` of an interpreted function, and of a pending one.
    const void* interpreterEntry = nullptr;
    const void* pendingEntry = nullptr;

    /// Gives a function a tier that has no code of its own.
    void setTier(Proto* proto, Tier tier) const {
        proto->tier = tier;
        proto->entry = tier == Tier::Pending ? pendingEntry : interpreterEntry;
    }

    /// Gives a pending function its final tier.
    virtual void compile(lua_State* L, Proto* proto) noexcept = 0;
    /// The budget of the top frame's function ran out at a call or a back edge, with `L->pc` just
    /// past the instruction to run next. Gives nothing if the frame is to carry on
    /// where it is, and otherwise runs the rest of it natively.
    virtual std::optional<Transfer> tick(lua_State* L) = 0;
    /// Carries out `Transfer::Enter` for a native function.
    virtual Transfer enter(lua_State* L) = 0;
    /// Carries out `Transfer::Return` to a native caller.
    virtual Transfer resume(lua_State* L) = 0;
    /// It lasts until another is asked for.
    [[nodiscard]] virtual const NativePosition& positionAt(const void* address) const = 0;
    /// The closure of the inlined call at `depth`, from 1 for the outermost, if the frame has it.
    [[nodiscard]] virtual Closure* inlinedClosureAt(const void* address, const Value* base,
                                                    const void* registers, int depth) const = 0;
    /// An error has reached the `pcall` that is inlined at `depth` in the native frame at `base`.
    /// Makes that call, and all below it, real frames, with the `pcall` on top.
    virtual void unwindTo(lua_State* L, const void* address, Value* base, int depth) = 0;
    /// See `invalidateDependents`.
    virtual void invalidateCode() = 0;
    virtual void invalidateCodeWatching(Table* table) = 0;
    /// The host has first set a memory category, which code made so far does not count.
    virtual void discardForCategories() = 0;
    /// A function has got a breakpoint, so no code may inline it.
    virtual void discardForBreakpoint() = 0;

    // Code keeps alive only what has no identity, such as strings and shapes. It is discarded when
    // a closure, a table or a function that it names dies, and freed once no frame is in it.

    /// Calls `visit` for each object that a native frame holds. `registers` are those saved by the
    /// frame's cold call, or null if it is in no such call.
    virtual void visitRoots(const void* address, const Value* base, const void* registers,
                            Visitor& visit) const = 0;
    /// A frame that is not set up yet holds nothing but its code.
    virtual void keepCode(const void* address) const = 0;
    /// Calls `visit` for each object that any code keeps alive.
    virtual void visitConstants(Visitor& visit) const = 0;
    /// A major collection has marked all that the program can reach.
    virtual void collectCode() = 0;
    /// Then, just before the sweep: has the collector `entomb` what discarded code still compares
    /// addresses with.
    virtual void entombDeadReferences() = 0;
    /// Frees `proto->jitData`.
    virtual void release(Proto* proto) = 0;

    virtual ~JitHooks() = default;
};

} // namespace kalua::vm
