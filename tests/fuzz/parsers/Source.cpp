// Any bytes, as Luau source, either compile to bytecode that loads or give an error with a line.
#include "support/Host.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static lua_State* L = luaL_newstate();
    const bool isLoaded = loadSource(L, "=fuzz", {reinterpret_cast<const char*>(data), size});
    if (!isLoaded && !std::string_view(lua_tostring(L, -1)).starts_with("fuzz:"))
        std::abort();
    lua_settop(L, 0);
    return 0;
}
