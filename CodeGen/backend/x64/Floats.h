// Floating-point and vector operations on x64. The lanes above a scalar hold anything.
#pragma once

#include "emit/NodeReader.h"
#include "x64/FunctionWriter.h"

namespace kalua::backend::x64 {

void emitFloat(FunctionWriter& out, const NodeReader& in, const Node& node);
void emitLaneOperation(FunctionWriter& out, const NodeReader& in, const Node& node);

} // namespace kalua::backend::x64
