// Table constructors.
#pragma once

#include "graph/Values.h"

namespace kalua::jit {

void construct(Graph& g);
void setList(Graph& g);

} // namespace kalua::jit
