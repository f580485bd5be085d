#include "execution/Levels.h"

namespace kalua::vm {

namespace {

/// Up to here a walk takes no longer.
constexpr int kMostWalkedLevels = 4;
/// How many frames are remembered beyond the one asked for.
constexpr size_t kLevelsAhead = 16;

} // namespace

ptrdiff_t LevelCache::placeOf(const lua_State* L, const Frame& frame) const {
    if (thread_ == L && stack_ == L->stack && frame.has(Stamp::Anchor))
        for (const ptrdiff_t anchor : anchors_)
            if (frames_[anchor].base == frame.base)
                return anchor;
    return -1;
}

const Frame* LevelCache::at(lua_State* L, size_t place) {
    const size_t wanted = frames_.size() <= place ? place + kLevelsAhead : 0;
    while (frames_.size() <= wanted && !frames_.back().isBottom()) {
        Frame& caller = frames_.emplace_back();
        caller.becomeCallerOf(L, (&caller)[-1]);
    }
    return place < frames_.size() && !frames_[place].isBottom() ? &frames_[place] : nullptr;
}

void LevelCache::restart(lua_State* L) {
    forget();
    frames_.assign(1, Frame::top(L));
    ptrdiff_t place = 0;
    for (ptrdiff_t& anchor : anchors_) {
        do
            ++place;
        while (at(L, place)->inlineDepth != 0);
        frames_[anchor = place].stamp(Stamp::Anchor);
    }
    at(L, place + 1); // while the anchors are as they were seen
    thread_ = L;
    stack_ = L->stack;
}

const Frame* LevelCache::find(lua_State* L, int level) {
    Frame& frame = *new (&walked_) Frame(Frame::top(L));
    size_t candidates = 0;
    for (int depth = 0; depth < level && !frame.isBottom(); ++depth, frame.ascend(L)) {
        if (level <= kMostWalkedLevels || depth == 0 || frame.inlineDepth != 0)
            continue;
        if (const ptrdiff_t place = placeOf(L, frame); place >= 0)
            return at(L, place + level - depth);
        if (++candidates == anchors_.size()) {
            restart(L);
            return at(L, level);
        }
    }
    return level < 0 || frame.isBottom() ? nullptr : &frame;
}

std::optional<Frame> Frame::atLevel(lua_State* L, int level) {
    const Frame* frame = levelsOf(*L->global).find(L, level);
    return frame != nullptr ? std::optional(*frame) : std::nullopt;
}

} // namespace kalua::vm
