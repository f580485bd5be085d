// Holds the collector to what the language says is reachable.
#pragma once

struct lua_State;

/// Collects, and gives the type of an object that survives although only caches, shapes or native
/// code lead to it; or else null. No Luau function may be running.
const char* findDeadSurvivor(lua_State* L);
