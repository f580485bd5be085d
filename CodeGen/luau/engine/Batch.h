// Compiling a whole chunk ahead of time.
#pragma once

#include "engine/Listener.h"

namespace kalua::jit {

/// Tells `listener` of each function in order, and installs nothing.
void compileChunk(lua_State* L, vm::Proto* outermost, const JitOptions& options,
                  Listener& listener);

} // namespace kalua::jit
