// The C++ behind the table of helpers.
#pragma once

#include "code/Helpers.h"

namespace kalua::jit {

/// By Helper. A cold entry finds its operands in the thread's helper slots.
extern const std::array<void (*)(lua_State*), kHelpers.size()> kColdHelpers;
extern const HotHelpers kHotHelpers;

struct ForeignResult {
    uint64_t value;
    /// The thread that native code goes on as.
    lua_State* thread;
};

/// The body of the stub that stands as the `entry` of C functions and interpreted ones.
ForeignResult callForeign(lua_State* L, vm::Closure* closure, int arguments);
/// Those of the stubs for pending functions, and for values that are no functions. They give an
/// entry to go on to.
const void* compilePending(lua_State* L, vm::Closure* closure, int arguments) noexcept;
const void* callOther(lua_State* L, vm::Value callee, int arguments);

} // namespace kalua::jit
