// What the host has said about its userdata and light userdata, by tag.
#pragma once

#include "lua.h"
#include "objects/Object.h"

namespace kalua::vm {

struct HostTypes {
    std::array<lua_Destructor, LUA_UTAG_LIMIT> destructors{};
    std::array<lua_UserdataMark, LUA_UTAG_LIMIT> markers{};
    std::array<Table*, LUA_UTAG_LIMIT> metatables{};
    std::array<String*, LUA_LUTAG_LIMIT> lightNames{};
    /// Disguises the addresses that scripts see; see `encodePointer`.
    std::array<uint64_t, 4> pointerKey{1, 0, 0, 0};
};

} // namespace kalua::vm
