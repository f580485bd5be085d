// The operator `#`.
#pragma once

#include "lower/Inliner.h"

namespace kalua::jit {

void length(Graph& g, Inliner& inliner);
Operand lengthOfString(VmBuilder& ir, Ssa string);

} // namespace kalua::jit
