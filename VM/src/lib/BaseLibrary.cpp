#include "execution/Entry.h"
#include "execution/Errors.h"
#include "execution/Operations.h"
#include "execution/Retrying.h"
#include "instrument/Instrumentation.h"
#include "lib/Binding.h"
#include "lib/Library.h"
#include "lib/TableLibrary.h"
#include "lib/Text.h"

#include <cstdio>
#include <cstdlib>

namespace kalua::vm::lib {
namespace {

/// A builtin that takes values of any type.
template <Builtin builtin, int arity>
int anyValues(lua_State* L) {
    for (int position = 1; position <= arity; ++position)
        anyArgument(L, position);
    return runFastForm(L, builtin);
}

int print(lua_State* L) {
    const int count = argumentCount(L);
    for (int i = 0; i < count; ++i) {
        const String* text = toDisplayString(L, L->base[i]);
        if (i != 0)
            std::fputc('\t', stdout);
        std::fwrite(text->bytes, 1, text->size, stdout);
    }
    std::fputc('\n', stdout);
    return 0;
}

int toString(lua_State* L) {
    return results(L, Value::of(toDisplayString(L, anyArgument(L, 1))));
}

int toNumberInBase(lua_State* L) {
    const int base = intArgument(L, 2, 10);
    if (base == 10) {
        anyArgument(L, 1);
        L->top = L->base + 1;
        return runFastForm(L, Builtin::ToNumber);
    }
    const char* text = stableBytes(L, stringArgument(L, 1));
    luaL_argcheck(L, base >= 2 && base <= 36, 2, "base out of range");
    char* end = nullptr;
    const auto number = static_cast<double>(std::strtoull(text, &end, base));
    return results(L, end != text && isBlank(end) ? Value::number(number) : Value::nil());
}

int select(lua_State* L) {
    const int available = argumentCount(L) - 1;
    const Value selector = argumentAt(L, 1);
    if (selector.isString() && selector.asString()->view().starts_with('#'))
        return results(L, numberOf(available));
    const int64_t first = fromStart(intArgument(L, 1), available);
    luaL_argcheck(L, first >= 1, 1, "index out of range");
    return static_cast<int>(std::max<int64_t>(available - first + 1, 0));
}

int newProxy(lua_State* L) {
    const Value wantsMetatable = argumentAt(L, 1);
    luaL_argexpected(L, wantsMetatable.isNil() || wantsMetatable.isBoolean(), 1, "nil or boolean");
    countUserdata(L);
    push(L, Value::of(newUserdata(L, 0, Userdata::kProxyTag)));
    if (!wantsMetatable.isFalsy()) {
        push(L, Value::of(newTable(L)));
        lua_setmetatable(L, -2);
    }
    return 1;
}

int kilobytesInUse(lua_State* L) {
    return results(L, numberOf(lua_gc(L, LUA_GCCOUNT, 0)));
}

// Errors.

int assertTrue(lua_State* L) {
    if (!anyArgument(L, 1).isFalsy())
        return argumentCount(L);
    const String* message =
        hasArgument(L, 2) ? stringArgument(L, 2) : newString(L, "assertion failed!");
    return requestRaise(L, withPosition(L, 1, Value::of(message)));
}

int error(lua_State* L) {
    const Value value = argumentAt(L, 1);
    const int level = intArgument(L, 2, 1);
    const bool isText = value.isString() || value.isNumber();
    return requestRaise(L, isText && level > 0 ? withPosition(L, level, value) : value);
}

int protect(lua_State* L) {
    anyArgument(L, 1);
    return requestCall(L, argumentCount(L) - 1, LUA_MULTRET, true, 0);
}

int afterProtect(lua_State* L, int status) {
    ensureStack(L, 1);
    Value carried = Value::boolean(status == LUA_OK);
    for (Value* slot = L->base; slot != L->top; ++slot)
        std::swap(carried, *slot);
    push(L, carried);
    return argumentCount(L);
}

/// The handler waits under the call, in the slot where the status goes afterwards.
int protectWithHandler(lua_State* L) {
    functionArgument(L, 2);
    std::swap(L->base[0], L->base[1]);
    return requestCall(L, argumentCount(L) - 2, LUA_MULTRET, true, 1);
}

int afterProtectWithHandler(lua_State* L, int status) {
    L->base[0] = Value::boolean(status == LUA_OK);
    return argumentCount(L);
}

// Tables without their metamethods.

int getRaw(lua_State* L) {
    tableArgument(L, 1);
    anyArgument(L, 2);
    return runFastForm(L, Builtin::RawGet);
}

int setRaw(lua_State* L) {
    Table* table = tableArgument(L, 1);
    const Value key = anyArgument(L, 2);
    const Value value = anyArgument(L, 3);
    if (table->isReadOnly())
        raiseReadOnly(L);
    collectingIfRefused(L, [&] { rawSet(L, table, key, value); });
    return results(L, Value::of(table));
}

int lengthRaw(lua_State* L) {
    const Value value = argumentAt(L, 1);
    luaL_argcheck(L, value.isTable() || value.isString(), 1, "table or string expected");
    return runFastForm(L, Builtin::RawLen);
}

int changeMetatable(lua_State* L) {
    const Table* table = tableArgument(L, 1);
    luaL_argexpected(L, argumentCount(L) >= 2 && (L->base[1].isTable() || L->base[1].isNil()), 2,
                     "nil or table");
    if (!metamethod(*L->global, table->metatable, Metamethod::Metatable).isNil())
        luaL_error(L, "cannot change a protected metatable");
    if (table->isReadOnly())
        raiseReadOnly(L);
    return runFastForm(L, Builtin::SetMetatable);
}

// Iteration.

Value builtinValue(const lua_State* L, Builtin builtin) {
    return L->global->builtin(builtin);
}

int next(lua_State* L) {
    Table* table = tableArgument(L, 1);
    Value key = argumentAt(L, 2);
    Value value = Value::nil();
    Cursor cursor = cursorAfter(L, table, key);
    return advance(table, cursor, key, value) ? results(L, key, value) : results(L, Value::nil());
}

int pairs(lua_State* L) {
    const Value table = Value::of(tableArgument(L, 1));
    return results(L, builtinValue(L, Builtin::Next), table, Value::nil());
}

int ipairs(lua_State* L) {
    const Value table = Value::of(tableArgument(L, 1));
    return results(L, builtinValue(L, Builtin::IpairsStep), table, numberOf(0));
}

int ipairsStep(lua_State* L) {
    const int64_t index = int64_t{intArgument(L, 2)} + 1;
    const Value value = rawGetItem(*L->global, tableArgument(L, 1), index);
    return value.isNil() ? 0 : results(L, numberOf(index), value);
}

// Environments.

/// The function given, or the one at the level given.
Closure* functionOrLevel(lua_State* L, bool isOptional) {
    if (const Value given = argumentAt(L, 1); given.isFunction())
        return given.asClosure();
    const int level = isOptional ? intArgument(L, 1, 1) : intArgument(L, 1);
    luaL_argcheck(L, level >= 0, 1, "level must be non-negative");
    const std::optional<Frame> frame = Frame::atLevel(L, level);
    if (!frame)
        luaL_argerror(L, 1, "invalid level");
    return frame->closure;
}

int getEnvironment(lua_State* L) {
    const Closure* function = functionOrLevel(L, true);
    push(L, Value::of(function->isHost() ? L->environment : function->environment));
    return 1;
}

int changeEnvironment(lua_State* L) {
    const Value environment = Value::of(tableArgument(L, 2));
    const Closure* function = functionOrLevel(L, false);
    const bool isThread = toNumber(L->base[0]) == 0.0;
    if (!isThread && function->isHost())
        luaL_error(L, "'setfenv' cannot change environment of given object");
    results(L, isThread ? Value::of(L) : Value::of(function), environment);
    lua_setfenv(L, -2);
    return isThread ? 0 : 1;
}

constexpr Export kExports[] = {
    {"assert", assertTrue},
    {"error", error},
    {"gcinfo", kilobytesInUse},
    {"getfenv", getEnvironment},
    {"getmetatable", anyValues<Builtin::GetMetatable, 1>},
    {"ipairs", ipairs},
    {"newproxy", newProxy},
    {"next", next},
    {"pairs", pairs},
    {"pcall", protect, afterProtect},
    {"print", print},
    {"rawequal", anyValues<Builtin::RawEqual, 2>},
    {"rawget", getRaw},
    {"rawlen", lengthRaw},
    {"rawset", setRaw},
    {"select", select},
    {"setfenv", changeEnvironment},
    {"setmetatable", changeMetatable},
    {"tonumber", toNumberInBase},
    {"tostring", toString},
    {"type", anyValues<Builtin::Type, 1>},
    {"typeof", anyValues<Builtin::Typeof, 1>},
    {"unpack", tableUnpack},
    {"xpcall", protectWithHandler, afterProtectWithHandler},
};

} // namespace
} // namespace kalua::vm::lib

int luaopen_base(lua_State* L) {
    KALUA_ENTER(luaopen_base, L);
    using namespace kalua::vm;
    lua_pushvalue(L, LUA_GLOBALSINDEX);
    lua_setglobal(L, "_G");
    lib::openLibrary(L, "", lib::kExports);
    lib::setField(L, "_VERSION", Value::of(newString(L, "Luau")));
    registerBuiltin(L, lib::newFunction(L, {nullptr, lib::ipairsStep}), Builtin::IpairsStep);
    return 1;
}
