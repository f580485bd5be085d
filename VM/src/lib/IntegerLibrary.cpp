#include "execution/Entry.h"
#include "lib/BitFunctions.h"
#include "lib/Integers.h"
#include "lib/Library.h"
#include "lib/Text.h"

#include <cstdlib>

namespace kalua::vm::lib {
namespace {

int create(lua_State* L) {
    return results(L, exactInteger(L, numberArgument(L, 1)));
}

int fromString(lua_State* L) {
    String* text = stringArgument(L, 1);
    const int base = intArgument(L, 2, 10);
    luaL_argcheck(L, base >= 2 && base <= 36, 2, "base out of range");
    return results(L, parseInteger(L, text, base));
}

int clampInteger(lua_State* L) {
    const int64_t value = integerArgument(L, 1);
    const int64_t low = integerArgument(L, 2);
    const int64_t high = integerArgument(L, 3);
    luaL_argcheck(L, low <= high, 3, "max must be greater than or equal to min");
    return results(L, newInteger(L, clamp(value, low, high)));
}

template <Division kind>
int divide(lua_State* L) {
    const int64_t a = integerArgument(L, 1);
    const int64_t b = integerArgument(L, 2);
    const std::optional<int64_t> result = tryDivide<kind>(a, b);
    if (!result)
        luaL_error(L, "%s", b == 0 ? "division by zero" : "integer overflow");
    return results(L, newInteger(L, *result));
}

constexpr Export kExports[] = {
    {"create", create},
    {"fromstring", fromString},
    {"div", divide<Division::Div>},
    {"rem", divide<Division::Rem>},
    {"idiv", divide<Division::Idiv>},
    {"mod", divide<Division::Mod>},
    {"udiv", divide<Division::Udiv>},
    {"urem", divide<Division::Urem>},
    {"clamp", clampInteger},
    {"btest", testBits<int64_t>},
    {"extract", extractBits<int64_t>},
    {"replace", replaceBits<int64_t>},
};

} // namespace

Value parseInteger(lua_State* L, String* text, int base) {
    const char* digits = stableBytes(L, text);
    char* end = nullptr;
    int64_t value = base == 10 ? std::strtoll(digits, &end, base)
                               : static_cast<int64_t>(std::strtoull(digits, &end, base));
    if (base == 10 && (*end == 'x' || *end == 'X'))
        value = static_cast<int64_t>(std::strtoull(digits, &end, 16));
    return end != digits && isBlank(end) ? newInteger(L, value) : Value::nil();
}

} // namespace kalua::vm::lib

int luaopen_integer(lua_State* L) {
    KALUA_ENTER(luaopen_integer, L);
    using namespace kalua::vm;
    lib::openLibrary(L, LUA_INTLIBNAME, lib::kExports);
    lib::setField(L, "minsigned", newInteger(L, INT64_MIN));
    lib::setField(L, "maxsigned", newInteger(L, INT64_MAX));
    return 1;
}
