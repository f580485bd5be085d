// Integer operations, loads and stores on x64.
#pragma once

#include "emit/Exits.h"
#include "emit/NodeReader.h"
#include "x64/FunctionWriter.h"

namespace kalua::backend::x64 {

void emitNode(FunctionWriter& out, const NodeReader& in, Exits& exits, const Node& node);

} // namespace kalua::backend::x64
