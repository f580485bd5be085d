#pragma once

#include "passes/Rewrite.h"

namespace kalua::backend {

/// Which values are known to have the same bits. That is wider than which were merged: a cheap
/// instruction is better repeated than kept in a register, but what is learned of one copy should
/// hold for all.
class Numbering {
public:
    Numbering(const Function& function, Arena& scratch) : leaders_(function, scratch) {}

    /// The first of the values equal to this one. It may have another type of the same size.
    Value operator[](Value value) const {
        const Value leader = leaders_.get(value);
        return leader.valid() ? leader : value;
    }
    void equate(Value value, Value earlier) {
        const Value leader = (*this)[earlier];
        leaders_.at(value) = leader;
    }

private:
    ValueTable<Value> leaders_;
};

} // namespace kalua::backend
