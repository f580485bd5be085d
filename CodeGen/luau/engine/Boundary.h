// Carries control into native code, and out of it again.
#pragma once

#include "engine/SharedCode.h"
#include "execution/Calls.h"

#include <exception>
#include <utility>

namespace kalua::jit {

class Boundary {
public:
    Boundary(vm::Global& global, const SharedCode& shared) : global_(global), shared_(shared) {}

    vm::Transfer enter(lua_State* L);
    /// Moves the top frame, which the interpreter has brought to a loop's header, to `entry`.
    vm::Transfer enterLoop(lua_State* L, const void* entry);
    vm::Transfer resume(lua_State* L);

    /// Runs the frame at `base`, which native code has called and which has no native code, for as
    /// long as that needs no driver. Tells whether it returned; if not, it has called `leave`.
    bool interpret(lua_State* L, int arguments);

    /// For a helper: when it returns, so does the entry into native code that led to it, with
    /// `next`.
    void leave(lua_State* L, vm::Transfer next) {
        departure_ = next;
        departedFrom_ = std::exchange(L->returnAddress, global_.jit->returnPoint);
    }
    /// For any catch block under native code: leaves with the exception. `error` is null unless
    /// that is a standard one.
    void leaveWithException(lua_State* L, const std::exception* error);
    /// Gives a native frame the Link that it needs to be interpreted.
    void linkToCaller(vm::Value* origin) const;

    /// Whether native code runs as a coroutine that it has switched to; see Switching.h.
    [[nodiscard]] bool hasSwitched() const { return global_.running != entered_; }

private:
    template <typename Stub>
    vm::Transfer runNative(lua_State* L, Stub stub);
    void abandon(lua_State* L, lua_State* outer);
    vm::Transfer afterSwitch(lua_State* L, uint64_t result);
    vm::Transfer afterNative(lua_State* L, uint64_t result);
    [[noreturn]] void rethrowForeign(lua_State* L);

    vm::Global& global_;
    const SharedCode& shared_;
    /// What was running at the latest entry into native code that is under way.
    lua_State* entered_ = nullptr;
    /// Set by `leave`, with the place of the top frame.
    std::optional<vm::Transfer> departure_;
    const void* departedFrom_ = nullptr;
    /// An exception of the host's own, on its way past native frames.
    std::exception_ptr foreignException_;
    /// How many calls of `interpret` are under way.
    int interpreters_ = 0;
};

/// Gives what `work` does, or if that throws, zero after `fail(const std::exception*)`. It tells
/// the two kinds of exception apart at once, since to throw one again would double its cost.
///
/// What is no C++ exception cannot be kept for later, as when the thread is cancelled. It goes on
/// through the native frames, and leaves a state that can only be closed.
template <typename Work, typename Fail>
[[gnu::always_inline]] inline auto catching(Work work, Fail fail) -> decltype(work()) {
    try {
        return work();
    } catch (const std::exception& error) {
        fail(&error);
    } catch (...) {
        if (!std::current_exception())
            throw;
        fail(nullptr);
    }
    return {};
}

/// Where the base of a frame was before it was moved past its extra arguments.
inline vm::Value* originOf(vm::Value* base, const vm::Proto* proto) {
    return base - (proto->isVararg ? vm::Link::of(base).distance() : 0);
}

} // namespace kalua::jit
