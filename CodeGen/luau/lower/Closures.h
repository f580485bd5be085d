// Closures, their upvalues and their environments.
#pragma once

#include "graph/Values.h"

namespace kalua::jit {

Operand upvalue(Graph& g, int index);
Operand loadCell(Graph& g, const Operand& cell);
void storeCell(Graph& g, const Operand& cell, Operand value);
/// Of the function being walked.
Operand environment(Graph& g);
void makeClosure(Graph& g);

} // namespace kalua::jit
