// Helpers for writing C functions, and the standard libraries. Source-compatible with Luau 0.735.
#pragma once

#include "lua.h"

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

// NOLINTBEGIN: the names and the C style are the interface.

// ---- Setting up a state ----

/// A state that allocates with `realloc`.
LUALIB_API lua_State* luaL_newstate(void);
LUALIB_API void luaL_openlibs(lua_State* L);
/// Freezes the globals, the libraries and the strings' metatable.
LUALIB_API void luaL_sandbox(lua_State* L);
/// Gives a thread globals of its own, which read through to those that it had.
LUALIB_API void luaL_sandboxthread(lua_State* L);

#define LUA_BITLIBNAME "bit32"
#define LUA_BUFFERLIBNAME "buffer"
#define LUA_COLIBNAME "coroutine"
#define LUA_DBLIBNAME "debug"
#define LUA_INTLIBNAME "integer"
#define LUA_MATHLIBNAME "math"
#define LUA_OSLIBNAME "os"
#define LUA_STRLIBNAME "string"
#define LUA_TABLIBNAME "table"
#define LUA_UTF8LIBNAME "utf8"
#define LUA_VECLIBNAME "vector"

LUALIB_API int luaopen_base(lua_State* L);
LUALIB_API int luaopen_bit32(lua_State* L);
LUALIB_API int luaopen_buffer(lua_State* L);
LUALIB_API int luaopen_coroutine(lua_State* L);
LUALIB_API int luaopen_debug(lua_State* L);
LUALIB_API int luaopen_integer(lua_State* L);
LUALIB_API int luaopen_math(lua_State* L);
LUALIB_API int luaopen_os(lua_State* L);
LUALIB_API int luaopen_string(lua_State* L);
LUALIB_API int luaopen_table(lua_State* L);
LUALIB_API int luaopen_utf8(lua_State* L);
LUALIB_API int luaopen_vector(lua_State* L);

struct luaL_Reg {
    const char* name;
    lua_CFunction func;
};
typedef struct luaL_Reg luaL_Reg;

/// Puts `functions`, which end with a null name, in the global table `library`, and pushes that. If
/// `library` is null, they go in the table at the top.
LUALIB_API void luaL_register(lua_State* L, const char* library, const luaL_Reg* functions);
/// Pushes the table at a dotted `path` below `index`, making what is missing, and returns null; or
/// returns the rest of the path from a value that is no table.
LUALIB_API const char* luaL_findtable(lua_State* L, int index, const char* path, int sizeHint);

// ---- Errors ----

/// Raises a message, with the position of the C function's caller in front.
LUALIB_API LUA_PRINTF_ATTR(2, 3) l_noret luaL_errorL(lua_State* L, const char* format, ...);
LUALIB_API l_noret luaL_argerrorL(lua_State* L, int argument, const char* problem);
LUALIB_API l_noret luaL_typeerrorL(lua_State* L, int argument, const char* expected);
/// Pushes "chunk:line: " for a Luau function, or else an empty string.
LUALIB_API void luaL_where(lua_State* L, int level);
/// Pushes `message`, which may be null, and the stack of `thread` from `level` down.
LUALIB_API void luaL_traceback(lua_State* L, lua_State* thread, const char* message, int level);

#define luaL_error(L, ...) luaL_errorL(L, __VA_ARGS__)
#define luaL_argerror(L, argument, problem) luaL_argerrorL(L, argument, problem)
#define luaL_typeerror(L, argument, expected) luaL_typeerrorL(L, argument, expected)
#define luaL_argcheck(L, condition, argument, problem)                                             \
    ((condition) ? (void)0 : luaL_argerrorL(L, argument, problem))
#define luaL_argexpected(L, condition, argument, expected)                                         \
    ((condition) ? (void)0 : luaL_typeerrorL(L, argument, expected))

// ---- Arguments ----
// A check raises an error for an argument of the wrong type. An opt does too, but gives `fallback`
// for one that is nil or missing.

LUALIB_API void luaL_checkany(lua_State* L, int argument);
LUALIB_API void luaL_checktype(lua_State* L, int argument, int type);
LUALIB_API int luaL_checkboolean(lua_State* L, int argument);
LUALIB_API double luaL_checknumber(lua_State* L, int argument);
LUALIB_API int luaL_checkinteger(lua_State* L, int argument);
LUALIB_API unsigned luaL_checkunsigned(lua_State* L, int argument);
LUALIB_API int64_t luaL_checkinteger64(lua_State* L, int argument);
LUALIB_API const LUA_VECTOR_TYPE* luaL_checkvector(lua_State* L, int argument);
LUALIB_API const char* luaL_checklstring(lua_State* L, int argument, size_t* size);
LUALIB_API void* luaL_checkbuffer(lua_State* L, int argument, size_t* size);
/// A userdata whose metatable is the registry's under `name`.
LUALIB_API void* luaL_checkudata(lua_State* L, int argument, const char* name);
LUALIB_API void* luaL_checkudatatagged(lua_State* L, int argument, int tag);
/// The position of a string among `options`, which end with null. `fallback` may be null.
LUALIB_API int luaL_checkoption(lua_State* L, int argument, const char* fallback,
                                const char* const options[]);
