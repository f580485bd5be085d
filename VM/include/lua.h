// The embedding API, source-compatible with Luau 0.735. docs/compatibility.md lists what differs.
//
// Values pass through a stack. Index 1 is the running function's first argument, and -1 is the top.
// Pushing grows it. An error is a C++ exception, or with LUA_USE_LONGJMP a jump, which `lua_pcall`
// and `lua_resume` turn into a status.
#pragma once

#include "luaconf.h"

// NOLINTBEGIN: the names and the C style are the interface.
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

#define l_noret void LUA_NORETURN

// ---- Types and constants ----

typedef struct lua_State lua_State;
typedef struct lua_Debug lua_Debug;

typedef double lua_Number;
typedef int lua_Integer;
typedef unsigned lua_Unsigned;

/// Returns how many values at the top of its stack are results.
typedef int (*lua_CFunction)(lua_State* L);
/// Finishes a C function that yielded or made a yieldable call.
typedef int (*lua_Continuation)(lua_State* L, int status);
/// As `realloc`, and frees when `newSize` is 0. Memory must be aligned to 16 bytes.
typedef void* (*lua_Alloc)(void* context, void* memory, size_t oldSize, size_t newSize);

enum lua_Status {
    LUA_OK = 0,
    LUA_YIELD,
    LUA_ERRRUN,
    LUA_ERRSYNTAX, ///< never returned
    LUA_ERRMEM,
    LUA_ERRERR, ///< the error handler failed too
    LUA_BREAK,  ///< suspended by `lua_break`
};

enum lua_CoStatus {
    LUA_CORUN = 0,
    LUA_COSUS,
    LUA_CONOR, ///< waiting for a coroutine that it resumed
    LUA_COFIN,
    LUA_COERR,
};

/// The type at an index beyond the top.
#define LUA_TNONE (-1)

enum lua_Type {
    LUA_TNIL = 0,
    LUA_TBOOLEAN,
    LUA_TLIGHTUSERDATA,
    LUA_TNUMBER,
    LUA_TINTEGER,
    LUA_TVECTOR,
    LUA_TSTRING,
    LUA_TTABLE,
    LUA_TFUNCTION,
    LUA_TUSERDATA,
    LUA_TTHREAD,
    LUA_TBUFFER,
    // No value has one of these three types.
    LUA_TDEADKEY,
    LUA_TPROTO,
    LUA_TUPVAL,
    LUA_T_COUNT = LUA_TDEADKEY
};

/// As a count of results: all that there are.
#define LUA_MULTRET (-1)

// Indices of values that are not on the stack.
#define LUA_REGISTRYINDEX (-LUAI_MAXCSTACK - 2000)
#define LUA_ENVIRONINDEX (LUA_REGISTRYINDEX - 1)
#define LUA_GLOBALSINDEX (LUA_REGISTRYINDEX - 2)
#define lua_upvalueindex(n) (LUA_GLOBALSINDEX - (n))
#define lua_ispseudo(index) ((index) <= LUA_REGISTRYINDEX)

// ---- States and threads ----

/// Returns the main thread, or null if there is no memory.
LUA_API lua_State* lua_newstate(lua_Alloc allocator, void* context);
LUA_API void lua_close(lua_State* L);
LUA_API lua_Alloc lua_getallocf(lua_State* L, void** context);

/// Pushes a thread that has the globals and the memory category of `L`.
LUA_API lua_State* lua_newthread(lua_State* L);
LUA_API lua_State* lua_mainthread(lua_State* L);
/// Empties a thread that is not running, so that it can be used again.
LUA_API void lua_resetthread(lua_State* L);
LUA_API int lua_isthreadreset(lua_State* L);
LUA_API void* lua_getthreaddata(lua_State* L);
LUA_API void lua_setthreaddata(lua_State* L, void* data);

/// Shared by the threads of a state. Any system thread may set `interrupt` at any time; set the
/// others only while the state runs no code.
struct lua_Callbacks {
    void* userdata; ///< the host's

    /// Called at function entries and loop back edges with `gc` = -1, where it may raise an error
    /// or yield; and by the collector with `gc` >= 0, where it may do neither.
    void (*interrupt)(lua_State* L, int gc);
    /// With LUA_USE_LONGJMP, gets an error that nothing protects against, on top of the stack. If
    /// it returns, the process is aborted. In other builds such an error is an exception.
    void (*panic)(lua_State* L, int status);

