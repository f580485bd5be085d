#pragma once

#include "lua.h"

namespace kalua::vm {

struct Global;

/// Null if the host refuses, or gives an address that does not fit in a value.
void* newHostBlock(lua_Alloc allocator, void* allocatorData, size_t bytes);

/// The same, or with a block a resize. That is not checked, since no value points to an array.
void* askHost(Global& global, void* block, size_t oldBytes, size_t bytes);

} // namespace kalua::vm
