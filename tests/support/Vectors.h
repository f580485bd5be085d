#pragma once

#include "lua.h"

/// With any number of lanes.
inline void pushVector(lua_State* L, float x, float y, float z, [[maybe_unused]] float w = 0) {
#if LUA_VECTOR_SIZE == 4
    lua_pushvector(L, x, y, z, w);
#else
    lua_pushvector(L, x, y, z);
#endif
}
