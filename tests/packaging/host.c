/* A host in plain C, for a Kalua with LUAU_EXTERN_C. It is built without unwind tables, so an
   exception that reached one of its frames would end the process. */
#include "luacode.h"
#include "luacodegen.h"
#include "lualib.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static jmp_buf afterPanic;
static int polls;

static void* allocate(void* context, void* block, size_t oldSize, size_t newSize) {
    (void)context;
    (void)oldSize;
    if (newSize == 0)
        free(block);
    return newSize == 0 || newSize > 100000000 ? NULL : realloc(block, newSize);
}

static int fail(lua_State* L) {
    luaL_error(L, "failed with %d", luaL_checkinteger(L, 1));
}

static int callBack(lua_State* L) {
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

static int protect(lua_State* L) {
    lua_pushinteger(L, lua_pcall(L, lua_gettop(L) - 1, 1, 0));
    return 2;
}

static int readField(lua_State* L) {
    lua_getfield(L, 1, "field");
    return 1;
}

static int takeTooMuch(lua_State* L) {
    luaL_Strbuf text;
    luaL_buffinitsize(L, &text, 200000000);
    return 0;
}

static int wantMany(lua_State* L) {
    luaL_checkstack(L, 50000, NULL);
    lua_call(L, 0, 50000);
    lua_pushinteger(L, lua_gettop(L));
    return 1;
}

static int pause(lua_State* L) {
    return lua_yield(L, 0);
}

static int failAfterPause(lua_State* L, int status) {
    luaL_error(L, "resumed with status %d", status);
}

static void interrupt(lua_State* L, int gc) {
    if (gc < 0 && ++polls > 20000) {
        lua_callbacks(L)->interrupt = NULL;
        luaL_error(L, "too long");
    }
}

static int watch(lua_State* L) {
    lua_callbacks(L)->interrupt = interrupt;
    return 0;
}

static void panic(lua_State* L, int status) {
    printf("panic %d: %s\n", status, lua_tostring(L, -1));
    longjmp(afterPanic, 1);
}

static const char kScript[] =
    "local function message(...) return (select(2, pcall(...))):match(' ?([^:]*)$') end\n"
    "for i = 1, 20000 do assert(message(callBack, callBack, fail, i) == `failed with {i}`) end\n"
    "assert(message(fail, 'x'):find('number expected'))\n"
    "assert(select(2, protect(callBack, error, {})) == 2)\n"
    "local proxy = setmetatable({}, {__index = function() fail(1) end})\n"
    "assert(message(readField, proxy) == 'failed with 1')\n"
    "assert(message(table.sort, {3, 2, 1}, fail) == 'failed with 1')\n"
    "assert(message(takeTooMuch) == 'not enough memory')\n"
    "local function recurse() callBack(recurse) end\n"
    "assert(message(recurse):find('C stack overflow'))\n"
    "assert(wantMany(function() return 1 end) == 50000)\n"
    "assert(select('#', unpack(table.create(100000, 0))) == 100000)\n"
    "local thread = coroutine.wrap(pause) thread()\n"
    "assert(message(thread):find('resumed with status 0'))\n"
    "assert(message(function() watch() while true do end end) == 'too long')\n"
    "return (...).w\n";

int main(void) {
    const luaL_Reg functions[] = {{"fail", fail},
                                  {"callBack", callBack},
                                  {"protect", protect},
                                  {"readField", readField},
                                  {"takeTooMuch", takeTooMuch},
                                  {"wantMany", wantMany},
                                  {"watch", watch},
                                  {NULL, NULL}};
    lua_State* L = lua_newstate(allocate, NULL);
    size_t size = 0;
    char* bytecode = luau_compile(kScript, strlen(kScript), NULL, &size);
    luau_codegen_create(L);
    luaL_openlibs(L);
    luaL_register(L, "_G", functions);
    lua_pushcclosurek(L, pause, "pause", 0, failAfterPause);
    lua_setglobal(L, "pause");

    luau_load(L, "=script", bytecode, size, 0);
    free(bytecode);
    luau_codegen_compile(L, -1);
    lua_pushvector(L, 1, 2, 3, 4);
    lua_pcall(L, 1, 1, 0);
    printf("%s\n", lua_tostring(L, -1));

    lua_callbacks(L)->panic = panic;
    if (setjmp(afterPanic) == 0) {
        lua_pushcfunction(L, fail, "fail");
        lua_pushinteger(L, 7);
        lua_call(L, 1, 0);
    }
    lua_close(L);
    return 0;
}
