// Luau's operators in full, metamethods and errors included. The interpreter and native code come
// here when their fast paths do not apply. Any of these may call, and so collect and move the
// stack.
#pragma once

#include "bytecode/Arithmetic.h"
#include "runtime/State.h"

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
    return rawGetField(global, metatable, global.metamethodNames[static_cast<size_t>(method)]);
}

inline Value metamethod(Global& global, Value value, Metamethod method) {
    return metamethod(global, metatableOf(global, value), method);
}

/// What `typeof` gives, and error messages use.
String* typeNameOf(Global& global, Value value);

/// A number, or a string that reads as one.
std::optional<double> toNumber(Value value);
/// An address as scripts may see it, disguised by the host's key.
uintptr_t encodePointer(const Global& global, uintptr_t address);
/// What `tostring` gives.
String* toDisplayString(lua_State* L, Value value);

Value getIndexed(lua_State* L, Value object, Value key);
/// `isName` says that the key is fixed in the program or the host; see `rawSetField`.
void setIndexed(lua_State* L, Value object, Value key, Value value, bool isName = false);

/// The same for a Luau frame with its scratch area open, which can collect if memory is short.
void setIndexedInFrame(lua_State* L, Value object, Value key, Value value, bool isName = false);

/// What `object:name()` calls. For `__namecall`, it also sets `L->namecall`.
Value getMethod(lua_State* L, Value object, FieldSite& site);

/// `method` is one from Add to Negate, which takes its operand twice.
Value arithmetic(lua_State* L, Metamethod method, Value a, Value b);
Value length(lua_State* L, Value value);
bool equal(lua_State* L, Value a, Value b);
bool lessThan(lua_State* L, Value a, Value b);
bool lessOrEqual(lua_State* L, Value a, Value b);

/// These take `count` values from `L->base + first`, and destroy them.
Value concatenate(lua_State* L, ptrdiff_t first, int count);
Value interpolate(lua_State* L, ptrdiff_t first, int count);

/// An arithmetic operator, on numbers or on the lanes of vectors.
template <typename Number>
Number apply(Metamethod method, Number a, Number b) {
    switch (method) {
    case Metamethod::Add: return a + b;
    case Metamethod::Sub: return a - b;
    case Metamethod::Mul: return a * b;
    case Metamethod::Div: return a / b;
    case Metamethod::FloorDiv: return static_cast<Number>(floorDivide(a, b));
    case Metamethod::Mod: return static_cast<Number>(modulo(a, b));
    case Metamethod::Pow: return static_cast<Number>(power(a, b));
    default: return -a;
    }
}

} // namespace kalua::vm
