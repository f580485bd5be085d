// Mutable variables for a builder, turned into SSA once the whole graph is known.
//
// Reading a variable that its block has not just set gives a placeholder. In the end these are
// resolved, one variable at a time, by looking backwards. Where the flow's order shows that no
// assignment lies between a block and its immediate dominator, the search goes straight there; any
// other merge gets a phi. So phis appear only where a variable is live and may have changed, and
// nothing recurses.
#pragma once

#include "analysis/ControlFlow.h"

namespace kalua::backend {

using VariableId = Id<struct VariableTag>;

class Variables {
public:
    explicit Variables(Function& function) : function_(function) {}

    /// It is zero until it is set.
    VariableId declare(Type type, NameId name = {});
    size_t count() const { return variables_.size(); }
    Type typeOf(VariableId variable) const { return variables_[variable].type; }

    /// Both act at the present end of `block`.
    Value get(VariableId variable, BlockId block);
    void set(VariableId variable, BlockId block, Value value);

    /// Call once, when all edges are there. The flow that it gives lasts as long as this object.
    const ControlFlow& finish();

private:
    struct Event {
        BlockId block;
        /// What was assigned, or the placeholder for what was read.
        Value value;
        bool isAssignment;
    };
    struct Variable {
        Type type;
        NameId name;
        List<Event> events;
    };
    class Resolver;

    Function& function_;
    Arena scratch_;
    std::vector<Variable> variables_;
    std::optional<ControlFlow> flow_;
};

} // namespace kalua::backend
