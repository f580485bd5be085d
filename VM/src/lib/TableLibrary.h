// The parts of `table` that other files define or use.
#pragma once

struct lua_State;

namespace kalua::vm::lib {

int tableSort(lua_State* L);
int tableUnpack(lua_State* L);

} // namespace kalua::vm::lib
