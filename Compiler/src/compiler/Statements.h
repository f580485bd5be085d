// Blocks and control flow.
#pragma once

#include "compiler/FunctionState.h"

namespace kalua::vm::compiler {

void compileStatement(FunctionState& state, const syntax::Statement& statement);

} // namespace kalua::vm::compiler
