// Settings of the C API. The names are those of Luau 0.735, so that a host switches by recompiling.
#pragma once

// A host that changes a setting must build Kalua with the same value. CMake takes each as a
// variable, and passes it on to whatever links the libraries.

// LUAU_EXTERN_C, if it is defined, is for hosts that are not C++: it gives the API C linkage, and
// turns LUA_USE_LONGJMP on.
#if defined(LUAU_EXTERN_C) && defined(__cplusplus)
#define LUAU_LINKAGE extern "C"
#else
#define LUAU_LINKAGE extern
#endif

/// How the API is declared.
#ifndef LUA_API
#define LUA_API LUAU_LINKAGE
#endif
#define LUALIB_API LUA_API

/// 1: an error passes over the host's frames with `longjmp`, and one that nothing protects against
/// goes to the `panic` callback. 0: it is a C++ exception.
#ifndef LUA_USE_LONGJMP
#ifdef LUAU_EXTERN_C
#define LUA_USE_LONGJMP 1
#else
#define LUA_USE_LONGJMP 0
#endif
#endif

/// The lanes of a vector: 3 or 4.
#ifndef LUA_VECTOR_SIZE
#define LUA_VECTOR_SIZE 3
#endif

// Bindings tell Luau from other Luas by these. They do nothing.
#define LUAU_FASTMATH_BEGIN
#define LUAU_FASTMATH_END
#define LUAI_FUNC extern
#define LUAI_DATA extern
#define LUA_EXTRA_SIZE (LUA_VECTOR_SIZE - 2)

#ifdef _MSC_VER
#define LUA_NORETURN __declspec(noreturn)
#define LUA_PRINTF_ATTR(formatIndex, firstIndex)
#else
#define LUA_NORETURN __attribute__((__noreturn__))
#if defined(__MINGW32__) && !defined(__clang__) // where `printf` means Microsoft's from before C99
#define LUA_PRINTF_ATTR(formatIndex, firstIndex)                                                   \
    __attribute__((format(gnu_printf, formatIndex, firstIndex)))
#else
#define LUA_PRINTF_ATTR(formatIndex, firstIndex)                                                   \
    __attribute__((format(printf, formatIndex, firstIndex)))
#endif
#endif

// Limits.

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
#ifndef LUA_VECTOR_DOUBLE
#define LUA_VECTOR_DOUBLE 0
#endif
#define LUA_VECTOR_TYPE float

#if (LUA_VECTOR_SIZE != 3 && LUA_VECTOR_SIZE != 4) || LUA_VECTOR_DOUBLE
#error "Kalua's vectors have three or four lanes, which are floats"
#endif
#if LUA_MINSTACK < 20 || LUA_MAXCAPTURES > 32 || LUAI_MAXCCALLS > 50000
#error "Kalua needs LUA_MINSTACK >= 20, LUA_MAXCAPTURES <= 32 and LUAI_MAXCCALLS <= 50000"
#endif
#if LUA_MEMORY_CATEGORIES > 256 || LUA_UTAG_LIMIT > 254
#error "Kalua has room for 256 memory categories and 254 userdata tags"
#endif
