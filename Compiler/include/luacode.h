/* Compiles Luau source into bytecode for luau_load. Source-compatible with Luau 0.735. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

#ifndef LUACODE_API
#if defined(LUAU_EXTERN_C) && defined(__cplusplus)
#define LUACODE_API extern "C"
#else
#define LUACODE_API extern
#endif
#endif

typedef struct lua_CompileOptions lua_CompileOptions;

/* Opaque. Give it a value with one of the luau_set_compile_constant functions, or leave it alone.
 */
typedef void* lua_CompileConstant;

typedef int (*lua_LibraryMemberTypeCallback)(const char* library, const char* member);
typedef void (*lua_LibraryMemberConstantCallback)(const char* library, const char* member,
                                                  lua_CompileConstant* constant);

/* Any pointer may be null. Each list of names ends with a null pointer. */
struct lua_CompileOptions {
    /* 0: no folding, imports or builtins. 1 (default): all three. 2: the constants of libraries are
       folded too. Inlining is the JIT's work, at any level. */
    int optimizationLevel;

    /* 0: none. 1 (default): lines and function names. 2: variables too, for a debugger. */
    int debugLevel;

    /* Accepted without effect: types are always kept as hints. */
    int typeInfoLevel;

    /* 0 (default): none. 1: count statements. 2: count expressions too. */
    int coverageLevel;

    /* The host's own constructor of vectors, `vectorLib.vectorCtor` or just `vectorCtor`. Its
       result is expected to be a vector. It is called like any function, unless it is
       `vector.create`. */
    const char* vectorLib;
    const char* vectorCtor;

    /* Another name for the type `vector` in annotations. */
    const char* vectorType;

    /* Accepted without effect: a vector's lanes are floats. */
    int vectorPrecision;

    /* Globals that may change, with their members, while scripts run. They are never cached. */
    const char* const* mutableGlobals;

    /* Accepted without effect. */
    const char* const* userdataTypes;

    /* At optimization level 2, libraryMemberConstantCb is asked for the value of each
       `library.member` of these globals. libraryMemberTypeCb is accepted without effect. */
    const char* const* librariesWithKnownMembers;
    lua_LibraryMemberTypeCallback libraryMemberTypeCb;
    lua_LibraryMemberConstantCallback libraryMemberConstantCb;

    /* Functions, as "name" or "library.name", of which the compiler assumes nothing. */
    const char* const* disabledBuiltins;
};

/* Gives `*outsize` bytes to be released with free(), or null if memory runs out. Null `options` are
   the defaults. If the source has an error, the first byte is 0 and the rest is the message, which
   luau_load reports. Bytecode loads only into the version of Kalua that made it. */
LUACODE_API char* luau_compile(const char* source, size_t size, lua_CompileOptions* options,
                               size_t* outsize);

/* For use in libraryMemberConstantCb. A string is copied; a vector's `w` needs four lanes. */
LUACODE_API void luau_set_compile_constant_nil(lua_CompileConstant* constant);
LUACODE_API void luau_set_compile_constant_boolean(lua_CompileConstant* constant, int b);
LUACODE_API void luau_set_compile_constant_number(lua_CompileConstant* constant, double n);
LUACODE_API void luau_set_compile_constant_integer64(lua_CompileConstant* constant, int64_t l);
LUACODE_API void luau_set_compile_constant_vector(lua_CompileConstant* constant, float x, float y,
                                                  float z, float w);
LUACODE_API void luau_set_compile_constant_vectord(lua_CompileConstant* constant, double x,
                                                   double y, double z, double w);
LUACODE_API void luau_set_compile_constant_string(lua_CompileConstant* constant, const char* s,
                                                  size_t l);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