    /// A thread was made by `parent`, or is being destroyed if `parent` is null.
    void (*userthread)(lua_State* parent, lua_State* L);
    /// Gives a string its atom, when that is first asked for. -1 means that it has none.
    int16_t (*useratom)(lua_State* L, const char* text, size_t size);

    void (*debugbreak)(lua_State* L, lua_Debug* info);
    void (*debugstep)(lua_State* L, lua_Debug* info);
    /// A coroutine that `L` resumed has hit a break. It is in `info->userdata`.
    void (*debuginterrupt)(lua_State* L, lua_Debug* info);
    /// An error is about to be caught by a protected call that can yield.
    void (*debugprotectederror)(lua_State* L);

    void (*onallocate)(lua_State* L, size_t oldSize, size_t newSize);

    void (*preresume)(lua_State* L);
    void (*postresume)(lua_State* L);
};
typedef struct lua_Callbacks lua_Callbacks;

LUA_API lua_Callbacks* lua_callbacks(lua_State* L);

// ---- The stack ----

LUA_API int lua_absindex(lua_State* L, int index);
LUA_API int lua_gettop(lua_State* L);
LUA_API void lua_settop(lua_State* L, int index);
LUA_API void lua_pushvalue(lua_State* L, int index);
LUA_API void lua_remove(lua_State* L, int index);
/// Moves the top value to `index`, shifting the others up.
LUA_API void lua_insert(lua_State* L, int index);
/// Pops a value into `index`.
LUA_API void lua_replace(lua_State* L, int index);
/// Makes room for `slots` more values. Returns 0 past LUAI_MAXCSTACK, or without memory.
LUA_API int lua_checkstack(lua_State* L, int slots);
/// The same without that limit. It raises an error if it fails.
LUA_API void lua_rawcheckstack(lua_State* L, int slots);
/// Moves the top `count` values to another thread of the same state.
LUA_API void lua_xmove(lua_State* from, lua_State* to, int count);
LUA_API void lua_xpush(lua_State* from, lua_State* to, int index);

#define lua_pop(L, count) lua_settop(L, -(count)-1)

// ---- Testing and comparing values ----

LUA_API int lua_type(lua_State* L, int index);
LUA_API const char* lua_typename(lua_State* L, int type);

/// A number, or a string that reads as one.
LUA_API int lua_isnumber(lua_State* L, int index);
/// A string or a number.
LUA_API int lua_isstring(lua_State* L, int index);
LUA_API int lua_isinteger64(lua_State* L, int index);
LUA_API int lua_iscfunction(lua_State* L, int index);
LUA_API int lua_isLfunction(lua_State* L, int index);
/// Full or light.
LUA_API int lua_isuserdata(lua_State* L, int index);

#define lua_isnone(L, index) (lua_type(L, (index)) == LUA_TNONE)
#define lua_isnil(L, index) (lua_type(L, (index)) == LUA_TNIL)
#define lua_isnoneornil(L, index) (lua_type(L, (index)) <= LUA_TNIL)
#define lua_isboolean(L, index) (lua_type(L, (index)) == LUA_TBOOLEAN)
#define lua_islightuserdata(L, index) (lua_type(L, (index)) == LUA_TLIGHTUSERDATA)
#define lua_isvector(L, index) (lua_type(L, (index)) == LUA_TVECTOR)
#define lua_istable(L, index) (lua_type(L, (index)) == LUA_TTABLE)
#define lua_isfunction(L, index) (lua_type(L, (index)) == LUA_TFUNCTION)
#define lua_isthread(L, index) (lua_type(L, (index)) == LUA_TTHREAD)
#define lua_isbuffer(L, index) (lua_type(L, (index)) == LUA_TBUFFER)

LUA_API int lua_equal(lua_State* L, int left, int right);
LUA_API int lua_rawequal(lua_State* L, int left, int right);
LUA_API int lua_lessthan(lua_State* L, int left, int right);

// ---- Reading values ----
// A value of another type gives 0 or null. Any out-parameter may be null. A pointer that is
// returned stays valid as long as the value lives.

