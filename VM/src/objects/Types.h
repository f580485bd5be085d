// The metatable of a value, and the name of its type.
#pragma once

#include "objects/State.h"

namespace kalua::vm {

inline Table* metatableOf(const Global& global, Value value) {
    if (value.isTable())
        return value.asTable()->metatable;
    if (value.isString())
        return global.metatables[LUA_TSTRING];
    if (const auto* userdata = objectOf<Userdata>(value))
        return userdata->metatable;
    return global.metatables[typeOf(value)];
}

/// Nil if there is none. `metatable` may be null.
inline Value metamethod(Global& global, Table* metatable, Metamethod method) {
    if (metatable == nullptr ||
        (bitOf(method) != 0 && (metatable->shape->metamethods & bitOf(method)) == 0))
        return Value::nil();
    if (method == Metamethod::Index && metatable->shape->indexSlot >= 0)
        return metatable->slots[metatable->shape->indexSlot];
    const Value* found = findName(metatable, global.names.of(method));
    return found != nullptr ? *found : Value::nil();
}

inline Value metamethod(Global& global, Value value, Metamethod method) {
    return metamethod(global, metatableOf(global, value), method);
}

/// What `typeof` gives, and error messages use.
String* typeNameOf(Global& global, Value value);

/// An address as scripts may see it, disguised by the host's key.
uintptr_t encodePointer(const Global& global, uintptr_t address);

} // namespace kalua::vm
