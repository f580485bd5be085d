#include "lib/BitFunctions.h"
#include "lib/Library.h"

namespace kalua::vm::lib {
namespace {

constexpr Export kExports[] = {
    {"arshift", kFunction<shiftRightSigned<uint32_t>>},
    {"band", AllAnd<uint32_t>::function},
    {"bnot", kFunction<bitNot<uint32_t>>},
    {"bor", AllOr<uint32_t>::function},
    {"btest", testBits<uint32_t>},
    {"bxor", AllXor<uint32_t>::function},
    {"byteswap", kFunction<swapBytes<uint32_t>>},
    {"countlz", kFunction<leadingZeros<uint32_t>>},
    {"countrz", kFunction<trailingZeros<uint32_t>>},
    {"extract", extractBits<uint32_t>},
    {"lrotate", kFunction<rotateLeft<uint32_t>>},
    {"lshift", kFunction<shiftLeft<uint32_t>>},
    {"replace", replaceBits<uint32_t>},
    {"rrotate", kFunction<rotateRight<uint32_t>>},
    {"rshift", kFunction<shiftRight<uint32_t>>},
};

} // namespace
} // namespace kalua::vm::lib

int luaopen_bit32(lua_State* L) {
    kalua::vm::lib::openLibrary(L, LUA_BITLIBNAME, kalua::vm::lib::kExports);
    return 1;
}
