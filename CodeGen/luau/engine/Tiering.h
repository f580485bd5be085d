// When to compile, and when to give code up. All of it goes by counts, so that runs repeat.
//
// A function that spends its budget of calls and back edges is compiled at its next call. If
// instead it goes on looping, it also gets a version that starts at that loop.
//
// An exit that is taken a few times discards its code, and counts as a failure of its instruction;
// see graph/Speculation.h. A function that keeps being discarded is in the end compiled in static
// mode.
#pragma once

#include "engine/CodeCache.h"
#include "engine/Listener.h"
#include "engine/SharedCode.h"

namespace kalua::jit {

class Tiering {
public:
    Tiering(vm::Global& global, const JitOptions& options, backend::CodeHeap& heap,
            SharedCode& shared, CodeCache& cache, Listener& listener)
        : global_(global), options_(options), heap_(heap), shared_(shared), cache_(cache),
          listener_(listener) {}

    /// Lets a function and those inside it become native.
    void admit(vm::Proto* outermost);
    /// Gives a pending function its final tier.
    void compile(lua_State* L, vm::Proto* proto) noexcept;
    /// The top frame has spent its budget. Gives the code that it is to go on in, or null.
    const NativeCode* becameHot(lua_State* L);
    void noteExit(NativeCode& code, SafepointInfo& exit);
    void noteDiscard(const NativeCode& code);

private:
    NativeCode* build(lua_State* L, vm::Proto* proto, int loopEntry) noexcept;
    void install(Compiled& compiled);
    NativeCode* postpone(vm::Proto* proto) const;
    [[nodiscard]] int32_t warmUp(const vm::Proto* proto) const;
    [[nodiscard]] size_t exitsToDiscard(const NativeCode& code) const;

    vm::Global& global_;
    const JitOptions& options_;
    backend::CodeHeap& heap_;
    SharedCode& shared_;
    CodeCache& cache_;
    Listener& listener_;
};

} // namespace kalua::jit
