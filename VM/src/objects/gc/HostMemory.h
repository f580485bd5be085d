#pragma once

#include "lua.h"

namespace kalua::vm {

/// Null if the host refuses, or gives an address that does not fit in a value.
void* newHostBlock(lua_Alloc allocator, void* allocatorData, size_t bytes);

} // namespace kalua::vm
