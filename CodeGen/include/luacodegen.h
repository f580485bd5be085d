/* Turns the JIT on from the C API. kalua/CodeGen.h has options, listings and statistics. */
#pragma once

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

#ifndef LUACODEGEN_API
#if defined(LUAU_EXTERN_C) && defined(__cplusplus)
#define LUACODEGEN_API extern "C"
#else
#define LUACODEGEN_API extern
#endif
#endif

typedef struct lua_State lua_State;

/* Gives 1 if this machine can run Kalua's native code, else 0. */
LUACODEGEN_API int luau_codegen_supported(void); // NOLINT: this is C

/* Turns the JIT on for the whole state, with default options. Does nothing if it is on already. */
LUACODEGEN_API void luau_codegen_create(lua_State* L);

/* Lets the Luau function at `idx`, and the functions inside it, become native code. */
LUACODEGEN_API void luau_codegen_compile(lua_State* L, int idx);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
