// Stores to named fields and globals.
#pragma once

#include "lower/Inliner.h"

namespace kalua::jit {

void setField(Graph& g, Inliner& inliner, Operand object);
void setGlobal(Graph& g, Inliner& inliner);

} // namespace kalua::jit
