// Loads from tables that are known while compiling: classes, libraries and globals. Many
// environments of one shape are served too.
#pragma once

#include "graph/Values.h"

namespace kalua::jit {

/// The field of `start` or of what it inherits from, under the assumption that it stays there.
std::optional<Operand> loadFromKnown(Graph& g, vm::Table* start, vm::String* name);
std::optional<Operand> loadStringMethod(Graph& g, const Operand& object, vm::String* name);
void getImport(Graph& g);

} // namespace kalua::jit
