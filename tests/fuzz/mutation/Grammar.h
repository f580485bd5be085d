// The new code that mutations put in. See grammar.luau for the notation.
#pragma once

#include "Random.h"
#include "Tree.h"

#include <map>

namespace mutation {

class Grammar {
public:
    explicit Grammar(const std::string& source);

    /// Gives a Block. Its variables that are to be found in scope are still unbound.
    Node statements(const std::string& form, Random& random) const;
    Node expression(const std::string& form, Random& random) const;

private:
    void addLibraries();
    void expand(std::string_view form, int depth, Random& random, std::string& text) const;

    std::map<std::string, std::vector<std::string>, std::less<>> rules_;
};

/// The rule for expressions of a sort.
std::string ruleFor(Sort sort);

} // namespace mutation
