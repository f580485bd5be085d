// Moving values about on a stack, and pushing new ones.
#include "api/Stack.h"

#include "api/Text.h"
#include "execution/Operations.h"

#include <algorithm>

namespace kalua::vm::api {
namespace {

/// Null if the running function has no such upvalue.
Value* hostUpvalueAt(lua_State* L, int index) {
    Closure* closure = runningClosure(L);
    const auto position = static_cast<uint32_t>(LUA_GLOBALSINDEX - index - 1);
    if (closure == nullptr || !closure->isHost() || position >= closure->upvalueCount)
        return nullptr;
    return closure->hostUpvalues() + position;
}

} // namespace

Value peekPseudo(lua_State* L, int index) {
    switch (index) {
    case LUA_REGISTRYINDEX: return apiOf(*L->global).registry;
    case LUA_ENVIRONINDEX: return Value::of(currentEnvironment(L));
    case LUA_GLOBALSINDEX: return Value::of(L->environment);
    default:
        const Value* upvalue = hostUpvalueAt(L, index);
        return upvalue != nullptr ? *upvalue : Value::absent();
    }
}

void storeAt(lua_State* L, int index, Value value) {
    touch(L, L);
    if (!lua_ispseudo(index)) {
        *slotAt(L, index) = value;
    } else if (index == LUA_REGISTRYINDEX) {
        assert(value.isTable());
        apiOf(*L->global).registry = value;
    } else if (index == LUA_GLOBALSINDEX) {
        assert(value.isTable());
        L->environment = value.asTable();
    } else {
        Closure* closure = runningClosure(L);
        assert(closure != nullptr);
        if (index == LUA_ENVIRONINDEX)
            setEnvironment(L, closure, value.asTable());
        else
            setCapture(L, closure, hostUpvalueAt(L, index), value);
    }
}

void pushSlowly(lua_State* L, Value value) {
    reserve(L, 1);
    *L->top++ = value;
}

} // namespace kalua::vm::api

using namespace kalua::vm;
using namespace kalua::vm::api;

int lua_absindex(lua_State* L, int index) {
    return index > 0 || lua_ispseudo(index) ? index : lua_gettop(L) + index + 1;
}

int lua_gettop(lua_State* L) {
    return static_cast<int>(L->top - L->base);
}

void lua_settop(lua_State* L, int index) {
    KALUA_ENTER(lua_settop, L, index);
    if (index < 0) {
        assert(-(index + 1) <= lua_gettop(L));
        L->top += index + 1;
        return;
    }
    if (const int missing = index - lua_gettop(L); missing > 0) {
        ensureStack(L, missing);
        std::fill_n(L->top, missing, Value::nil());
    }
    L->top = L->base + index;
}

void lua_pushvalue(lua_State* L, int index) {
    KALUA_ENTER(lua_pushvalue, L, index);
    push(L, valueAt(L, index));
}

void lua_remove(lua_State* L, int index) {
    KALUA_ENTER(lua_remove, L, index);
    Value* slot = slotAt(L, index);
    L->top = std::copy(slot + 1, L->top, slot);
}

void lua_insert(lua_State* L, int index) {
    KALUA_ENTER(lua_insert, L, index);
    Value* slot = slotAt(L, index);
    const Value moved = L->top[-1];
    std::copy_backward(slot, L->top - 1, L->top);
    *slot = moved;
}

void lua_replace(lua_State* L, int index) {
    KALUA_ENTER(lua_replace, L, index);
    storeAt(L, index, L->top[-1]);
    pop(L);
}

int lua_checkstack(lua_State* L, int slots) {
    KALUA_ENTER(lua_checkstack, L, slots);
    if (slots > LUAI_MAXCSTACK - lua_gettop(L))
        return 0;
    try {
        ensureStack(L, slots);
    } catch (const LuaError&) {
        return 0;
    }
    return 1;
}

void lua_rawcheckstack(lua_State* L, int slots) {
    KALUA_ENTER(lua_rawcheckstack, L, slots);
    ensureStack(L, slots);
}

void lua_xmove(lua_State* from, lua_State* to, int count) {
    KALUA_ENTER(lua_xmove, from, to, count);
    assert(from->global == to->global && count <= lua_gettop(from));
    if (from == to)
        return;
    reserve(to, count);
    from->top -= count;
    to->top = std::copy_n(from->top, count, to->top);
}

