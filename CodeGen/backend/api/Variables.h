// Mutable variables for a builder, turned into SSA once the whole graph is known.
//
// Reading a variable that its block has not set gives a placeholder. In the end each is resolved by
// looking backwards. Where the flow's order shows that no assignment lies between a block and its
// immediate dominator, the search goes straight there; any other merge gets a phi. So phis appear
// only where a variable is live and may have changed, and nothing recurses.
#pragma once

#include "analysis/ControlFlow.h"

#include <unordered_map>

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

    /// Call once, when all edges are there.
    void finish();

private:
    struct Variable {
        Type type;
        NameId name;
        /// The blocks that set it; `finish` turns them into sorted positions.
        std::vector<uint32_t> assignments;
    };
    struct Read {
        VariableId variable;
        BlockId block;
        Value value;
    };
    using Table = std::pmr::unordered_map<uint64_t, Value>;

    Value createPhi(VariableId variable, BlockId block);
    bool mayChangeBefore(VariableId variable, BlockId block, const ControlFlow& flow) const;
    Value atStart(VariableId variable, BlockId block, const ControlFlow& flow);
    Value atEnd(VariableId variable, BlockId block, const ControlFlow& flow);

    Function& function_;
    Arena scratch_;
    std::vector<Variable> variables_;
    /// By variable and block: the last value set there, and the value at the start.
    Table assigned_{&scratch_};
    Table incoming_{&scratch_};
    std::vector<Read> placeholders_;
    std::vector<Read> phis_;
    std::vector<BlockId> path_;
};

} // namespace kalua::backend
