// Checking a C function's arguments, and raising its errors.
#include "api/Text.h"
#include "bytecode/Arithmetic.h"
#include "execution/Operations.h"

#include <cstring>

using namespace kalua::vm;
using namespace kalua::vm::api;

namespace {

// Messages are put together in functions that return, so that an error has no destructor to run.

Value pushMessage(lua_State* L, std::initializer_list<std::string_view> parts) {
    std::string text = positionAt(L, 1);
    for (const std::string_view part : parts)
        text += part;
    // Hosts that catch the exception themselves look for the message on the stack.
    return Value::of(pushText(L, text));
}

[[gnu::noinline]] Value pushFormatted(lua_State* L, const char* format, va_list arguments) {
    return pushMessage(L, {formatText(format, arguments)});
}

/// The name by which the script knows the running C function, or null.
const char* calledName(lua_State* L) {
    Closure* closure = runningClosure(L);
    const char* name = closure != nullptr && closure->isHost() ? closure->host().name : nullptr;
    if (name != nullptr && std::strcmp(name, "__namecall") == 0)
        return lua_namecallatom(L, nullptr);
    return name;
}

[[gnu::noinline]] Value pushComplaint(lua_State* L, const char* verdict, int argument,
                                      std::initializer_list<std::string_view> problem) {
    std::string message = verdict;
    message.append(" argument #").append(std::to_string(argument));
    if (const char* name = calledName(L))
        message.append(" to '").append(name).append("'");
    message += " (";
    for (const std::string_view part : problem)
        message += part;
    return pushMessage(L, {message, ")"});
}

[[noreturn]] void raiseForType(lua_State* L, int argument, int type) {
    luaL_typeerrorL(L, argument, lua_typename(L, type));
}

bool isOmitted(lua_State* L, int argument) {
    return valueAt(L, argument).isNil();
}

} // namespace

void luaL_errorL(lua_State* L, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Value message = enter(L, [&] { return pushFormatted(L, format, arguments); });
    va_end(arguments);
    enterToRaise(L, [&] { raiseValue(L, message); });
}

void luaL_argerrorL(lua_State* L, int argument, const char* problem) {
    enterToRaise(
        L, [&] { raiseValue(L, pushComplaint(L, "invalid", argument, {problem})); });
}

void luaL_typeerrorL(lua_State* L, int argument, const char* expected) {
    enterToRaise(
        L,
        [&] {
            raiseValue(
                L, isNone(peek(L, argument))
                       ? pushComplaint(L, "missing", argument, {expected, " expected"})
                       : pushComplaint(L, "invalid", argument,
                                       {expected, " expected, got ", luaL_typename(L, argument)}));
        });
}

void luaL_checkany(lua_State* L, int argument) {
    KALUA_ENTER(luaL_checkany, L, argument);
    if (isNone(peek(L, argument)))
        luaL_error(L, "missing argument #%d", argument);
}

void luaL_checktype(lua_State* L, int argument, int type) {
    KALUA_ENTER(luaL_checktype, L, argument, type);
    if (lua_type(L, argument) != type)
        raiseForType(L, argument, type);
}

int luaL_checkboolean(lua_State* L, int argument) {
    KALUA_ENTER(luaL_checkboolean, L, argument);
    const Value value = peek(L, argument);
    if (!value.isBoolean())
        raiseForType(L, argument, LUA_TBOOLEAN);
    return !value.isFalsy();
}

double luaL_checknumber(lua_State* L, int argument) {
    KALUA_ENTER(luaL_checknumber, L, argument);
    const Value value = peek(L, argument);
    if (value.isNumber()) [[likely]]
        return value.asNumber();
    if (const std::optional<double> number = toNumber(valueAt(L, argument)))
        return *number;
    raiseForType(L, argument, LUA_TNUMBER);
}

int luaL_checkinteger(lua_State* L, int argument) {
    KALUA_ENTER(luaL_checkinteger, L, argument);
    return toInt32(luaL_checknumber(L, argument));
}

unsigned luaL_checkunsigned(lua_State* L, int argument) {
    KALUA_ENTER(luaL_checkunsigned, L, argument);
    return toUint32(luaL_checknumber(L, argument));
}

int64_t luaL_checkinteger64(lua_State* L, int argument) {
    KALUA_ENTER(luaL_checkinteger64, L, argument);
    const Value value = peek(L, argument);
    if (!isInteger(value))
        raiseForType(L, argument, LUA_TINTEGER);
    return asInteger(value);
}

