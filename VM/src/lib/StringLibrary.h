// The parts of `string` that have files of their own.
#pragma once

struct lua_State;

namespace kalua::vm::lib {

int stringFormat(lua_State* L);

int stringFind(lua_State* L);
int stringMatch(lua_State* L);
int stringMatchAll(lua_State* L);
int stringReplace(lua_State* L);

int stringPack(lua_State* L);
int stringPackSize(lua_State* L);
int stringUnpack(lua_State* L);

} // namespace kalua::vm::lib
