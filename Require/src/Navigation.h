#pragma once

#include "Host.h"

namespace kalua::require {

/// Moves the host's cursor to where the path at index 1 leads from the chunk named `requirer`, or
/// raises the reason why it cannot. The stack is left as it was.
void navigate(lua_State* L, const Host& host, const char* requirer);

} // namespace kalua::require
