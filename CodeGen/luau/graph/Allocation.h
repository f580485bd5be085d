// Allocation in line, from the heap's lists of free cells.
#pragma once

#include "graph/Values.h"

namespace kalua::jit {

/// A cell that has no header yet.
Ssa takeCell(Graph& g, size_t bytes);
Ssa headerWord(VmBuilder& ir, vm::Kind kind, Ssa small);
Ssa allocate(Graph& g, vm::Kind kind, size_t bytes);
Ssa allocateTable(Graph& g, const VirtualObject& object);
Ssa allocateClosure(Graph& g, const VirtualObject& object);
/// For a table that has no metatable, is not watched, and needs no barrier.
void attachMetatable(Graph& g, Ssa table, Ssa layout, const Operand& metatable, bool isFresh);
/// The value of a metatable's `__index`, if that is in a slot.
Ssa requireIndexField(Graph& g, Ssa metatable, const Require& require);

} // namespace kalua::jit
