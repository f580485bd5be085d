// Settings of the C API. The names are those of Luau 0.735, so that a host switches by recompiling.
#pragma once

// How the API is declared. Define it as `extern "C"` or with an export attribute, the same way for
// Kalua and for the host.
#ifndef LUA_API
#define LUA_API extern
#endif
#define LUALIB_API LUA_API

#define LUA_NORETURN __attribute__((__noreturn__))
#define LUA_PRINTF_ATTR(formatIndex, firstIndex)                                                   \
    __attribute__((format(printf, formatIndex, firstIndex)))

// Limits. A host that changes one must build Kalua with the same value.

/// Bytes for a chunk's name in messages, with its terminator.
#ifndef LUA_IDSIZE
#define LUA_IDSIZE 256
#endif

/// Free stack slots that a C function starts with.
#ifndef LUA_MINSTACK
#define LUA_MINSTACK 20
#endif

/// The most stack slots that `lua_checkstack` grants to one C function.
#ifndef LUAI_MAXCSTACK
#define LUAI_MAXCSTACK 8000
#endif

/// How deeply calls may nest on one thread.
#ifndef LUAI_MAXCALLS
#define LUAI_MAXCALLS 20000
#endif

/// How deeply calls may nest that use the machine stack: metamethods, resumes and the host's own.
#ifndef LUAI_MAXCCALLS
#define LUAI_MAXCCALLS 200
#endif

/// Bytes that a `luaL_Strbuf` holds before it allocates.
#ifndef LUA_BUFFERSIZE
#define LUA_BUFFERSIZE 512
#endif

/// Tags of userdata run from 0 to one less than this, which is 254 at most.
#ifndef LUA_UTAG_LIMIT
#define LUA_UTAG_LIMIT 128
#endif

/// The same for light userdata.
#ifndef LUA_LUTAG_LIMIT
#define LUA_LUTAG_LIMIT 128
#endif

/// Captures in one pattern.
#ifndef LUA_MAXCAPTURES
#define LUA_MAXCAPTURES 32
#endif

// Fixed in Kalua. They are here for hosts that test them.

#ifndef LUA_MEMORY_CATEGORIES
#define LUA_MEMORY_CATEGORIES 256
#endif
#ifndef LUA_USE_LONGJMP
#define LUA_USE_LONGJMP 0
#endif
#ifndef LUA_VECTOR_SIZE
#define LUA_VECTOR_SIZE 3
#endif
#ifndef LUA_VECTOR_DOUBLE
#define LUA_VECTOR_DOUBLE 0
#endif
#define LUA_VECTOR_TYPE float

#if LUA_USE_LONGJMP
#error "Kalua raises errors as C++ exceptions; LUA_USE_LONGJMP must be 0"
#endif
#if LUA_VECTOR_SIZE != 3 || LUA_VECTOR_DOUBLE
#error "Kalua's vectors have three float components"
#endif
#if LUA_MEMORY_CATEGORIES > 256 || LUA_UTAG_LIMIT > 254
#error "Kalua has room for 256 memory categories and 254 userdata tags"
#endif
