// The height of the tree is bounded, not only the parser's own recursion: `a + b + c + ...` is
// parsed by a loop but nests to the left. So whatever walks the tree may recurse freely. On Linux
// that fits a 1 MB stack, and where the room is known the bound is lowered to suit it.
// Lists (statements, `elseif` arms, table entries) add no height and have no limit.
#pragma once

#include "syntax/TokenStream.h"

namespace kalua::vm::syntax {

class TreeHeight {
public:
    /// An error is reported at the current one of `tokens`.
    explicit TreeHeight(const TokenStream& tokens);

    /// All that has been parsed at this level is about to move under a new node.
    void grow(std::string_view what);

private:
    friend class Level;

    void check(int height, std::string_view what) const;

    const TokenStream& tokens_;
    const int limit_;
    int depth_ = 0;
    int reach_ = 0;         ///< how deep the tree goes under the level being parsed
    bool hasGrown_ = false; ///< at that level
};

/// One level of the tree, for as long as it is being parsed. The node that ends up on top of it is
/// the level itself, so `f(f(...))` counts as it does in upstream, whose limit is on recursion
/// alone.
class Level {
public:
    Level(TreeHeight& height, std::string_view what);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level();

private:
    TreeHeight& height_;
    int outerReach_;
    bool outerHasGrown_;
};

} // namespace kalua::vm::syntax
