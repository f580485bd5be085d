// Random changes to a program, at the level of its syntax.
#pragma once

#include "Grammar.h"

#include <span>

namespace mutation {

class Mutator {
public:
    Mutator(const Grammar& grammar, Random& random) : grammar_(grammar), random_(random) {}

    /// Makes a few changes, some of them with parts of `donors`.
    Node mutate(Node original, std::span<const Node> donors);

    /// Has all of a program run several times, with other values for some of its numbers.
    Node heat(Node original);

    /// Lets a program go on after an error, by a `pcall` around each statement at its top level.
    Node protect(Node original);

private:
    /// Some consecutive statements.
    struct Range {
        Node* block;
        size_t first;
        size_t end;
    };

    void insertStatement();
    void wrapStatements();
    void removeStatement();
    void copyStatements();
    void repeatStatements();
    void delayAssignment();
    void spliceStatements();
    void spliceSlice();
    void replaceExpression();
    void wrapExpression();
    void spliceExpression();
    void changeOperator();
    void changeList();
    void changeAnnotation();
    void observeVariable();

    Range someRange(Node& tree, size_t maxLength);
    void insertSomewhere(Node statements);
    /// Fills the hole of a form with the statements of a range, in their place.
    void wrap(Range range, const std::string& form);
    size_t someCount(size_t size);

    const Grammar& grammar_;
    Random& random_;
    Node program_;
    Node donor_;
};

} // namespace mutation
