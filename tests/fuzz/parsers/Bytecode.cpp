// Any bytes, as upstream's bytecode, either load or give an error that says so. None are run.
#include "support/Host.h"
#include "upstream/Assembler.h"

#include <fstream>

/// Starts the corpus, which is the last argument, with the test cases.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
    const std::string corpus = (*arguments)[*count - 1];
    for (int index = 0; const upstream_test::Case& one : upstream_test::readCases())
        std::ofstream(corpus + "/case" + std::to_string(index++), std::ios::binary)
            << upstream_test::assemble(one.text, {9});
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static lua_State* L = luaL_newstate();
    // Kalua's own bytecode is guarded by a checksum alone.
    if (size > 0 && data[0] <= 1)
        return 0;
    if (luau_load(L, "=fuzz", reinterpret_cast<const char*>(data), size, 0) != 0 &&
        std::string_view(lua_tostring(L, -1)).find("bytecode") == std::string_view::npos)
        std::abort();
    lua_settop(L, 0);
    return 0;
}
