#include "syntax/TreeHeight.h"

#include "system/Stack.h"

#include <algorithm>
#include <utility>

namespace kalua::vm::syntax {

namespace {

int limitFor(size_t stackRoom) {
    constexpr size_t kMostLevels = 1000;
    /// The worst that was measured is 1,200, by Microsoft's convention.
    constexpr size_t kBytesPerLevel = 1536;
    /// For the leaves of a walk, and for throwing an error from there.
    constexpr size_t kSpareBytes = size_t{32} * 1024;
    const size_t levels = (std::max(stackRoom, kSpareBytes) - kSpareBytes) / kBytesPerLevel;
    return static_cast<int>(std::min(levels, kMostLevels));
}

} // namespace

TreeHeight::TreeHeight(const TokenStream& tokens)
    : tokens_(tokens), limit_(limitFor(system::stackRoom())) {}

void TreeHeight::grow(std::string_view what) {
    hasGrown_ = true;
    check(reach_++, what);
}

void TreeHeight::check(int height, std::string_view what) const {
    if (height > limit_)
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
