// The C++ that native code calls.
#pragma once

#include "Layout.h"

namespace kalua::jit {

/// Fills `Global::nativeTable` with a function for each Helper.
void installHelpers(vm::Global& global);

/// The same helper for a path that is not cold, where saving every register would cost too much.
using HotHelper = uint64_t (*)(lua_State*, uint64_t, uint64_t, uint64_t, uint64_t) noexcept;
HotHelper hotEntryOf(Helper which);

/// The body of the stub that stands as the `entry` of C functions.
uint64_t callHost(lua_State* L, vm::Closure* closure, int arguments) noexcept;
/// The bodies of the stubs that stand as the `entry` of functions that have no native code, and of
/// values that are no functions. Each gives an entry to go on to.
const void* callInterpreted(lua_State* L, vm::Closure* closure, int arguments) noexcept;
const void* callOther(lua_State* L, vm::Value callee, int arguments) noexcept;

/// Functions that are called as plain C: they never raise, collect, call or move the stack.
namespace direct {

void writeBarrier(lua_State* L, vm::Object* owner, vm::Value value) noexcept;
/// The next cursor, with the key and the value in the mailbox; or 0 at the end.
uint64_t advance(lua_State* L, vm::Table* table, uint64_t cursor) noexcept;
/// Gives absent if it takes a metamethod.
vm::Value loadField(vm::Global& global, vm::Value object, vm::FieldSite& site) noexcept;
int compareStrings(const vm::String* a, const vm::String* b) noexcept;

} // namespace direct

} // namespace kalua::jit
