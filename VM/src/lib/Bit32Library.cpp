#include "execution/Entry.h"
#include "lib/BitFunctions.h"
#include "lib/Library.h"

namespace kalua::vm::lib {
namespace {

constexpr Export kExports[] = {
    {"btest", testBits<uint32_t>},
    {"extract", extractBits<uint32_t>},
    {"replace", replaceBits<uint32_t>},
};

} // namespace
} // namespace kalua::vm::lib

int luaopen_bit32(lua_State* L) {
    KALUA_ENTER(luaopen_bit32, L);
    kalua::vm::lib::openLibrary(L, LUA_BITLIBNAME, kalua::vm::lib::kExports);
    return 1;
}
