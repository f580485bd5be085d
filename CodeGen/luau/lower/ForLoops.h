// Numeric `for` loops. The index, the limit and the step are in three registers from `first`.
#pragma once

#include "graph/Values.h"

namespace kalua::jit {

void prepareNumericLoop(Graph& g);
void stepNumericLoop(Graph& g);
void narrowNumericLoop(Graph& g, int first, bool mayGuard);

} // namespace kalua::jit
