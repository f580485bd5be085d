// Table constructors. A leading run of named fields or of items is evaluated into registers, and
// the table is born holding them. The other entries are stored after it, in source order.
#pragma once

#include "compiler/FunctionState.h"

namespace kalua::vm::compiler {

/// Finds the constructor in `local t = {}` or `local t = setmetatable({}, mt)`.
void noteTableOwner(ChunkContext& context, const syntax::Variable& variable);

void compileTable(FunctionState& state, const syntax::Table& table, int target);

} // namespace kalua::vm::compiler
