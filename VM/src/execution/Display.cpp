// How a value reads.
#include "execution/Operations.h"

#include <charconv>

namespace kalua::vm {

namespace {

String* vectorText(lua_State* L, const Vector* vector) {
    std::string text;
    NumberText room;
    for (const float lane : vector->lanes)
        text.append(text.empty() ? "" : ", ").append(formatNumber(lane, room));
    return newString(L, text);
}

uintptr_t addressOf(Value value) {
    if (const auto* light = objectOf<LightBox>(value))
        return reinterpret_cast<uintptr_t>(light->pointer);
    if (auto* userdata = objectOf<Userdata>(value))
        return reinterpret_cast<uintptr_t>(userdata->data());
    return value.bits & kPayloadMask;
}

String* addressText(lua_State* L, Value value) {
    constexpr size_t width = 16;
    std::array<char, width> digits{};
    const uintptr_t address = encodePointer(*L->global, addressOf(value));
    const std::string_view hex(
        digits.data(), std::to_chars(digits.data(), digits.data() + width, address, 16).ptr);
    std::string text(typeNameOf(*L->global, value)->view());
    return newString(L, text.append(": 0x").append(width - hex.size(), '0').append(hex));
}

} // namespace

String* toDisplayString(lua_State* L, Value value) {
    if (const Value handler = metamethod(*L->global, value, Metamethod::ToString);
        !handler.isNil()) {
        value = callWith(L, handler, {value});
        if (!value.isString() && !value.isNumber())
            raiseError(L, "'__tostring' must return a string", Frame::top(L).isLuau() ? 0 : 1);
    }
    NumberText room;
    switch (typeOf(value)) {
    case LUA_TSTRING: return value.asString();
    case LUA_TNUMBER: return newString(L, formatNumber(value.asNumber(), room));
    case LUA_TNIL: return L->global->names.types[LUA_TNIL];
    case LUA_TBOOLEAN: return newString(L, value.isFalsy() ? "false" : "true");
    case LUA_TVECTOR: return vectorText(L, value.asVector());
    case LUA_TINTEGER:
        return newString(
            L, {room.data(),
                std::to_chars(room.data(), room.data() + room.size(), asInteger(value)).ptr});
    default: return addressText(L, value);
    }
}

} // namespace kalua::vm
