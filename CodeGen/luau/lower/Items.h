// Indexing with a computed key, table constructors, length and concatenation.
#pragma once

#include "lower/Inliner.h"

namespace kalua::jit {

void getIndex(Graph& g, Inliner& inliner, Operand key);
void setIndex(Graph& g, Inliner& inliner, Operand key);
/// Stores at `end`, which is the table's `arrayEnd`.
void appendItem(Graph& g, Attempt& attempt, Ssa table, Ssa end, const Operand& value, Ssa bits);
void construct(Graph& g);
void setList(Graph& g);
void length(Graph& g, Inliner& inliner);
Operand lengthOfString(VmBuilder& ir, Ssa string);
void concatenate(Graph& g, Helper helper);

} // namespace kalua::jit
