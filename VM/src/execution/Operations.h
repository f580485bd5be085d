// Luau's operators in full, metamethods and errors included. The interpreter and native code come
// here when their fast paths do not apply. Any of these may call, and so collect and move the
// stack.
#pragma once

#include "bytecode/Arithmetic.h"
#include "execution/Calls.h"
#include "execution/Retrying.h"
#include "feedback/KeyedAccess.h"
#include "objects/Types.h"

namespace kalua::vm {

/// A number, or a string that reads as one.
inline std::optional<double> toNumber(Value value) {
    if (value.isNumber())
        return value.asNumber();
    return value.isString() ? parseNumber(value.asString()->view()) : std::nullopt;
}
/// What `tostring` gives.
String* toDisplayString(lua_State* L, Value value);

Value loadImport(lua_State* L, Table* environment, ImportSite& site);

/// As `storeKeyDirectly`, but also false if it needs memory that only a collection could find.
inline bool tryStoreKey(lua_State* L, Table* table, Value key, Value value) {
    return unlessRefused(
        false, [&] { return storeKeyDirectly(L, table, key, value); });
}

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

/// `method` is Eq, Lt or Le.
inline bool compare(lua_State* L, Metamethod method, Value a, Value b) {
    if (method == Metamethod::Eq)
        return equal(L, a, b);
    return method == Metamethod::Lt ? lessThan(L, a, b) : lessOrEqual(L, a, b);
}

/// These take `count` values from `L->base + first`, and destroy them.
Value concatenate(lua_State* L, ptrdiff_t first, int count);
Value interpolate(lua_State* L, ptrdiff_t first, int count);

} // namespace kalua::vm
