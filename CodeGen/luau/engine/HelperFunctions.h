// The C++ behind the table of helpers.
#pragma once

#include "code/Helpers.h"

namespace kalua::jit {

/// By Helper. A cold entry finds its operands in the thread's helper slots.
extern const std::array<void (*)(lua_State*) noexcept, kHelpers.size()> kColdHelpers;
extern const HotHelpers kHotHelpers;

/// The body of the stub that stands as the `entry` of C functions.
uint64_t callHost(lua_State* L, vm::Closure* closure, int arguments) noexcept;
/// The bodies of the stubs that stand as the `entry` of functions that have no native code, and of
/// values that are no functions. Each gives an entry to go on to.
const void* callInterpreted(lua_State* L, vm::Closure* closure, int arguments) noexcept;
const void* callOther(lua_State* L, vm::Value callee, int arguments) noexcept;

} // namespace kalua::jit
