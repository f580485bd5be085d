// Conversions between integers and floats on x64, which has instructions for signed ones only.
#pragma once

#include "emit/NodeReader.h"
#include "x64/FunctionWriter.h"

namespace kalua::backend::x64 {

void emitConversion(FunctionWriter& out, const NodeReader& in, const Node& node);

} // namespace kalua::backend::x64
