/* Upstream's switch for inlining at run time. Both do nothing: Kalua's JIT always inlines. */
#pragma once

#include "luacodegen.h"

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

LUACODEGEN_API void luau_enable_jit_inliner(lua_State* L);
LUACODEGEN_API void luau_disable_jit_inliner(lua_State* L);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
