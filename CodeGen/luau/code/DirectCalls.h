// Functions that native code calls as plain C: they never raise, collect, call or move the stack.
#pragma once

#include "feedback/Sites.h"

namespace kalua::jit::direct {

void writeBarrier(lua_State* L, vm::Object* owner, vm::Value value) noexcept;
/// The next cursor, with the key and the value in the helper slots; or 0 at the end.
uint64_t advance(lua_State* L, vm::Table* table, uint64_t cursor) noexcept;
/// Gives absent if it takes a metamethod.
vm::Value loadField(vm::Global& global, vm::Value object, vm::FieldSite& site) noexcept;
int compareStrings(const vm::String* a, const vm::String* b) noexcept;

} // namespace kalua::jit::direct
