// `t[k]` beyond the array part, for the interpreter and native code alike.
#pragma once

#include "objects/State.h"

namespace kalua::vm {

/// Follows `__index` while it names tables. Gives absent if it takes a call, so it never makes one.
Value tryLoadKey(Global& global, Table* table, Value key) noexcept;
/// Gives false, having done nothing, if a metamethod may be due or the table is frozen.
bool storeKeyDirectly(lua_State* L, Table* table, Value key, Value value);

} // namespace kalua::vm
