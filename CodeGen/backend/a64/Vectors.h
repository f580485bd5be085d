// What vectorized loops need beyond arithmetic: comparisons, shifts, and changes of lane width.
#pragma once

#include "a64/FunctionWriter.h"
#include "emit/NodeReader.h"

namespace kalua::backend::a64 {

void emitVector(FunctionWriter& out, const NodeReader& in, const Node& node);
void emitPackedLoad(FunctionWriter& out, const NodeReader& in, const Node& node);
void emitPackedStore(FunctionWriter& out, const NodeReader& in, const Node& node);

} // namespace kalua::backend::a64
