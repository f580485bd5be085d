// Comparisons on x64, and the branches and selects that they are fused with.
#pragma once

#include "emit/NodeReader.h"
#include "x64/FunctionWriter.h"

namespace kalua::backend::x64 {

void emitBranch(FunctionWriter& out, const NodeReader& in, const Node& node, bool when,
                Label target);
void emitCompare(FunctionWriter& out, const NodeReader& in, const Node& node);
void emitSelect(FunctionWriter& out, const NodeReader& in, const Node& node);
void emitFloatSelect(FunctionWriter& out, const NodeReader& in, const Node& node);

} // namespace kalua::backend::x64
