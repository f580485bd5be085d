// Floating-point and vector operations on arm64. The lanes above a scalar hold anything.
#pragma once

#include "a64/FunctionWriter.h"
#include "emit/NodeReader.h"

namespace kalua::backend::a64 {

/// A register as the node's scalar type, or as its lanes.
Reg shaped(const NodeReader& in, const Node& node, Register reg);

void emitFloat(FunctionWriter& out, const NodeReader& in, const Node& node);
void emitLaneOperation(FunctionWriter& out, const NodeReader& in, const Node& node);

} // namespace kalua::backend::a64
