// Leaving native code for the interpreter: at an exit, and when a helper fails.
#pragma once

#include "engine/Boundary.h"
#include "engine/Tiering.h"

namespace kalua::jit {

class Deoptimizer {
public:
    Deoptimizer(const JitOptions& options, const CodeCache& cache, Boundary& boundary,
                Tiering& tiering, Listener& listener)
        : options_(options), cache_(cache), boundary_(boundary), tiering_(tiering),
          listener_(listener) {}

    /// Makes the top frame, which is in a cold call that has a snapshot, the interpreter's.
    void deoptimize(lua_State* L);
    /// The same, when it leaves only for better code. That is no exit.
    void moveOn(lua_State* L);
    /// A guard has failed.
    void exit(lua_State* L);
    /// For a helper's catch block. `registers` are those of its cold call.
    void failHelper(lua_State* L, const void* registers, const std::exception* error);
    /// See vm::JitHooks.
    void unwindTo(lua_State* L, const void* address, vm::Value* base, int depth);

private:
    void noteExit(lua_State* L, NativeCode& code, uint32_t safepoint);
    void abandonRegisters(lua_State* L, const void* registers);

    const JitOptions& options_;
    const CodeCache& cache_;
    Boundary& boundary_;
    Tiering& tiering_;
    Listener& listener_;
    /// Those of the last cold call that failed, since an inlined `pcall` goes on from them.
    backend::SavedRegisters registersAtError_{};
};

} // namespace kalua::jit