LUA_API int lua_toboolean(lua_State* L, int index);
LUA_API double lua_tonumberx(lua_State* L, int index, int* isNumber);
LUA_API int lua_tointegerx(lua_State* L, int index, int* isNumber);
LUA_API unsigned lua_tounsignedx(lua_State* L, int index, int* isNumber);
LUA_API int64_t lua_tointeger64(lua_State* L, int index, int* isInteger);
LUA_API const LUA_VECTOR_TYPE* lua_tovector(lua_State* L, int index);
/// Terminated bytes. A number on the stack is turned into a string in place.
LUA_API const char* lua_tolstring(lua_State* L, int index, size_t* size);
LUA_API const char* lua_tostringatom(lua_State* L, int index, int* atom);
LUA_API const char* lua_tolstringatom(lua_State* L, int index, size_t* size, int* atom);
/// In a `__namecall` metamethod, the name of the method.
LUA_API const char* lua_namecallatom(lua_State* L, int* atom);
LUA_API lua_CFunction lua_tocfunction(lua_State* L, int index);
LUA_API void* lua_tolightuserdata(lua_State* L, int index);
LUA_API void* lua_tolightuserdatatagged(lua_State* L, int index, int tag);
/// Full or light.
LUA_API void* lua_touserdata(lua_State* L, int index);
LUA_API void* lua_touserdatatagged(lua_State* L, int index, int tag);
LUA_API lua_State* lua_tothread(lua_State* L, int index);
LUA_API void* lua_tobuffer(lua_State* L, int index, size_t* size);
/// An address that identifies an object.
LUA_API const void* lua_topointer(lua_State* L, int index);
/// The raw length of a table, or the bytes in a string, buffer or userdata.
LUA_API int lua_objlen(lua_State* L, int index);

#define lua_tonumber(L, index) lua_tonumberx(L, index, NULL)
#define lua_tointeger(L, index) lua_tointegerx(L, index, NULL)
#define lua_tounsigned(L, index) lua_tounsignedx(L, index, NULL)
#define lua_tostring(L, index) lua_tolstring(L, (index), NULL)
#define lua_strlen(L, index) lua_objlen(L, (index))

// ---- Pushing values ----

LUA_API void lua_pushnil(lua_State* L);
LUA_API void lua_pushboolean(lua_State* L, int value);
LUA_API void lua_pushnumber(lua_State* L, double value);
/// These two push a `number`;
LUA_API void lua_pushinteger(lua_State* L, int value);
LUA_API void lua_pushunsigned(lua_State* L, unsigned value);
/// this one, an `integer`.
LUA_API void lua_pushinteger64(lua_State* L, int64_t value);
#if LUA_VECTOR_SIZE == 4
LUA_API void lua_pushvector(lua_State* L, float x, float y, float z, float w);
#else
LUA_API void lua_pushvector(lua_State* L, float x, float y, float z);
#endif
LUA_API void lua_pushlstring(lua_State* L, const char* text, size_t size);
/// Pushes nil for a null pointer.
LUA_API void lua_pushstring(lua_State* L, const char* text);
LUA_API const char* lua_pushvfstring(lua_State* L, const char* format, va_list arguments);
LUA_API LUA_PRINTF_ATTR(2, 3) const char* lua_pushfstringL(lua_State* L, const char* format, ...);
/// Pops `upvalues` values into a new C function. `name` is not copied, and may be null.
LUA_API void lua_pushcclosurek(lua_State* L, lua_CFunction function, const char* name, int upvalues,
                               lua_Continuation continuation);
/// Returns 1 for the main thread.
LUA_API int lua_pushthread(lua_State* L);
LUA_API void lua_pushlightuserdatatagged(lua_State* L, void* pointer, int tag);
/// Its bytes are zero.
LUA_API void* lua_newbuffer(lua_State* L, size_t size);
/// Replaces the top `count` values with the result of `..` on them.
LUA_API void lua_concat(lua_State* L, int count);

#define lua_pushliteral(L, text) lua_pushlstring(L, "" text, sizeof(text) - 1)
#define lua_pushfstring(L, ...) lua_pushfstringL(L, __VA_ARGS__)
#define lua_pushcfunction(L, function, name) lua_pushcclosurek(L, function, name, 0, NULL)
#define lua_pushcclosure(L, function, name, upvalues)                                              \
    lua_pushcclosurek(L, function, name, upvalues, NULL)
#define lua_pushlightuserdata(L, pointer) lua_pushlightuserdatatagged(L, pointer, 0)

// ---- Tables ----
// A getter pushes the value and returns its type; a setter pops it. A key that is no parameter is
// on the stack, below the value, and is popped too. The raw forms ignore metamethods.

LUA_API void lua_createtable(lua_State* L, int items, int fields);
LUA_API void lua_clonetable(lua_State* L, int index);
LUA_API void lua_cleartable(lua_State* L, int index);

