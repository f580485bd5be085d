#include "syntax/TreeHeight.h"

#include <algorithm>
#include <utility>

namespace kalua::vm::syntax {

void TreeHeight::grow(std::string_view what) {
    hasGrown_ = true;
    check(reach_++, what);
}

void TreeHeight::check(int height, std::string_view what) const {
    if (height > kLimit)
        fail(tokens_.position(), {"Exceeded allowed recursion depth; simplify your ", what,
                                  " to make the code compile"});
}

Level::Level(TreeHeight& height, std::string_view what)
    : height_(height), outerReach_(height.reach_),
      outerHasGrown_(std::exchange(height.hasGrown_, false)) {
    height.reach_ = ++height.depth_;
    height.check(height.depth_, what);
}

Level::~Level() {
    --height_.depth_;
    const int top = std::exchange(height_.hasGrown_, outerHasGrown_) ? 1 : 0;
    height_.reach_ = std::max(height_.reach_ - top, outerReach_);
}

} // namespace kalua::vm::syntax
