// The work that one translation may take, with all its walks.
#pragma once

#include "graph/Graph.h"

namespace kalua::jit {

struct OverBudget {};

class WorkBudget {
public:
    explicit WorkBudget(const vm::Proto* proto);
    /// Charges for `visits` of all that `state` holds. Throws OverBudget.
    void spend(const Graph& g, const State& state, size_t visits = 1);
    void spendOnRewind(const Graph& g) { left_ -= std::ssize(g.frame.top->edges); }

private:
    /// In slots and parts of objects visited.
    ptrdiff_t left_;
};

} // namespace kalua::jit