LUA_API int lua_gettable(lua_State* L, int index);
LUA_API int lua_getfield(lua_State* L, int index, const char* name);
LUA_API int lua_rawget(lua_State* L, int index);
LUA_API int lua_rawgetfield(lua_State* L, int index, const char* name);
LUA_API int lua_rawgeti(lua_State* L, int index, int item);
LUA_API int lua_rawgetptagged(lua_State* L, int index, void* pointer, int tag);

LUA_API void lua_settable(lua_State* L, int index);
LUA_API void lua_setfield(lua_State* L, int index, const char* name);
LUA_API void lua_rawset(lua_State* L, int index);
LUA_API void lua_rawsetfield(lua_State* L, int index, const char* name);
LUA_API void lua_rawseti(lua_State* L, int index, int item);
LUA_API void lua_rawsetptagged(lua_State* L, int index, void* pointer, int tag);

/// Pops a key and pushes the next key and its value, or returns 0 at the end.
LUA_API int lua_next(lua_State* L, int index);
/// Pushes a key and its value and returns the next cursor, or returns -1 at the end. Start from 0.
LUA_API int lua_rawiter(lua_State* L, int index, int cursor);

LUA_API int lua_getreadonly(lua_State* L, int index);
LUA_API void lua_setreadonly(lua_State* L, int index, int enabled);
/// Has no effect: code is told when a library or a global changes, and needs no promise.
LUA_API void lua_setsafeenv(lua_State* L, int index, int enabled);

/// Pushes the metatable of any value, or returns 0 and pushes nothing.
LUA_API int lua_getmetatable(lua_State* L, int index);
/// Pops a table or nil. Values other than tables and userdata share one metatable for each type.
LUA_API int lua_setmetatable(lua_State* L, int index);

#define lua_newtable(L) lua_createtable(L, 0, 0)
#define lua_getglobal(L, name) lua_getfield(L, LUA_GLOBALSINDEX, (name))
#define lua_setglobal(L, name) lua_setfield(L, LUA_GLOBALSINDEX, (name))
#define lua_rawgetp(L, index, pointer) lua_rawgetptagged(L, index, pointer, 0)
#define lua_rawsetp(L, index, pointer) lua_rawsetptagged(L, index, pointer, 0)

// ---- Userdata ----

/// A destructor runs inside the collector, and so may not change the state.
typedef void (*lua_Destructor)(lua_State* L, void* data);

/// The data is aligned to 16 bytes.
LUA_API void* lua_newuserdatatagged(lua_State* L, size_t size, int tag);
/// Gives it the metatable that `lua_setuserdatametatable` set for the tag.
LUA_API void* lua_newuserdatataggedwithmetatable(lua_State* L, size_t size, int tag);
LUA_API void* lua_newuserdatadtor(lua_State* L, size_t size, void (*destructor)(void*));

/// These two return -1 for a value of another type.
LUA_API int lua_userdatatag(lua_State* L, int index);
LUA_API int lua_lightuserdatatag(lua_State* L, int index);
LUA_API void lua_setuserdatatag(lua_State* L, int index, int tag);

LUA_API lua_Destructor lua_getuserdatadtor(lua_State* L, int tag);
LUA_API void lua_setuserdatadtor(lua_State* L, int tag, lua_Destructor destructor);
/// Pushes the tag's metatable, or nil.
LUA_API void lua_getuserdatametatable(lua_State* L, int tag);
/// Pops it.
LUA_API void lua_setuserdatametatable(lua_State* L, int tag);
/// The `__type` of the tag's metatable, or else "userdata".
LUA_API const char* lua_getuserdataname(lua_State* L, int tag);
/// What `typeof` says of light userdata with this tag.
LUA_API const char* lua_getlightuserdataname(lua_State* L, int tag);
LUA_API void lua_setlightuserdataname(lua_State* L, int tag, const char* name);

#define lua_newuserdata(L, size) lua_newuserdatatagged(L, size, 0)

// ---- Functions and calls ----

/// Pushes the main function of bytecode from `luau_compile` and returns 0, or else pushes a message
/// and returns 1. `environment` is the index of its globals, or 0 for the thread's.
LUA_API int luau_load(lua_State* L, const char* chunkName, const char* bytecode, size_t size,
                      int environment);
/// Pushes a copy of a Luau function that shares its upvalues but has this thread's globals.
LUA_API void lua_clonefunction(lua_State* L, int index);
/// Whether the function is the main function of a chunk that uses `export`.
LUA_API int lua_usesexport(lua_State* L, int index);
/// The environment of a function or a thread.
LUA_API void lua_getfenv(lua_State* L, int index);
LUA_API int lua_setfenv(lua_State* L, int index);

