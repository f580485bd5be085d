// The metamethods, which also serve to name operators.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kalua::vm {

/// The first kTrackedMetamethods have a bit in `Shape::metamethods`.
enum class Metamethod : uint8_t {
    Index,
    NewIndex,
    Eq,
    Len,
    Mode,
    Call,
    Iter,
    Namecall,
    Metatable,
    ToString,
    Type,
    Add,
    Sub,
    Mul,
    Div,
    FloorDiv,
    Mod,
    Pow,
    Negate,
    Lt,
    Le,
    Concat,
    None,
};
inline constexpr size_t kTrackedMetamethods = 11;
inline constexpr std::array<std::string_view, 22> kMetamethodNames{
    "__index",     "__newindex", "__eq",   "__len", "__mode", "__call",  "__iter", "__namecall",
    "__metatable", "__tostring", "__type", "__add", "__sub",  "__mul",   "__div",  "__idiv",
    "__mod",       "__pow",      "__unm",  "__lt",  "__le",   "__concat"};

constexpr uint16_t bitOf(Metamethod method) {
    const auto index = static_cast<size_t>(method);
    return index < kTrackedMetamethods ? uint16_t(1U << index) : 0;
}

/// How a binary arithmetic operator is written. Empty for any other.
constexpr std::string_view symbolOf(Metamethod method) {
    switch (method) {
    case Metamethod::Add: return "+";
    case Metamethod::Sub: return "-";
    case Metamethod::Mul: return "*";
    case Metamethod::Div: return "/";
    case Metamethod::FloorDiv: return "//";
    case Metamethod::Mod: return "%";
    case Metamethod::Pow: return "^";
    default: return "";
    }
}

constexpr bool isArithmetic(Metamethod method) {
    return !symbolOf(method).empty() || method == Metamethod::Negate;
}

constexpr bool isOrdering(Metamethod method) {
    return method == Metamethod::Lt || method == Metamethod::Le;
}

} // namespace kalua::vm
