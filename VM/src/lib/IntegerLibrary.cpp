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

/// Decimal text is signed and saturates. In any other base it gives the 64 bits.
int fromString(lua_State* L) {
    const char* text = stableBytes(L, stringArgument(L, 1));
    const int base = intArgument(L, 2, 10);
    luaL_argcheck(L, base >= 2 && base <= 36, 2, "base out of range");
    char* end = nullptr;
    int64_t value = base == 10 ? std::strtoll(text, &end, base)
                               : static_cast<int64_t>(std::strtoull(text, &end, base));
    if (base == 10 && (*end == 'x' || *end == 'X'))
        value = static_cast<int64_t>(std::strtoull(text, &end, 16));
    return results(L, end != text && isBlank(end) ? newInteger(L, value) : Value::nil());
}

int64_t lesser(int64_t a, int64_t b) {
    return b < a ? b : a;
}

int64_t greater(int64_t a, int64_t b) {
    return b > a ? b : a;
}

int clampInteger(lua_State* L) {
    const int64_t value = integerArgument(L, 1);
    const int64_t low = integerArgument(L, 2);
    const int64_t high = integerArgument(L, 3);
    luaL_argcheck(L, low <= high, 3, "max must be greater than or equal to min");
    return results(L, newInteger(L, clamp(value, low, high)));
}

enum class Division : uint8_t { Truncated, Floored, Unsigned };
enum class Part : uint8_t { Quotient, Remainder };

template <Division kind, Part part>
int divide(lua_State* L) {
    const int64_t a = integerArgument(L, 1);
    const int64_t b = integerArgument(L, 2);
    if (b == 0)
        luaL_error(L, "division by zero");
    int64_t quotient = 0;
    if (kind == Division::Unsigned) {
        quotient = static_cast<int64_t>(static_cast<uint64_t>(a) / static_cast<uint64_t>(b));
    } else if (a == INT64_MIN && b == -1) {
        if (part == Part::Quotient)
            luaL_error(L, "integer overflow");
        quotient = INT64_MIN;
    } else {
        quotient = a / b - int{kind == Division::Floored && a % b != 0 && (a ^ b) < 0};
    }
    const int64_t remainder = wrappingSubtract(a, wrappingMultiply(quotient, b));
    return results(L, newInteger(L, part == Part::Quotient ? quotient : remainder));
}

constexpr Export kExports[] = {
    {"create", create},
    {"fromstring", fromString},
    {"div", divide<Division::Truncated, Part::Quotient>},
    {"rem", divide<Division::Truncated, Part::Remainder>},
    {"idiv", divide<Division::Floored, Part::Quotient>},
    {"mod", divide<Division::Floored, Part::Remainder>},
    {"udiv", divide<Division::Unsigned, Part::Quotient>},
    {"urem", divide<Division::Unsigned, Part::Remainder>},
    {"min", Folded<int64_t, lesser>::function},
    {"max", Folded<int64_t, greater>::function},
    {"clamp", clampInteger},
    {"btest", testBits<int64_t>},
    {"extract", extractBits<int64_t>},
    {"replace", replaceBits<int64_t>},
    {"countlz", kFunction<leadingZeros<int64_t>>},
    {"countrz", kFunction<trailingZeros<int64_t>>},
};

} // namespace
} // namespace kalua::vm::lib

int luaopen_integer(lua_State* L) {
    using namespace kalua::vm;
    lib::openLibrary(L, LUA_INTLIBNAME, lib::kExports);
    lib::setField(L, "minsigned", newInteger(L, INT64_MIN));
    lib::setField(L, "maxsigned", newInteger(L, INT64_MAX));
    return 1;
}
