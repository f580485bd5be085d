// Integer operations, loads and stores on arm64.
#pragma once

#include "a64/FunctionWriter.h"
#include "emit/Exits.h"
#include "emit/NodeReader.h"

namespace kalua::backend::a64 {

void emitNode(FunctionWriter& out, const NodeReader& in, Exits& exits, const Node& node);

} // namespace kalua::backend::a64
