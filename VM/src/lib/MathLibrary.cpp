#include "execution/Entry.h"
#include "lib/Library.h"
#include "lib/Noise.h"
#include "lib/Numerics.h"
#include "lib/Random.h"

#include <numbers>

namespace kalua::vm::lib {
namespace {

int logarithmInBase(lua_State* L) {
    return hasArgument(L, 2) ? kFunction<logarithm>(L) : kFunction<naturalLogarithm>(L);
}

int clampNumber(lua_State* L) {
    const double value = numberArgument(L, 1);
    const double low = numberArgument(L, 2);
    const double high = numberArgument(L, 3);
    luaL_argcheck(L, low <= high, 3, "max must be greater than or equal to min");
    return results(L, Value::number(clamp(value, low, high)));
}

int splitExponent(lua_State* L) {
    int exponent = 0;
    const double mantissa = std::frexp(numberArgument(L, 1), &exponent);
    return results(L, Value::number(mantissa), numberOf(exponent));
}

int splitFraction(lua_State* L) {
    const double x = numberArgument(L, 1);
    return results(L, Value::number(std::trunc(x)), Value::number(fractionOf(x)));
}

int noiseAt(lua_State* L) {
    const double x = numberArgument(L, 1);
    const double y = hasArgument(L, 2) ? numberArgument(L, 2) : 0;
    const double z = hasArgument(L, 3) ? numberArgument(L, 3) : 0;
    return results(L, Value::number(noise(x, y, z)));
}

int random(lua_State* L) {
    const int count = argumentCount(L);
    if (count == 0)
        return results(L, Value::number(randomFraction(*L->global)));
    if (count > 2)
        luaL_error(L, "wrong number of arguments");
    const int64_t low = count == 2 ? intArgument(L, 1) : 1;
    const int64_t high = intArgument(L, count);
    luaL_argcheck(L, low <= high, count, "interval is empty");
    const auto choices = static_cast<uint64_t>(high - low + 1);
    luaL_argcheck(L, choices <= UINT32_MAX, count, "interval is too large");
    return results(L, numberOf(low + randomBelow(*L->global, choices)));
}

int randomSeed(lua_State* L) {
    seedRandom(*L->global, intArgument(L, 1));
    return 0;
}

constexpr Export kExports[] = {
    {"clamp", clampNumber},     {"frexp", splitExponent}, {"log", logarithmInBase},
    {"modf", splitFraction},    {"noise", noiseAt},       {"random", random},
    {"randomseed", randomSeed},
};

constexpr std::pair<const char*, double> kConstants[] = {
    {"pi", std::numbers::pi},
    {"tau", 2 * std::numbers::pi},
    {"e", std::numbers::e},
    {"phi", std::numbers::phi},
    {"sqrt2", std::numbers::sqrt2},
    {"huge", std::numeric_limits<double>::infinity()},
    {"nan", std::numeric_limits<double>::quiet_NaN()},
};

} // namespace
} // namespace kalua::vm::lib

int luaopen_math(lua_State* L) {
    KALUA_ENTER(luaopen_math, L);
    using namespace kalua::vm;
    lib::seedRandom(*L->global,
                    reinterpret_cast<uintptr_t>(L) ^ std::bit_cast<uint64_t>(lua_clock()));
    lib::openLibrary(L, LUA_MATHLIBNAME, lib::kExports);
    for (const auto& [name, value] : lib::kConstants)
        lib::setField(L, name, Value::number(value));
    return 1;
}
