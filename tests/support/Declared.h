// Declared bindings of each kind, for the tests and the generators.
#pragma once

#include "kalua/Bindings.h"

#include <stdexcept>

namespace declared {

using kalua::Access;
using kalua::Purity;
using kalua::Vector3;

constexpr int kBodyTag = 1;
constexpr int kPairTag = 2;

struct Body {
    bool isAwake = true;
    int32_t id = -7;
    uint32_t mask = 0xFFFFFFFF;
    float mass = 0.5;
    double age = 0.25;
    int64_t ticks = int64_t{1} << 60;
    Vector3 position{1, 2, 3};
    const int32_t kind = 4;

    [[nodiscard]] double weight(double gravity) const noexcept { return mass * gravity; }
    void grow(float by) { mass += by; }
    void rename(std::string_view name) {
        if (name.empty())
            throw std::invalid_argument("a name is needed");
        id = static_cast<int32_t>(name.size());
    }
};

struct Pair {
    double x, y;

    Pair operator+(const Pair& other) const { return {x + other.x, y + other.y}; }
};

inline Body newBody() {
    return {};
}

inline Pair newPair(double x, double y) noexcept {
    return {x, y};
}

inline Vector3 scale(const Vector3& v, float by) noexcept {
    return {v.x * by, v.y * by, v.z * by};
}

inline int64_t mix(bool adds, int32_t a, uint32_t b, int64_t c) noexcept {
    return adds ? c + a + b : c - a - b;
}

inline double sumOfTen(double a, double b, double c, double d, double e, double f, double g,
                       double h, double i, double j) noexcept {
    return a + b + c + d + e + f + g + h + i + j;
}

inline double squares(double x, double y) noexcept {
    return x * x + y * y;
}

/// Declares a function as a field of the table at the top.
template <auto function>
void addFunction(lua_State* L, const char* name, Purity purity = Purity::Impure) {
    kalua::pushFunction<function>(L, name, purity);
    lua_setfield(L, -2, name);
}

/// Declares the types, and puts the functions in the table at the top.
inline void declareAll(lua_State* L) {
    kalua::UserdataType<Body>(L, kBodyTag, "Body")
        .field("IsAwake", &Body::isAwake)
        .field("Id", &Body::id)
        .field("Mask", &Body::mask)
        .field("Mass", &Body::mass)
        .field<double>("Age", offsetof(Body, age))
        .field("Birth", &Body::age, Access::ReadOnly)
        .field("Ticks", &Body::ticks)
        .field("Position", &Body::position)
        .field("Kind", &Body::kind)
        .field<uint32_t>("MassBits", offsetof(Body, mass))
        .field<int64_t>("AgeBits", offsetof(Body, age))
        .method<&Body::weight>("Weight", Purity::Pure)
        .method<&Body::grow>("Grow")
        .method<&Body::rename>("Rename")
        .method("Count", [](lua_State* thread) {
            lua_pushinteger(thread, lua_gettop(thread));
            return 1;
        });
    kalua::UserdataType<Pair>(L, kPairTag, "Pair")
        .field("X", &Pair::x)
        .field("Y", &Pair::y)
        .method<(&Pair::operator+)>("__add", Purity::Pure);
    addFunction<newBody>(L, "newBody");
    addFunction<newPair>(L, "newPair", Purity::Pure);
    addFunction<scale>(L, "scale", Purity::Pure);
    addFunction<mix>(L, "mix", Purity::Pure);
    addFunction<sumOfTen>(L, "sumOfTen", Purity::Pure);
    addFunction<squares>(L, "squares", Purity::Pure);
}

} // namespace declared
