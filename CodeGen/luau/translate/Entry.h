// How a frame comes into native code: by a call, or from the interpreter at a loop's header.
#pragma once

#include "graph/Graph.h"

namespace kalua::jit {

/// Builds the entry that the options ask for, and gives the outermost frame its first state.
void enter(Graph& g);

} // namespace kalua::jit
