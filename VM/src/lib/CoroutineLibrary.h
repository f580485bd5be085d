// The common cases of resuming and yielding, as switches of threads; see execution/Switching.h.
//
// Each gives the thread to go on with, whose top frame has then ended as for `Transfer::Return` to
// a native caller. Or it gives null, and has done nothing.
#pragma once

#include "objects/State.h"

namespace kalua::vm::lib {

/// In place of entering the frame at `base`, which is that of the C function `closure`.
lua_State* switchInto(lua_State* L, Closure* closure, int arguments) noexcept;
/// For a thread that `switchInto` gave, and that has suspended.
lua_State* switchBack(lua_State* L) noexcept;

} // namespace kalua::vm::lib
