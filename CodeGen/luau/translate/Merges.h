// Where paths of the bytecode meet.
#pragma once

#include "translate/Budget.h"

namespace kalua::jit {

/// Continues in a block that all the edges lead to, with phis for the values that they differ in.
/// An object stays virtual only if they all have it in the same places, with the same keys.
void merge(Graph& g, WorkBudget& budget, std::vector<Edge> edges);

} // namespace kalua::jit
