// Edits that several passes make.
#pragma once

#include "ir/Function.h"

namespace kalua::backend {

/// A table by value that grows with the function. Entries start as `T()`.
template <class T>
class ValueTable {
public:
    ValueTable(const Function& function, Arena& scratch)
        : scratch_(scratch), items_(scratch.array<T>(function.instructions.size() + kHeadroom)) {}

    T get(Value value) const { return value < items_.size() ? items_[value] : T(); }
    /// The reference lasts until the next call.
    T& at(Value value) {
        if (value >= items_.size()) {
            const std::span<T> grown = scratch_.array<T>(size_t{value} + value / 2);
            std::ranges::copy(items_, grown.begin());
            items_ = grown;
        }
        return items_[value];
    }

private:
    static constexpr size_t kHeadroom = 32;

    Arena& scratch_;
    std::span<T> items_;
};

/// Values that are to give way to others. There are no use lists, so a pass resolves the operands
/// that it looks at, and one sweep at its end does the rest.
class Replacements {
public:
    Replacements(Function& function, Arena& scratch)
        : function_(function), table_(function, scratch) {}

    /// Turns `value` into a Nop, which `apply` drops from its block.
    void replace(Value value, Value replacement);
    Value resolve(Value value) { return table_.get(value).valid() ? follow(value) : value; }
    /// Rewrites all operands and frame states, if anything was replaced.
    void apply();

private:
    Value follow(Value value);

    Function& function_;
    ValueTable<Value> table_;
    bool isEmpty_ = true;
};

/// `value` if it has the type, or the same constant with that type; otherwise none. Words are
/// interchangeable as operands, but not as replacements: the type says whether a value is a root.
Value withType(Function& function, Value value, Type type);

/// The one value, other than itself, that a phi can have; otherwise none.
Value soleInput(Function& function, Value phi, Replacements& replacements);

/// Removes the instruction's contents, leaving a Nop.
void erase(Function& function, Value value);

/// Turns a block's Branch or Switch into a Jump to the given successor.
void replaceBranch(Function& function, BlockId block, uint32_t successorIndex);

/// Points an edge at another block, as its last predecessor. The caller adds the matching operand
/// to each phi there. The other arm of a Branch must not lead to `to` already.
void redirectEdge(Function& function, BlockId from, uint32_t successorIndex, BlockId to);

/// Puts an instruction that is in no block just before a block's terminator.
void insertBeforeEnd(Function& function, BlockId block, Value value);

/// Adds a phi without operands to a block. It takes its type and its name from `model`.
Value addPhi(Function& function, BlockId block, Value model);

} // namespace kalua::backend
