#include "execution/Entry.h"
#include "feedback/FieldCaches.h"
#include "lib/Library.h"
#include "lib/Numerics.h"

namespace kalua::vm::lib {
namespace {

Lanes vectorArgument(lua_State* L, int position) {
    return Parameter<Lanes>::check(L, position);
}

int create(lua_State* L) {
    if (kLaneCount == 4 && argumentCount(L) >= 4)
        return kFunction<makeFourLanes>(L);
    return argumentCount(L) >= 3 ? kFunction<makeLanes>(L) : kFunction<makeFlatLanes>(L);
}

int angle(lua_State* L) {
    return hasArgument(L, 3) ? kFunction<angleAbout>(L) : kFunction<angleBetween>(L);
}

int clampLanes(lua_State* L) {
    constexpr std::array kComplaints{"max.x must be greater than or equal to min.x",
                                     "max.y must be greater than or equal to min.y",
                                     "max.z must be greater than or equal to min.z"};
    vectorArgument(L, 1);
    const Lanes low = vectorArgument(L, 2);
    const Lanes high = vectorArgument(L, 3);
    for (size_t i = 0; i < kComplaints.size(); ++i)
        luaL_argcheck(L, low[i] <= high[i], 3, kComplaints[i]);
    L->top = L->base + 3;
    return runFastForm(L, Builtin::VectorClamp);
}

int index(lua_State* L) {
    const Lanes lanes = vectorArgument(L, 1);
    String* name = stringArgument(L, 2);
    const int lane = laneOf(name);
    if (lane < 0)
        luaL_error(L, "attempt to index vector with '%s'", stableBytes(L, name));
    return results(L, Value::canonical(lanes[lane]));
}

constexpr Export kExports[] = {{"create", create}, {"angle", angle}, {"clamp", clampLanes}};

} // namespace
} // namespace kalua::vm::lib

int luaopen_vector(lua_State* L) {
    KALUA_ENTER(luaopen_vector, L);
    using namespace kalua::vm;
    lua_pushnil(L);
    L->top[-1] = newVector(L, {});
    lua_createtable(L, 0, 1);
    lib::setField(L, "__index", Value::of(lib::newFunction(L, {nullptr, lib::index})));
    lua_setreadonly(L, -1, 1);
    lua_setmetatable(L, -2);
    lua_pop(L, 1);

    lib::openLibrary(L, LUA_VECLIBNAME, lib::kExports);
    lib::setField(L, "zero", newVector(L, {}));
    lib::setField(L, "one", newVector(L, mapLanes([](int /*lane*/) { return 1; })));
    return 1;
}
