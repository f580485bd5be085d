#include "syntax/TreeHeight.h"

#include <algorithm>

namespace kalua::vm::syntax {

void TreeHeight::grow(std::string_view what) {
    if (++reach_ > kHighestTree)
        refuse(what);
}

void TreeHeight::refuse(std::string_view what) const {
    fail(tokens_.position(),
         {"Exceeded allowed recursion depth; simplify your ", what, " to make the code compile"});
}

Level::Level(TreeHeight& height, std::string_view what)
    : height_(height), outerReach_(height.reach_) {
    if (height.depth_ == TreeHeight::kDeepestRecursion)
        height.refuse(what);
    height.reach_ = height.depth_++;
    height.grow(what);
}

Level::~Level() {
    --height_.depth_;
    height_.reach_ = std::max(height_.reach_, outerReach_);
}

} // namespace kalua::vm::syntax