/// Replaces a function and the `arguments` values above it with `results` values.
LUA_API void lua_call(lua_State* L, int arguments, int results);
/// The same, but an error leaves its value instead and is returned as a status. `handler` is the
/// index of a function to pass that value through before the stack unwinds, or 0.
LUA_API int lua_pcall(lua_State* L, int arguments, int results, int handler);
/// Calls `function`, protected, with `context` as a light userdata.
LUA_API int lua_cpcall(lua_State* L, lua_CFunction function, void* context);
/// For a C function with a continuation to return. The callee may yield, and the continuation gets
/// the outcome.
LUA_API int lua_callyieldable(lua_State* L, int arguments, int results);
LUA_API int lua_pcallyieldable(lua_State* L, int arguments, int results, int handler);
/// Raises the top value.
LUA_API l_noret lua_error(lua_State* L);

// ---- Coroutines ----

/// Starts the function below the `arguments` values, or continues from a yield. `from` is the
/// thread that asks, or null.
LUA_API int lua_resume(lua_State* L, lua_State* from, int arguments);
/// Continues by raising the top value where the thread yielded.
LUA_API int lua_resumeerror(lua_State* L, lua_State* from);
/// These two are for a C function to return, or for an interrupt or debug callback to call.
LUA_API int lua_yield(lua_State* L, int results);
LUA_API int lua_break(lua_State* L);
LUA_API int lua_isyieldable(lua_State* L);
/// A `lua_Status`.
LUA_API int lua_status(lua_State* L);
/// A `lua_CoStatus`: that of `coroutine` as `L` sees it.
LUA_API int lua_costatus(lua_State* L, lua_State* coroutine);

// ---- References ----

#define LUA_NOREF (-1)
#define LUA_REFNIL 0

/// Keeps a value alive in the registry. It stays on the stack.
LUA_API int lua_ref(lua_State* L, int index);
/// Returns LUA_NOREF.
LUA_API int lua_unref(lua_State* L, int reference);

#define lua_getref(L, reference) lua_rawgeti(L, LUA_REGISTRYINDEX, (reference))

/// A reference that becomes nil when its value is collected.
LUA_API int lua_weakref(lua_State* L, int index);
LUA_API int lua_weakunref(lua_State* L, int reference);
/// Pushes the value and returns its type.
LUA_API int lua_getweakref(lua_State* L, int reference);

// A host with a traced heap of its own can collect cycles that cross both heaps. Its objects hold
// Luau values by weak references. A `lua_UserdataMark` tells it that a userdata is reachable. Its
// `lua_EmbedderGc` is called with a null `mark` when a collection of the whole heap starts, to
// forget what it was told; and then with a `mark`, to name the references that reachable objects
// hold, until that finds nothing new. None of these callbacks may change the state.
typedef void (*lua_UserdataMark)(lua_State* L, void* data);
typedef void (*lua_EmbedderMark)(lua_State* L, int reference);
typedef void (*lua_EmbedderGc)(lua_State* L, lua_EmbedderMark mark);

LUA_API void lua_setuserdatamark(lua_State* L, int tag, lua_UserdataMark callback);
LUA_API void lua_setembeddergc(lua_State* L, lua_EmbedderGc callback);

// ---- Memory ----

enum lua_GCOp {
    LUA_GCSTOP,
    LUA_GCRESTART,
    LUA_GCCOLLECT,   ///< collects the whole heap
    LUA_GCCOUNT,     ///< returns the whole kilobytes in use
    LUA_GCCOUNTB,    ///< returns the bytes beyond those
    LUA_GCISRUNNING, ///< returns 1 unless stopped
    /// Advances a collection of the whole heap as if `data` kilobytes had been allocated, and
    /// returns 1 if that finished it.
    LUA_GCSTEP,
    // These three return the previous setting.
    LUA_GCSETGOAL,     ///< how far the heap may grow, in percent of what is live
    LUA_GCSETSTEPMUL,  ///< how fast marking runs, in percent of allocation
    LUA_GCSETSTEPSIZE, ///< kilobytes allocated between two steps of marking
    LUA_GCISPAUSED,    ///< returns 1 between collections
};

LUA_API int lua_gc(lua_State* L, int operation, int data);

