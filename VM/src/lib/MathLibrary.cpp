#include "lib/Library.h"
#include "lib/Noise.h"
#include "lib/Numerics.h"
#include "lib/Random.h"

#include <numbers>

namespace kalua::vm::lib {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;

// clang-format off
double hyperbolicSine(double x) { return std::sinh(x); }
double hyperbolicCosine(double x) { return std::cosh(x); }
double hyperbolicTangent(double x) { return std::tanh(x); }
double decimalLogarithm(double x) { return std::log10(x); }
double scale(double x, int32_t exponent) { return std::ldexp(x, exponent); }
double toDegrees(double x) { return x / kRadiansPerDegree; }
double toRadians(double x) { return x * kRadiansPerDegree; }
bool isNan(double x) { return std::isnan(x); }
bool isInfinite(double x) { return std::isinf(x); }
bool isFinite(double x) { return std::isfinite(x); }
// clang-format on

double mapRange(double x, double fromLow, double fromHigh, double toLow, double toHigh) {
    return toLow + (x - fromLow) * (toHigh - toLow) / (fromHigh - fromLow);
}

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
    double whole = 0;
    const double fraction = std::modf(numberArgument(L, 1), &whole);
    return results(L, Value::number(whole), Value::number(fraction));
}

int noiseAt(lua_State* L) {
    const double x = numberArgument(L, 1);
    const double y = hasArgument(L, 2) ? numberArgument(L, 2) : 0;
    const double z = hasArgument(L, 3) ? numberArgument(L, 3) : 0;
    return results(L, Value::number(noise(x, y, z)));
}

void seedRandom(Global& global, uint64_t seed) {
    librariesOf(global).random = 0;
    nextRandom(global);
    librariesOf(global).random += seed;
    nextRandom(global);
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
    seedRandom(*L->global, static_cast<uint64_t>(int64_t{intArgument(L, 1)}));
    return 0;
}

constexpr Export kExports[] = {
    {"clamp", clampNumber},
    {"cosh", kFunction<hyperbolicCosine>},
    {"deg", kFunction<toDegrees>},
    {"frexp", splitExponent},
    {"isfinite", kFunction<isFinite>},
    {"isinf", kFunction<isInfinite>},
    {"isnan", kFunction<isNan>},
    {"ldexp", kFunction<scale>},
    {"log", logarithmInBase},
    {"log10", kFunction<decimalLogarithm>},
    {"map", kFunction<mapRange>},
    {"modf", splitFraction},
    {"noise", noiseAt},
    {"rad", kFunction<toRadians>},
    {"random", random},
    {"randomseed", randomSeed},
    {"sinh", kFunction<hyperbolicSine>},
    {"tanh", kFunction<hyperbolicTangent>},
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
    using namespace kalua::vm;
    lib::seedRandom(*L->global,
                    reinterpret_cast<uintptr_t>(L) ^ std::bit_cast<uint64_t>(lua_clock()));
    lib::openLibrary(L, LUA_MATHLIBNAME, lib::kExports);
    for (const auto& [name, value] : lib::kConstants)
        lib::setField(L, name, Value::number(value));
    return 1;
}
