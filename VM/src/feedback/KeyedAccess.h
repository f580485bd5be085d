// `t[k]` beyond the array part, for the interpreter and native code alike.
#pragma once

#include "objects/State.h"

namespace kalua::vm {

/// How many tables a lookup follows without a call. A longer chain is close to being an error.
inline constexpr int kLongestChain = 96;

// These follow `__index` while it names tables. They give absent if it takes a call, and so never
// make one.

/// For an interned name, with no cache.
Value tryLoadName(Global& global, const Table* table, const String* name) noexcept;
/// The same for a table that is known to have no value for it.
Value tryLoadInherited(Global& global, const Table* table, const String* name) noexcept;
Value tryLoadKey(Global& global, Table* table, Value key) noexcept;

/// Gives false, having done nothing, if a metamethod may be due or the table is frozen.
bool storeKeyDirectly(lua_State* L, Table* table, Value key, Value value);

} // namespace kalua::vm
