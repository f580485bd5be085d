// `require` by string, over a tree of modules that the host defines. Source-compatible with Luau
// 0.735.
//
// The host keeps a cursor on one node of its tree. A node may hold a module, a configuration,
// children, or any of these. The library reads the path and the aliases, moves the cursor with the
// callbacks below, asks the host to load the module where it stops, and caches the result.
#pragma once

#include "lua.h"

// NOLINTBEGIN: the names and the C style are the interface.

#include <stdbool.h>
#include <stddef.h>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

typedef enum luarequire_NavigateResult {
    NAVIGATE_SUCCESS,
    NAVIGATE_AMBIGUOUS, ///< more than one node fits
    NAVIGATE_NOT_FOUND
} luarequire_NavigateResult;

/// Of a callback that fills a buffer with text, which may end in a zero byte.
typedef enum luarequire_WriteResult {
    WRITE_SUCCESS,          ///< `*size` is the number of bytes written
    WRITE_BUFFER_TOO_SMALL, ///< `*size` is the capacity with which to call it once more
    WRITE_FAILURE
} luarequire_WriteResult;

typedef enum luarequire_ConfigStatus {
    CONFIG_ABSENT,
    CONFIG_AMBIGUOUS,    ///< the node has more than one
    CONFIG_PRESENT_JSON, ///< as a .luaurc
    CONFIG_PRESENT_LUAU  ///< as a .config.luau
} luarequire_ConfigStatus;

/// Each callback gets the requiring thread, with the path at index 1 of its stack, and the host's
/// `context`. It may raise an error. Only `load` may leave values on the stack.
typedef struct luarequire_Configuration {
    /// Whether the chunk of this name may require.
    bool (*is_require_allowed)(lua_State* L, void* context, const char* requirer);
    /// Puts the cursor on the module of the chunk of this name.
    luarequire_NavigateResult (*reset)(lua_State* L, void* context, const char* requirer);

    /// Goes to an alias's value, when that starts with none of `./`, `../` and `@`.
    luarequire_NavigateResult (*jump_to_alias)(lua_State* L, void* context, const char* path);
    /// Optional. Goes to an alias of the host's own, before any configuration is read. Here and
    /// below, an alias is in lower case and has no `@`.
    luarequire_NavigateResult (*to_alias_override)(lua_State* L, void* context, const char* alias);
    /// Optional. The same, for an alias that no configuration has.
    luarequire_NavigateResult (*to_alias_fallback)(lua_State* L, void* context, const char* alias);

    /// Gives `NAVIGATE_NOT_FOUND` at the root.
    luarequire_NavigateResult (*to_parent)(lua_State* L, void* context);
    luarequire_NavigateResult (*to_child)(lua_State* L, void* context, const char* name);

    /// Whether the cursor is on a module. The next three are called only if so.
    bool (*is_module_present)(lua_State* L, void* context);
    /// The name to give `luau_load`, which `reset` gets back when that module requires.
    luarequire_WriteResult (*get_chunkname)(lua_State* L, void* context, char* buffer,
                                            size_t capacity, size_t* size);
    /// Whatever `load` needs to find the module.
    luarequire_WriteResult (*get_loadname)(lua_State* L, void* context, char* buffer,
                                           size_t capacity, size_t* size);
    /// Must be the same by every path that leads to the module.
    luarequire_WriteResult (*get_cache_key)(lua_State* L, void* context, char* buffer,
                                            size_t capacity, size_t* size);

    /// Asked of each node above the requirer, going up, in the search for an alias.
    luarequire_ConfigStatus (*get_config_status)(lua_State* L, void* context);
    /// For a host that reads configurations itself: the alias's value in the one at the cursor.
    /// `WRITE_FAILURE` fails the `require`. Set either this or `get_config`.
    luarequire_WriteResult (*get_alias)(lua_State* L, void* context, const char* alias,
                                        char* buffer, size_t capacity, size_t* size);
    /// The text of the configuration at the cursor, for the library to read.
    luarequire_WriteResult (*get_config)(lua_State* L, void* context, char* buffer, size_t capacity,
                                         size_t* size);
    /// Optional. The milliseconds that a .config.luau may run, 2000 by default; negative for no
    /// limit.
    int (*get_luau_config_timeout)(lua_State* L, void* context);

    /// Runs the module, pushes its value and returns 1. The stack holds the path, the cache key,
    /// the chunk name and the load name, and all that is left above them counts as a result.
    /// To finish later, push nothing and return -1: the thread yields, and the host resumes it
    /// with the value.
    int (*load)(lua_State* L, void* context, const char* path, const char* chunkname,
                const char* loadname);
} luarequire_Configuration;

/// Sets the callbacks, which start as null. One that is missing raises an error.
typedef void (*luarequire_Configuration_init)(luarequire_Configuration* callbacks);

// ---- Making the function ----

/// Pushes `require(path)` and returns 1. `context` must outlive its calls.
LUALIB_API int luarequire_pushrequire(lua_State* L, luarequire_Configuration_init init,
                                      void* context);
/// Makes that function the global `require`.
LUALIB_API void luaopen_require(lua_State* L, luarequire_Configuration_init init, void* context);
/// Pushes `proxyrequire(path, chunkname)`, which requires on behalf of that chunk, and returns 1.
LUALIB_API int luarequire_pushproxyrequire(lua_State* L, luarequire_Configuration_init init,
                                           void* context);

/// Only in Kalua. Gives the function at `index`, which one of the above made, a callback for the
/// name by which messages call the configuration at the cursor. Without one, that is `.luaurc` or
/// `.config.luau`.
LUALIB_API void luarequire_setconfigname(
    lua_State* L, int index,
    luarequire_WriteResult (*get_config_name)(lua_State* L, void* context, char* buffer,
                                              size_t capacity, size_t* size));

// ---- The cache, which all of a state's `require` functions share ----
// These are `lua_CFunction`s without results: their arguments start at index 1.

/// (path, value): `require` gives the value for exactly this path, in any case of letters, and
/// calls no callback. The path starts with `@`.
LUALIB_API int luarequire_registermodule(lua_State* L);
/// (cache key): the module will be loaded again.
LUALIB_API int luarequire_clearcacheentry(lua_State* L);
/// Forgets all that was loaded. Registered modules stay.
LUALIB_API int luarequire_clearcache(lua_State* L);

// ---- Cycles ----

/// For `load` to call before it runs a module for which `lua_usesexport` holds. Until the module
/// ends, requiring it gives a locked table, which then receives its exports and becomes its value.
/// If `load` raises an error, that table stays in the cache until the host clears its entry.
LUALIB_API void luarequire_createplaceholder(lua_State* L);
/// Freezes a table, and makes the use of any field that it lacks an error about a cycle.
LUALIB_API void luarequire_lockplaceholder(lua_State* L, int index);
/// Gives a locked table the fields and the metatable of the table at `result`, and leaves it
/// frozen only if that one is.
LUALIB_API void luarequire_populateplaceholder(lua_State* L, int placeholder, int result);

// NOLINTEND

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
