#include "lib/Library.h"
#include "lib/Numerics.h"

namespace kalua::vm::lib {
namespace {

Lanes vectorArgument(lua_State* L, int position) {
    return Parameter<Lanes>::check(L, position);
}

int create(lua_State* L) {
    return argumentCount(L) >= 3 ? kFunction<makeLanes>(L) : kFunction<makeFlatLanes>(L);
}

template <double (*operation)(double)>
Lanes eachLane(Lanes a) {
    return makeLanes(operation(a[0]), operation(a[1]), operation(a[2]));
}

template <double (*operation)(double, double)>
Lanes eachPair(Lanes a, Lanes b) {
    return makeLanes(operation(a[0], b[0]), operation(a[1], b[1]), operation(a[2], b[2]));
}

/// Negative if the turn from the first to the second is clockwise about the optional axis.
int angle(lua_State* L) {
    const Lanes a = vectorArgument(L, 1);
    const Lanes b = vectorArgument(L, 2);
    const Lanes normal = cross(a, b);
    const double size = arcTangent2(magnitude(normal), dot(a, b));
    const bool isClockwise = hasArgument(L, 3) && dot(normal, vectorArgument(L, 3)) < 0;
    return results(L, Value::number(isClockwise ? -size : size));
}

int clampLanes(lua_State* L) {
    constexpr std::array kComplaints{"max.x must be greater than or equal to min.x",
                                     "max.y must be greater than or equal to min.y",
                                     "max.z must be greater than or equal to min.z"};
    Lanes value = vectorArgument(L, 1);
    const Lanes low = vectorArgument(L, 2);
    const Lanes high = vectorArgument(L, 3);
    for (size_t i = 0; i < value.size(); ++i) {
        luaL_argcheck(L, low[i] <= high[i], 3, kComplaints[i]);
        value[i] = clamp(value[i], low[i], high[i]);
    }
    return results(L, box(L, value));
}

Lanes interpolateLanes(Lanes from, Lanes to, double fraction) {
    const auto t = static_cast<float>(fraction);
    for (size_t i = 0; i < from.size(); ++i)
        from[i] = t == 1 ? to[i] : from[i] + (to[i] - from[i]) * t;
    return from;
}

int index(lua_State* L) {
    const Lanes lanes = vectorArgument(L, 1);
    String* name = stringArgument(L, 2);
    const size_t lane =
        name->size == 1 ? std::string_view("xyzXYZ").find(name->bytes[0]) : std::string_view::npos;
    if (lane == std::string_view::npos)
        luaL_error(L, "attempt to index vector with '%s'", stableBytes(L, name));
    return results(L, Value::canonical(lanes[lane % lanes.size()]));
}

constexpr Export kExports[] = {
    {"create", create},
    {"angle", angle},
    {"floor", kFunction<eachLane<roundDown>>},
    {"ceil", kFunction<eachLane<roundUp>>},
    {"abs", kFunction<eachLane<absolute>>},
    {"sign", kFunction<eachLane<sign<double>>>},
    {"clamp", clampLanes},
    {"min", Folded<Lanes, eachPair<minimum>>::function},
    {"max", Folded<Lanes, eachPair<maximum>>::function},
    {"lerp", kFunction<interpolateLanes>},
};

} // namespace
} // namespace kalua::vm::lib

int luaopen_vector(lua_State* L) {
    using namespace kalua::vm;
    lua_pushvector(L, 0, 0, 0);
    lua_createtable(L, 0, 1);
    lib::setField(L, "__index", Value::of(lib::newFunction(L, {nullptr, lib::index})));
    lua_setreadonly(L, -1, 1);
    lua_setmetatable(L, -2);
    lua_pop(L, 1);

    lib::openLibrary(L, LUA_VECLIBNAME, lib::kExports);
    lib::setField(L, "zero", newVector(L, 0, 0, 0));
    lib::setField(L, "one", newVector(L, 1, 1, 1));
    return 1;
}
