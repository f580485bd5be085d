// Finding frames by level. A program that asks for each level in turn must not walk the stack each
// time, so the frames below one near the top, the *anchor*, are remembered.
// They hold for as long as it keeps its stamp.
#pragma once

#include "execution/Errors.h"
#include "execution/Frames.h"

#include <vector>

namespace kalua::vm {

class LevelCache {
public:
    std::optional<Frame> find(lua_State* L, int level);
    /// Call this on changing a frame that is not the top one.
    void forget() { thread_ = nullptr; }

private:
    [[nodiscard]] bool isAnchor(const lua_State* L, const Frame& frame) const;
    void anchorAt(lua_State* L, const Frame& frame);
    std::optional<Frame> findBelowAnchor(lua_State* L, size_t levels);

    const lua_State* thread_ = nullptr;
    const Value* stack_ = nullptr;
    /// From the anchor down, as far as they have been asked for.
    std::vector<Frame> frames_;
};

struct GlobalWithLevels : GlobalWithErrors {
    LevelCache levels;
};

inline LevelCache& levelsOf(Global& global) {
    return static_cast<GlobalWithLevels&>(global).levels;
}

} // namespace kalua::vm
