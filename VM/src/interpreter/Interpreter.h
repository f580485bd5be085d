#pragma once

#include "runtime/Calls.h"

namespace kalua::vm {

/// Carries out `Transfer::Enter` or `Transfer::Interpret` for a Luau function, and runs until the
/// driver is needed.
Transfer interpret(lua_State* L, Transfer start);

} // namespace kalua::vm
