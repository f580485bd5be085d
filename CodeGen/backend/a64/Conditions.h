// Comparisons on arm64, and the branches and selects that they are fused with.
#pragma once

#include "a64/FunctionWriter.h"
#include "emit/NodeReader.h"

namespace kalua::backend::a64 {

/// Gives the code that says whether the answer is `when`.
CondCode emitComparison(FunctionWriter& out, const NodeReader& in, const Node& node, bool when);

void emitBranch(FunctionWriter& out, const NodeReader& in, const Node& node, bool when,
                Label target);
void emitSelect(FunctionWriter& out, const NodeReader& in, const Node& node);

} // namespace kalua::backend::a64
