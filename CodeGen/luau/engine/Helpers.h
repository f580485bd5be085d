// The C++ that native code calls.
#pragma once

#include "runtime/State.h"

namespace kalua::jit {

/// Fills `Global::nativeTable` with a function for each Helper.
void installHelpers(vm::Global& global);

/// The bodies of the stubs that stand as the `entry` of C functions, and of functions that have no
/// native code. The second gives an entry to go on to.
uint64_t callHost(lua_State* L, vm::Closure* closure, int arguments) noexcept;
const void* callInterpreted(lua_State* L, vm::Closure* closure, int arguments) noexcept;

/// Functions that are called as plain C: they never raise, collect, call or move the stack.
namespace direct {

void writeBarrier(lua_State* L, vm::Object* owner, vm::Value value) noexcept;
/// The next cursor, with the key and the value in the mailbox; or 0 at the end.
uint64_t advance(lua_State* L, vm::Table* table, uint64_t cursor) noexcept;
/// These give absent if it takes a metamethod.
vm::Value loadField(vm::Global& global, vm::Value object, vm::FieldSite& site) noexcept;
vm::Value loadIndexed(vm::Global& global, vm::Table* table, vm::Value key) noexcept;

} // namespace direct

} // namespace kalua::jit
