// When to compile, and when to give code up. No decision reads a clock, so runs repeat.
//
// By default, compiling goes by cost; see Renting.h. Eager mode, `optimizeAfter` and `stressTierUp`
// go by counts instead, and compile at once: a function that has had its calls and back edges is
// compiled at its next call, and if it goes on looping, that loop is.
//
// An exit that is taken a few times counts as a failure of its instruction; see
// graph/Speculation.h. Its code is then stale, or by counts is discarded. A function that keeps
// losing its code is in the end compiled in static mode.
#pragma once

#include "engine/Renting.h"

namespace kalua::jit {

class Tiering {
public:
    Tiering(vm::Global& global, const JitOptions& options, CodeCache& cache, Installer& installer)
        : global_(global), options_(options), cache_(cache), installer_(installer) {}

    /// Lets a function and those inside it become native.
    void admit(vm::Proto* outermost);
    /// While it is paused, there is no native code.
    void setPaused(bool isPaused);
    [[nodiscard]] bool isPaused() const { return isPaused_; }
    /// The function is about to be freed.
    void release(vm::Proto* proto) { queue_.withdraw(proto); }
    /// Gives a pending function its final tier.
    void compile(lua_State* L, vm::Proto* proto) noexcept;
    /// The top frame, an interpreted one, has spent its budget. Gives the code that it is to go on
    /// in, or null.
    const NativeCode* tick(lua_State* L) noexcept;
    /// The same for a frame in quick code. Tells whether it is to go on in the interpreter.
    bool tickIn(lua_State* L, const NativeCode& code, int instruction) noexcept;

    /// The thread has just been deoptimized.
    void noteExit(lua_State* L, NativeCode& code, SafepointInfo& exit) noexcept;
    void noteDiscard(const NativeCode& code);

private:
    [[nodiscard]] bool goesByCounts() const;
    /// Runs `decide` unless the function can never be compiled. If memory is lacking, the
    /// interpreter needs none to go on, and the function may be hot again.
    template <typename Decide>
    void attempt(vm::Proto* proto, Decide decide) noexcept;
    const NativeCode* tickByCounts(lua_State* L, int instruction);
    NativeCode* compileAtOnce(lua_State* L, vm::Proto* proto, int loopEntry);
    void restartCount(vm::Proto* proto) const;
    void noteFailedCheck(NativeCode& code, const SafepointInfo& exit);

    vm::Global& global_;
    const JitOptions& options_;
    CodeCache& cache_;
    Installer& installer_;
    bool isPaused_ = false;
    Pauses pauses_{options_, global_.observation};
    Queue queue_{options_, installer_, pauses_};
    Renting renting_{options_, queue_};
};

} // namespace kalua::jit
