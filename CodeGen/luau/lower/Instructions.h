// From one bytecode instruction to its lowering.
#pragma once

#include "lower/Inliner.h"

namespace kalua::jit {

/// Lowers the current instruction. Some take the next one along, and then leave `pc` at that.
void lowerInstruction(Graph& g, Inliner& inliner);

} // namespace kalua::jit
