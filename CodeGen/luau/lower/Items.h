// Indexing with a computed key.
#pragma once

#include "lower/Inliner.h"

namespace kalua::jit {

void getIndex(Graph& g, Inliner& inliner, Operand key);
void setIndex(Graph& g, Inliner& inliner, Operand key);
/// Stores at `end`, which is the table's `arrayEnd`.
void appendItem(Graph& g, Attempt& attempt, Ssa table, Ssa end, const Operand& value, Ssa bits);

} // namespace kalua::jit