/// Charges what this thread allocates from now on to a category below LUA_MEMORY_CATEGORIES.
LUA_API void lua_setmemcat(lua_State* L, int category);
/// Bytes in use in a category, or in all if `category` is -1.
LUA_API size_t lua_totalbytes(lua_State* L, int category);
/// Bytes allocated in a second since the last answer, or -1 if too little time has passed.
LUA_API int64_t lua_allocationrate(lua_State* L);

typedef const char* (*lua_CategoryName)(lua_State* L, uint8_t category);
/// Collects, then writes each object and its references to a `FILE*` as JSON. `nameOf` may be null.
LUA_API void lua_memorydump(lua_State* L, void* file, lua_CategoryName nameOf);

/// Scrambles an address, as `tostring` does before it shows one.
LUA_API uintptr_t lua_encodepointer(lua_State* L, uintptr_t pointer);
LUA_API void lua_setpointerencodekey(lua_State* L, uint64_t a, uint64_t b, uint64_t c, uint64_t d);

/// Seconds on a clock that never goes back.
LUA_API double lua_clock(void);

// ---- Debugging ----
// Level 0 is the running function, 1 its caller, and so on.

/// Each field is filled if `lua_getinfo` is given the letter beside it.
struct lua_Debug {
    const char* name;      ///< n: null if it has none
    const char* what;      ///< s: "Lua" or "C"
    const char* source;    ///< s: the chunk's name
    const char* short_src; ///< s: that name as messages show it
    int linedefined;       ///< s
    int currentline;       ///< l
    int protoid;           ///< p: unique in the state; 0 for a C function
    int bytecodeid;        ///< p: the index in its chunk; -1 for a C function
    unsigned char nupvals; ///< u
    unsigned char nparams; ///< a
    char isvararg;         ///< a
    void* userdata;        ///< set for hooks only

    char ssbuf[LUA_IDSIZE];
};

LUA_API int lua_stackdepth(lua_State* L);
/// A negative `level` is the stack index of a function. The letter f pushes the function. Returns 0
/// if there is no such level.
LUA_API int lua_getinfo(lua_State* L, int level, const char* what, lua_Debug* info);
/// The stack as text, valid until the next call on any thread of this state.
LUA_API const char* lua_debugtrace(lua_State* L);

// These count from 1, push or pop a value, and return 0 or null if there is no such variable. Names
// need debug level 2. A frame that is running native code has no arguments or locals to show.
LUA_API int lua_getargument(lua_State* L, int level, int n);
LUA_API const char* lua_getlocal(lua_State* L, int level, int n);
LUA_API const char* lua_setlocal(lua_State* L, int level, int n);
LUA_API const char* lua_getupvalue(lua_State* L, int function, int n);
LUA_API const char* lua_setupvalue(lua_State* L, int function, int n);

/// Whether the function at this level has native code,
LUA_API int lua_hascustomexecution(lua_State* L, int level);
/// and whether this call is running it.
LUA_API int lua_incustomexecution(lua_State* L, int level);

typedef void (*lua_Hook)(lua_State* L, lua_Debug* info);
/// Runs `hook` on a suspended thread, whose stack it may then use.
LUA_API void lua_callhook(lua_State* L, lua_Hook hook, void* userdata);

/// Has `debugstep` called before each instruction of this thread.
LUA_API void lua_singlestep(lua_State* L, int enabled);
/// Sets or clears a breakpoint at the first line from `line` on that has code, in the function or
/// those within it. Returns that line, or -1.
LUA_API int lua_breakpoint(lua_State* L, int function, int line, int enabled);
/// In a debug callback: whether the instruction about to run has a breakpoint.
LUA_API int lua_atbreakpoint(lua_State* L);

/// `hits` has a count for each line, which is -1 if the line has no code, and at most `INT_MAX`.
typedef void (*lua_Coverage)(void* context, const char* function, int lineDefined, int depth,
                             const int* hits, size_t size);
/// Visits a function that was compiled with coverage, and those within it.
LUA_API void lua_getcoverage(lua_State* L, int function, void* context, lua_Coverage callback);

typedef void (*lua_CounterFunction)(void* context, const char* function, int lineDefined);
typedef void (*lua_CounterValue)(void* context, int kind, int line, uint64_t hits);
/// The same counts one by one, not merged by line and not limited to `INT_MAX`. Their `kind` is 1.
/// With the JIT's `recordCounters`, kind 2 counts an instruction's fallbacks, and 3 its exits.
LUA_API void lua_getcounters(lua_State* L, int function, void* context,
                             lua_CounterFunction onFunction, lua_CounterValue onCounter);
// NOLINTEND

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
