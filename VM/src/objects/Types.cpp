// What a value is.
#include "objects/Types.h"

namespace kalua::vm {

uintptr_t encodePointer(const Global& global, uintptr_t address) {
    // With one multiplier even and the other odd, no two addresses get the same code.
    const auto [even, odd, evenOffset, oddOffset] = global.hostTypes.pointerKey;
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
        return !(a.asString()->isInterned() && b.asString()->isInterned()) &&
               a.asString()->view() == b.asString()->view();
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
        if (tag < global.hostTypes.lightNames.size() && global.hostTypes.lightNames[tag] != nullptr)
            return global.hostTypes.lightNames[tag];
    }
    // Only the host may name a type, so a script's own metatables do not count.
    Table* metatable = global.metatables[type];
    if (const auto* userdata = objectOf<Userdata>(value))
        metatable = userdata->tag() != Userdata::kProxyTag ? userdata->metatable : nullptr;
    const Value name = metamethod(global, metatable, Metamethod::Type);
    return name.isString() ? name.asString() : global.names.types[type];
}

} // namespace kalua::vm
