// Finding frames by level. A program that asks for each level in turn must not walk the stack each
// time, so the frames below an *anchor* near the top are remembered. They hold for as long as it
// keeps its stamp. There are two, since the frame that asks may be a wrapper that comes and goes.
#pragma once

#include "execution/Errors.h"
#include "execution/Frames.h"

#include <vector>

namespace kalua::vm {

class LevelCache {
public:
    /// As `Frame::atLevel`. The frame lasts until the next is asked for.
    const Frame* find(lua_State* L, int level);
    /// Call this on changing a frame that is not the top one.
    void forget() { thread_ = nullptr; }

private:
    /// Where `frame` is among `frames_` if it is an anchor, or else -1.
    [[nodiscard]] ptrdiff_t placeOf(const lua_State* L, const Frame& frame) const;
    /// The stack must have two frames to anchor at below the top one.
    void restart(lua_State* L);
    const Frame* at(lua_State* L, size_t place);

    const lua_State* thread_ = nullptr;
    const Value* stack_ = nullptr;
    /// From the top of that time down, as far as they have been asked for.
    std::vector<Frame> frames_;
    std::array<ptrdiff_t, 2> anchors_{};
    Frame walked_;
};

struct GlobalWithLevels : GlobalWithErrors {
    LevelCache levels;
};

inline LevelCache& levelsOf(Global& global) {
    return static_cast<GlobalWithLevels&>(global).levels;
}

} // namespace kalua::vm
