// What a value is, and how it reads.
#include "runtime/Calls.h"
#include "runtime/Errors.h"
#include "runtime/Operations.h"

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

uintptr_t encodePointer(const Global& global, uintptr_t address) {
    // With one multiplier even and the other odd, no two addresses get the same code.
    const auto [even, odd, evenOffset, oddOffset] = global.pointerKey;
    return ((even & ~uint64_t{1}) * address + evenOffset) ^ ((odd | 1) * address + oddOffset);
}

int typeOf(Value value) {
    if (value.isNumber())
        return LUA_TNUMBER;
    switch (static_cast<Tag>(value.bits >> kTagShift)) {
    case Tag::SmallInteger: return LUA_TINTEGER;
    case Tag::Vector: return LUA_TVECTOR;
    case Tag::String: return LUA_TSTRING;
    case Tag::Function: return LUA_TFUNCTION;
    case Tag::Table: return LUA_TTABLE;
    case Tag::Immediate:
        if (value.isSmallLight())
            return LUA_TLIGHTUSERDATA;
        return value.isBoolean() ? LUA_TBOOLEAN : LUA_TNIL;
    case Tag::Other: break;
    }
    switch (value.asObject()->kind) {
    case Kind::Integer: return LUA_TINTEGER;
    case Kind::Light: return LUA_TLIGHTUSERDATA;
    case Kind::Buffer: return LUA_TBUFFER;
    case Kind::Thread: return LUA_TTHREAD;
    default: return LUA_TUSERDATA;
    }
}

bool equalByContent(Value a, Value b) {
    if (a.isString())
        return !a.asString()->isShort() && a.asString()->view() == b.asString()->view();
    if (a.isVector())
        return a.asVector()->lanes == b.asVector()->lanes;
    if (const auto* x = objectOf<IntegerBox>(a), *y = objectOf<IntegerBox>(b); x && y)
        return x->value == y->value;
    if (const auto* x = objectOf<LightBox>(a), *y = objectOf<LightBox>(b); x && y)
        return x->pointer == y->pointer && x->tag == y->tag;
    return false;
}

String* typeNameOf(Global& global, Value value) {
    const int type = typeOf(value);
    if (type == LUA_TLIGHTUSERDATA) {
        const auto* light = objectOf<LightBox>(value);
        const auto tag = static_cast<size_t>(light != nullptr ? light->tag : 0);
        if (tag < global.lightUserdataNames.size() && global.lightUserdataNames[tag] != nullptr)
            return global.lightUserdataNames[tag];
    }
    // Only the host may name a type, so a script's own metatables do not count.
    Table* metatable = global.metatables[type];
    if (const auto* userdata = objectOf<Userdata>(value))
        metatable = userdata->tag() != Userdata::kProxyTag ? userdata->metatable : nullptr;
    const Value name = metamethod(global, metatable, Metamethod::Type);
    return name.isString() ? name.asString() : global.typeNames[type];
}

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
    case LUA_TNIL: return L->global->typeNames[LUA_TNIL];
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
