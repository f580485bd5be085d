// Loading a computed key that may lie beyond the array part. These exit if a metamethod is due.
#pragma once

#include "graph/Values.h"

namespace kalua::jit {

/// By a call.
Operand lookUpKey(Graph& g, Ssa table, const Operand& key);
/// Whether a search in line is worth its code here.
bool searchesKeys(const Graph& g);
/// For keys that have been no numbers.
Operand loadKey(Graph& g, Ssa table, const Operand& key);
/// For numbers.
Operand loadSparseItem(Graph& g, Ssa table, const Operand& key);

} // namespace kalua::jit
