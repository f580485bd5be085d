// Functions that native code calls as plain C: they never raise, collect, call or move the stack.
#pragma once

#include "feedback/Sites.h"

namespace kalua::jit::direct {

void writeBarrier(lua_State* L, vm::Object* owner, vm::Value value) noexcept;
/// The next cursor, with the key and the value in the helper slots; or 0 at the end.
uint64_t advance(lua_State* L, vm::Table* table, uint64_t cursor) noexcept;
/// The same from a key, with nil in those slots at the end. 0 if the table has no such key.
int next(lua_State* L, vm::Table* table, vm::Value key) noexcept;
/// Gives absent if it takes a metamethod.
vm::Value loadField(vm::Global& global, vm::Value object, vm::FieldSite& site) noexcept;
void noteCallee(vm::Global& global, vm::CallSite& site, vm::Proto* callee) noexcept;
/// 1 or 0, or kNeedsHandler if `__eq` may have a say.
int testEquality(vm::Value a, vm::Value b) noexcept;
inline constexpr int kNeedsHandler = 2;
int compareStrings(const vm::String* a, const vm::String* b) noexcept;

} // namespace kalua::jit::direct