/// As `lua_checkstack`, but failure is an error that mentions `purpose`.
LUALIB_API void luaL_checkstack(lua_State* L, int slots, const char* purpose);

LUALIB_API int luaL_optboolean(lua_State* L, int argument, int fallback);
LUALIB_API double luaL_optnumber(lua_State* L, int argument, double fallback);
LUALIB_API int luaL_optinteger(lua_State* L, int argument, int fallback);
LUALIB_API unsigned luaL_optunsigned(lua_State* L, int argument, unsigned fallback);
LUALIB_API int64_t luaL_optinteger64(lua_State* L, int argument, int64_t fallback);
LUALIB_API const LUA_VECTOR_TYPE* luaL_optvector(lua_State* L, int argument,
                                                 const LUA_VECTOR_TYPE* fallback);
LUALIB_API const char* luaL_optlstring(lua_State* L, int argument, const char* fallback,
                                       size_t* size);

#define luaL_checkstring(L, argument) luaL_checklstring(L, (argument), NULL)
#define luaL_optstring(L, argument, fallback) luaL_optlstring(L, (argument), (fallback), NULL)
#define luaL_opt(L, check, argument, fallback)                                                     \
    (lua_isnoneornil(L, (argument)) ? (fallback) : check(L, (argument)))

// ---- Values and metatables ----

/// What `typeof` gives.
LUALIB_API const char* luaL_typename(lua_State* L, int index);
/// Pushes what `tostring` gives.
LUALIB_API const char* luaL_tolstring(lua_State* L, int index, size_t* size);
/// Pushes the registry's table under `name`. Returns 1 if it had to be made.
LUALIB_API int luaL_newmetatable(lua_State* L, const char* name);
/// Pushes a field of the value's metatable, or returns 0 and pushes nothing.
LUALIB_API int luaL_getmetafield(lua_State* L, int index, const char* name);
/// The same, but calls the field with the value and pushes the result.
LUALIB_API int luaL_callmeta(lua_State* L, int index, const char* name);

#define luaL_getmetatable(L, name) lua_getfield(L, LUA_REGISTRYINDEX, (name))
#define luaL_callyieldable(L, arguments, results) lua_callyieldable(L, arguments, results)
#define luaL_pcallyieldable(L, arguments, results, handler)                                        \
    lua_pcallyieldable(L, arguments, results, handler)

// ---- Building strings ----

/// Once the text outgrows `buffer`, it is kept in a value that this pushes. So between two calls on
/// a builder, leave the stack as high as you found it.
struct luaL_Strbuf {
    char* p; ///< where the next byte goes
    char* end;
    lua_State* L;
    void* storage; ///< null while the text is in `buffer`
    char buffer[LUA_BUFFERSIZE];
};
typedef struct luaL_Strbuf luaL_Strbuf;
typedef struct luaL_Strbuf luaL_Buffer;

LUALIB_API void luaL_buffinit(lua_State* L, luaL_Strbuf* builder);
/// These two make room for `size` bytes, and return where to write them.
LUALIB_API char* luaL_buffinitsize(lua_State* L, luaL_Strbuf* builder, size_t size);
LUALIB_API char* luaL_prepbuffsize(luaL_Strbuf* builder, size_t size);
LUALIB_API void luaL_addlstring(luaL_Strbuf* builder, const char* text, size_t size);
/// Pops a string or a number and adds it.
LUALIB_API void luaL_addvalue(luaL_Strbuf* builder);
/// Adds what `tostring` gives for a value, which stays where it is.
LUALIB_API void luaL_addvalueany(luaL_Strbuf* builder, int index);
LUALIB_API void luaL_pushresult(luaL_Strbuf* builder);
/// The same, after `size` more bytes were written directly.
LUALIB_API void luaL_pushresultsize(luaL_Strbuf* builder, size_t size);

#define luaL_addchar(builder, byte)                                                                \
    ((void)((builder)->p < (builder)->end || luaL_prepbuffsize(builder, 1)),                       \
     (*(builder)->p++ = (char)(byte)))
#define luaL_addstring(builder, text) luaL_addlstring(builder, text, strlen(text))
// NOLINTEND

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
