// Generic `for` loops: over a table in line, or by calling a function.
#pragma once

#include "lower/Inliner.h"

namespace kalua::jit {

void prepareIteration(Graph& g);
void stepIteration(Graph& g, Inliner& inliner);

} // namespace kalua::jit
