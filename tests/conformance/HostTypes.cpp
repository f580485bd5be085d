// Types that scripts expect the host to provide: methods for vectors, and a 64-bit userdata.
#include "Host.h"
#include "support/Vectors.h"

#include <array>
#include <cmath>
#include <functional>
#include <numeric>

namespace conformance {
namespace {

float dot(const float* a, const float* b) {
    return std::inner_product(a, a + LUA_VECTOR_SIZE, b, 0.0F);
}

int pushDot(lua_State* L) {
    const float* self = luaL_checkvector(L, 1);
    lua_pushnumber(L, dot(self, luaL_checkvector(L, 2)));
    return 1;
}

int pushCross(lua_State* L) {
    const float* a = luaL_checkvector(L, 1);
    const float* b = luaL_checkvector(L, 2);
    const auto lane = [&](int next, int last) { return a[next] * b[last] - a[last] * b[next]; };
    pushVector(L, lane(1, 2), lane(2, 0), lane(0, 1));
    return 1;
}

int indexVector(lua_State* L) {
    const float* self = luaL_checkvector(L, 1);
    const std::string_view member = luaL_checkstring(L, 2);
    const float magnitude = std::sqrt(dot(self, self));
    const float scale = 1 / magnitude;
    if (member == "Magnitude")
        lua_pushnumber(L, magnitude);
    else if (member == "Unit")
        pushVector(L, self[0] * scale, self[1] * scale, self[2] * scale,
                   LUA_VECTOR_SIZE == 4 ? self[LUA_VECTOR_SIZE - 1] * scale : 0);
    else if (member == "Dot")
        lua_pushcfunction(L, pushDot, "Dot");
    else
        luaL_error(L, "%s is not a valid member of vector", member.data());
    return 1;
}

int callVectorMethod(lua_State* L) {
    const std::string_view method = lua_namecallatom(L, nullptr);
    if (method != "Dot" && method != "Cross")
        luaL_error(L, "%s is not a valid method of vector", method.data());
    return method == "Dot" ? pushDot(L) : pushCross(L);
}

constexpr int kInt64Tag = 1;

int64_t& boxAt(lua_State* L, int index) {
    return *static_cast<int64_t*>(luaL_checkudatatagged(L, index, kInt64Tag));
}

int64_t operandAt(lua_State* L, int index) {
    return lua_isnumber(L, index) != 0 ? lua_tointeger(L, index) : boxAt(L, index);
}

int pushResult(lua_State* L, int64_t value) {
    *static_cast<int64_t*>(lua_newuserdatataggedwithmetatable(L, sizeof value, kInt64Tag)) = value;
    return 1;
}

int pushResult(lua_State* L, bool value) {
    lua_pushboolean(L, value);
    return 1;
}

template <auto operation>
int binary(lua_State* L) {
    const int64_t left = operandAt(L, 1);
    return pushResult(L, operation(left, operandAt(L, 2)));
}

int64_t floorQuotient(int64_t a, int64_t b) {
    return static_cast<int64_t>(std::floor(static_cast<double>(a) / static_cast<double>(b)));
}

int64_t power(int64_t a, int64_t b) {
    return static_cast<int64_t>(std::pow(a, b));
}

int64_t& fieldAt(lua_State* L) {
    int64_t& box = boxAt(L, 1);
    if (const char* name = luaL_checkstring(L, 2); std::string_view(name) != "value")
        luaL_error(L, "unknown field %s", name);
    return box;
}

constexpr auto kInt64Methods = std::to_array<luaL_Reg>({
    {"__eq", binary<std::equal_to{}>},
    {"__lt", binary<std::less{}>},
    {"__le", binary<std::less_equal{}>},
    {"__add", binary<std::plus{}>},
    {"__sub", binary<std::minus{}>},
    {"__mul", binary<std::multiplies{}>},
    {"__div", binary<std::divides{}>},
    {"__mod", binary<std::modulus{}>},
    {"__idiv", binary<floorQuotient>},
    {"__pow", binary<power>},
    {"__unm", [](lua_State* L) { return pushResult(L, -operandAt(L, 1)); }},
    {"__tostring",
     [](lua_State* L) {
         lua_pushstring(L, std::to_string(operandAt(L, 1)).c_str());
         return 1;
     }},
    {"__index",
     [](lua_State* L) {
         lua_pushnumber(L, static_cast<double>(fieldAt(L)));
         return 1;
     }},
    {"__newindex",
     [](lua_State* L) {
         int64_t& field = fieldAt(L);
         field = static_cast<int64_t>(luaL_checknumber(L, 3));
         return 0;
     }},
    {nullptr, nullptr},
});

/// Scripts compare error messages, and expect these functions to have no names in them.
void pushMetatable(lua_State* L, const luaL_Reg* methods) {
    lua_newtable(L);
    for (; methods->name != nullptr; ++methods) {
        lua_pushcfunction(L, methods->func, nullptr);
        lua_setfield(L, -2, methods->name);
    }
}

} // namespace

void defineVectorMethods(lua_State* L) {
    constexpr auto methods = std::to_array<luaL_Reg>(
        {{"__index", indexVector}, {"__namecall", callVectorMethod}, {nullptr, nullptr}});
    pushVector(L, 0, 0, 0);
    pushMetatable(L, methods.data());
    lua_setreadonly(L, -1, 1);
    lua_setmetatable(L, -2);
}

void defineInt64(lua_State* L) {
    pushMetatable(L, kInt64Methods.data());
    lua_pushliteral(L, "int64");
    lua_setfield(L, -2, "__type");
    lua_setuserdatametatable(L, kInt64Tag);
    define(L, "int64", [](lua_State* caller) {
        return pushResult(caller, static_cast<int64_t>(luaL_checknumber(caller, 1)));
    });
}

} // namespace conformance
