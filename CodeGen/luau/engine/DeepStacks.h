// Keeps deep recursion from taking much more stack in native code than in the interpreter.
//
// An interpreted call starts just above the registers that are in use at that call. A native one
// starts above all the spill slots of its caller, which may be ten times as far. That only matters
// on a large stack, so it is looked into when one must grow. A function that is to blame is
// compiled again, to leave its deep calls to the interpreter; see `fewestCallsLeft`.
#pragma once

#include "engine/CodeCache.h"

namespace kalua::jit {

/// The top frame, a native one that is being entered, does not fit on its stack.
void noteFullStack(lua_State* L, CodeCache& cache);

} // namespace kalua::jit
