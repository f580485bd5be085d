// The arguments and results of a library function, read straight off its frame. Positions count
// from 1, as in error messages. A function may push LUA_MINSTACK values without asking for room.
#pragma once

#include "bytecode/Arithmetic.h"
#include "execution/Calls.h"
#include "lualib.h"

namespace kalua::vm::lib {

inline int argumentCount(const lua_State* L) {
    return static_cast<int>(L->top - L->base);
}

/// Nil if it is missing.
inline Value argumentAt(const lua_State* L, int position) {
    return L->base + position <= L->top ? L->base[position - 1] : Value::nil();
}

inline bool hasArgument(const lua_State* L, int position) {
    return !argumentAt(L, position).isNil();
}

inline Value anyArgument(lua_State* L, int position) {
    if (L->base + position > L->top) [[unlikely]]
        luaL_checkany(L, position);
    return L->base[position - 1];
}

inline double numberArgument(lua_State* L, int position) {
    const Value value = argumentAt(L, position);
    return value.isNumber() ? value.asNumber() : luaL_checknumber(L, position);
}

inline int32_t intArgument(lua_State* L, int position) {
    return toInt32(numberArgument(L, position));
}

inline int32_t intArgument(lua_State* L, int position, int32_t otherwise) {
    return hasArgument(L, position) ? intArgument(L, position) : otherwise;
}

inline int64_t integerArgument(lua_State* L, int position) {
    const Value value = argumentAt(L, position);
    if (!isInteger(value)) [[unlikely]]
        luaL_typeerror(L, position, "integer");
    return asInteger(value);
}

/// Replaces a number with its text, and refuses anything else. It does not collect.
String* convertToString(lua_State* L, int position);

inline String* stringArgument(lua_State* L, int position) {
    const Value value = argumentAt(L, position);
    return value.isString() ? value.asString() : convertToString(L, position);
}

inline Table* tableArgument(lua_State* L, int position) {
    const Value value = argumentAt(L, position);
    if (!value.isTable()) [[unlikely]]
        luaL_typeerror(L, position, "table");
    return value.asTable();
}

inline Value functionArgument(lua_State* L, int position) {
    const Value value = argumentAt(L, position);
    if (!value.isFunction()) [[unlikely]]
        luaL_typeerror(L, position, "function");
    return value;
}

template <typename T>
T* objectArgument(lua_State* L, int position, const char* typeName) {
    T* object = objectOf<T>(argumentAt(L, position));
    if (object == nullptr) [[unlikely]]
        luaL_typeerror(L, position, typeName);
    return object;
}

inline Value upvalueAt(const lua_State* L, int index) {
    return closureAt(L->base)->hostUpvalues()[index];
}

inline void push(lua_State* L, Value value) {
    *L->top++ = value;
}

/// For a library function to return.
template <typename... Values>
int results(lua_State* L, Values... values) {
    Value* top = L->top;
    ((*top++ = values), ...);
    L->top = top;
    return sizeof...(values);
}

/// Makes room to push `count` values, unless a C function may not have that many.
[[nodiscard]] inline bool makeRoom(lua_State* L, int64_t count) {
    if (argumentCount(L) + count > LUAI_MAXCSTACK ||
        L->top - L->stack + count > static_cast<int64_t>(kMaxStackSlots))
        return false;
    ensureStack(L, count);
    return true;
}

/// A length or a position as a Luau number.
inline Value numberOf(int64_t count) {
    return Value::number(static_cast<double>(count));
}

} // namespace kalua::vm::lib
