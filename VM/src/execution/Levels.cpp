#include "execution/Levels.h"

namespace kalua::vm {

namespace {

/// Above it are the function that asks and one that wraps that, which come and go.
constexpr int kAnchorLevel = 2;
/// Up to here a walk takes no longer.
constexpr int kMostWalkedLevels = 4;

} // namespace

bool LevelCache::isAnchor(const lua_State* L, const Frame& frame) const {
    return thread_ == L && stack_ == L->stack && frame.base == frames_.front().base &&
           frame.inlineDepth == 0 && frame.has(Stamp::Anchor);
}

void LevelCache::anchorAt(lua_State* L, const Frame& frame) {
    forget();
    frames_.assign(1, frame);
    frame.stamp(Stamp::Anchor);
    thread_ = L;
    stack_ = L->stack;
}

std::optional<Frame> LevelCache::findBelowAnchor(lua_State* L, size_t levels) {
    while (frames_.size() <= levels && !frames_.back().isBottom())
        frames_.emplace_back(Frame(frames_.back())).ascend(L);
    if (levels >= frames_.size() || frames_[levels].isBottom())
        return std::nullopt;
    return frames_[levels];
}

std::optional<Frame> LevelCache::find(lua_State* L, int level) {
    Frame frame = Frame::top(L);
    for (int at = 0; at < level && !frame.isBottom(); ++at, frame.ascend(L)) {
        if (level <= kMostWalkedLevels || frame.inlineDepth != 0)
            continue;
        if (at >= kAnchorLevel && !isAnchor(L, frame))
            anchorAt(L, frame);
        if (isAnchor(L, frame))
            return findBelowAnchor(L, level - at);
    }
    if (level < 0 || frame.isBottom())
        return std::nullopt;
    return frame;
}

std::optional<Frame> Frame::atLevel(lua_State* L, int level) {
    return levelsOf(*L->global).find(L, level);
}

} // namespace kalua::vm