void lua_xpush(lua_State* from, lua_State* to, int index) {
    KALUA_ENTER(lua_xpush, from, to, index);
    assert(from->global == to->global);
    push(to, valueAt(from, index));
}

void lua_pushnil(lua_State* L) {
    KALUA_ENTER(lua_pushnil, L);
    push(L, Value::nil());
}

void lua_pushboolean(lua_State* L, int value) {
    KALUA_ENTER(lua_pushboolean, L, value);
    push(L, Value::boolean(value != 0));
}

void lua_pushnumber(lua_State* L, double value) {
    KALUA_ENTER(lua_pushnumber, L, value);
    push(L, Value::canonical(value));
}

void lua_pushinteger(lua_State* L, int value) {
    KALUA_ENTER(lua_pushinteger, L, value);
    push(L, Value::number(value));
}

void lua_pushunsigned(lua_State* L, unsigned value) {
    KALUA_ENTER(lua_pushunsigned, L, value);
    push(L, Value::number(value));
}

void lua_pushinteger64(lua_State* L, int64_t value) {
    KALUA_ENTER(lua_pushinteger64, L, value);
    pushBox(L, newInteger(L, value));
}

#if LUA_VECTOR_SIZE == 4
void lua_pushvector(lua_State* L, float x, float y, float z, float w) {
    KALUA_ENTER(lua_pushvector, L, x, y, z, w);
    pushBox(L, newCanonicalVector(L, Lanes{x, y, z, w}.data()));
}
#else
void lua_pushvector(lua_State* L, float x, float y, float z) {
    KALUA_ENTER(lua_pushvector, L, x, y, z);
    pushBox(L, newCanonicalVector(L, Lanes{x, y, z}.data()));
}
#endif

void lua_pushlightuserdatatagged(lua_State* L, void* pointer, int tag) {
    KALUA_ENTER(lua_pushlightuserdatatagged, L, pointer, tag);
    assert(tag >= 0 && tag < LUA_LUTAG_LIMIT);
    pushBox(L, newLightUserdata(L, pointer, tag));
}

void lua_pushlstring(lua_State* L, const char* text, size_t size) {
    KALUA_ENTER(lua_pushlstring, L, text, size);
    pushText(L, {text, size});
}

void lua_pushstring(lua_State* L, const char* text) {
    KALUA_ENTER(lua_pushstring, L, text);
    if (text == nullptr)
        push(L, Value::nil());
    else
        pushText(L, text);
}

const char* lua_pushvfstring(lua_State* L, const char* format, va_list arguments) {
    KALUA_ENTER(lua_pushvfstring, L, format, arguments);
    return stableBytes(L, pushText(L, formatText(format, arguments)));
}

const char* lua_pushfstringL(lua_State* L, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char* text = enter(L, [&] { return lua_pushvfstring(L, format, arguments); });
    va_end(arguments);
    return text;
}

void lua_pushcclosurek(lua_State* L, lua_CFunction function, const char* name, int upvalues,
                       lua_Continuation continuation) {
    KALUA_ENTER(lua_pushcclosurek, L, function, name, upvalues, continuation);
    assert(upvalues >= 0 && upvalues <= lua_gettop(L));
    pushMade(L, [&] {
        Closure* closure = newHostClosure(L, {function, continuation, name, 0, true},
                                          static_cast<uint32_t>(upvalues), currentEnvironment(L));
        L->top -= upvalues;
        std::copy_n(L->top, upvalues, closure->hostUpvalues());
        return closure;
    });
}

int lua_pushthread(lua_State* L) {
    KALUA_ENTER(lua_pushthread, L);
    push(L, Value::of(L));
    return L == L->global->mainThread;
}

void* lua_newbuffer(lua_State* L, size_t size) {
    KALUA_ENTER(lua_newbuffer, L, size);
    return pushMade(L, [&] { return newBuffer(L, size); })->data();
}

void lua_concat(lua_State* L, int count) {
    KALUA_ENTER(lua_concat, L, count);
    assert(count >= 0 && count <= lua_gettop(L));
    if (count == 0) {
        push(L, Value::of(L->global->names.empty));
    } else if (count > 1) {
        const int first = lua_gettop(L) - count;
        touch(L, L);
        const Value joined = concatenate(L, first, count);
        L->top = L->base + first;
        push(L, joined);
        collectIfDue(L);
    }
}
