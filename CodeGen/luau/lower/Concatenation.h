// The operator `..`, and interpolated strings.
#pragma once

#include "graph/Values.h"

namespace kalua::jit {

/// `helper` does all of it, metamethods included.
void concatenate(Graph& g, Helper helper);

} // namespace kalua::jit