const float* luaL_checkvector(lua_State* L, int argument) {
    KALUA_ENTER(luaL_checkvector, L, argument);
    const Value value = peek(L, argument);
    if (!value.isVector())
        raiseForType(L, argument, LUA_TVECTOR);
    return value.asVector()->lanes.data();
}

const char* luaL_checklstring(lua_State* L, int argument, size_t* size) {
    KALUA_ENTER(luaL_checklstring, L, argument, size);
    const char* text = lua_tolstring(L, argument, size);
    if (text == nullptr)
        raiseForType(L, argument, LUA_TSTRING);
    return text;
}

void* luaL_checkbuffer(lua_State* L, int argument, size_t* size) {
    KALUA_ENTER(luaL_checkbuffer, L, argument, size);
    void* data = lua_tobuffer(L, argument, size);
    if (data == nullptr)
        raiseForType(L, argument, LUA_TBUFFER);
    return data;
}

void* luaL_checkudata(lua_State* L, int argument, const char* name) {
    KALUA_ENTER(luaL_checkudata, L, argument, name);
    Global& global = *L->global;
    auto* userdata = objectOf<Userdata>(peek(L, argument));
    if (userdata == nullptr || userdata->metatable == nullptr ||
        rawGetField(global, apiOf(global).registry.asTable(), newString(L, name)) !=
            Value::of(userdata->metatable))
        luaL_typeerrorL(L, argument, name);
    return userdata->data();
}

void* luaL_checkudatatagged(lua_State* L, int argument, int tag) {
    KALUA_ENTER(luaL_checkudatatagged, L, argument, tag);
    auto* userdata = objectOf<Userdata>(peek(L, argument));
    if (userdata == nullptr || userdata->tag() != tag)
        luaL_typeerrorL(L, argument, lua_getuserdataname(L, tag));
    return userdata->data();
}

int luaL_checkoption(lua_State* L, int argument, const char* fallback,
                     const char* const options[]) {
    KALUA_ENTER(luaL_checkoption, L, argument, fallback, options);
    const char* chosen =
        fallback != nullptr ? luaL_optstring(L, argument, fallback) : luaL_checkstring(L, argument);
    for (int position = 0; options[position] != nullptr; ++position)
        if (std::strcmp(options[position], chosen) == 0)
            return position;
    raiseValue(L, pushComplaint(L, "invalid", argument, {"invalid option '", chosen, "'"}));
}

void luaL_checkstack(lua_State* L, int slots, const char* purpose) {
    KALUA_ENTER(luaL_checkstack, L, slots, purpose);
    if (lua_checkstack(L, slots) == 0)
        luaL_error(L, "stack overflow (%s)", purpose != nullptr ? purpose : "C function");
}

int luaL_optboolean(lua_State* L, int argument, int fallback) {
    KALUA_ENTER(luaL_optboolean, L, argument, fallback);
    return isOmitted(L, argument) ? fallback : luaL_checkboolean(L, argument);
}

double luaL_optnumber(lua_State* L, int argument, double fallback) {
    KALUA_ENTER(luaL_optnumber, L, argument, fallback);
    return isOmitted(L, argument) ? fallback : luaL_checknumber(L, argument);
}

int luaL_optinteger(lua_State* L, int argument, int fallback) {
    KALUA_ENTER(luaL_optinteger, L, argument, fallback);
    return isOmitted(L, argument) ? fallback : luaL_checkinteger(L, argument);
}

unsigned luaL_optunsigned(lua_State* L, int argument, unsigned fallback) {
    KALUA_ENTER(luaL_optunsigned, L, argument, fallback);
    return isOmitted(L, argument) ? fallback : luaL_checkunsigned(L, argument);
}

int64_t luaL_optinteger64(lua_State* L, int argument, int64_t fallback) {
    KALUA_ENTER(luaL_optinteger64, L, argument, fallback);
    return isOmitted(L, argument) ? fallback : luaL_checkinteger64(L, argument);
}

const float* luaL_optvector(lua_State* L, int argument, const float* fallback) {
    KALUA_ENTER(luaL_optvector, L, argument, fallback);
    return isOmitted(L, argument) ? fallback : luaL_checkvector(L, argument);
}

const char* luaL_optlstring(lua_State* L, int argument, const char* fallback, size_t* size) {
    KALUA_ENTER(luaL_optlstring, L, argument, fallback, size);
    if (!isOmitted(L, argument))
        return luaL_checklstring(L, argument, size);
    setOptional(size, fallback != nullptr ? std::strlen(fallback) : 0);
    return fallback;
}
