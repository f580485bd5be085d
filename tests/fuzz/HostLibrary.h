// The global `host` of a program under trial: declared bindings, and userdata on the plain API.
#pragma once

struct lua_State;

/// A program may change the metatable `host.Plain`.
void pushHostLibrary(lua_State* L);
