// Inlining at a call that has met several callees: a test for each of the hottest, and for the rest
// a real call, or an exit if there has been no other.
#pragma once

#include "lower/Inliner.h"
#include "translate/Budget.h"

namespace kalua::jit {

/// Whether the current instruction is the call of a `return f()` that ends the native frame.
bool returnsResultsOfCall(const Graph& g, int wanted);
/// See `Inliner::inlineSeveral`.
bool dispatchCall(Graph& g, Inliner& inliner, WorkBudget& budget, int arguments, int wanted);

} // namespace kalua::jit
