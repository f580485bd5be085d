// Upvalues, environments, the metatables of types, and operations on values of any type.
#include "Call.h"

#include <cstring>

namespace {

void setUpvalue(Call& call) {
    lua_State* L = call.L;
    const std::string function = call.pushFunction();
    lua_Debug info;
    lua_getinfo(L, -1, "u", &info);
    const int upvalue = 1 + call.random.below(std::max<int>(info.nupvals, 1));
    const bool exists = lua_getupvalue(L, -1, upvalue) != nullptr;
    call.say("lua_getupvalue(", function, ", ", upvalue, ")");
    call.answer(exists ? call.show() : "none");
    if (!exists)
        return;
    const std::string value = call.pushValue(lua_type(L, -1));
    call.say("lua_setupvalue(", function, ", ", upvalue, ", ", value, ")");
    lua_setupvalue(L, -3, upvalue);
}

void setEnvironment(Call& call) {
    lua_State* L = call.L;
    const std::string function = call.pushFunction();
    const std::string environment = call.pushEnvironment();
    call.say("lua_setfenv(", function, ", ", environment, ")");
    lua_pushvalue(L, -1);
    call.answer(lua_setfenv(L, -3));
    lua_getfenv(L, -2);
    call.require(lua_rawequal(L, -1, -2) != 0, "a function has another environment than was set");
}

/// The pseudo-index names the running function's environment, which in an interrupt may be the
/// loop's.
void replaceEnvironment(Call& call) {
    lua_State* L = call.L;
    call.stage.pushShared(L, "loop");
    lua_Debug info;
    const bool isRunning = lua_getinfo(L, 0, "f", &info) != 0 && lua_rawequal(L, -1, -2) != 0;
    call.stage.pushShared(L, "loop");
    call.say("lua_replace(LUA_ENVIRONINDEX) if the loop is running, or else lua_setfenv(loop), ",
             "with ", call.pushEnvironment());
    if (isRunning)
        lua_replace(L, LUA_ENVIRONINDEX);
    else
        lua_setfenv(L, -2);
}

void setTypeMetatable(Call& call) {
    const std::string_view type = call.choose(kSharedMetatableTypes);
    pushSampleOf(call.L, type);
    call.say("lua_setmetatable(any ", type, ", ", call.pushMetatable(), ")");
    lua_setmetatable(call.L, -2);
}

void setUserdataMetatable(Call& call) {
    call.stage.pushShared(call.L, "proxy");
    call.say("lua_setmetatable(proxy, ", call.pushMetatable(), ")");
    lua_setmetatable(call.L, -2);
}

void writeBuffer(Call& call) {
    call.stage.pushShared(call.L, "bytes");
    size_t size = 0;
    void* data = lua_tobuffer(call.L, -1, &size);
    const int byte = call.random.below(256);
    call.say("memset(lua_tobuffer(bytes), ", byte, ")");
    std::memset(data, byte, size);
}

void compare(Call& call) {
    const std::string left = call.pushValue();
    const std::string right = call.pushValue(lua_type(call.L, -1));
    call.say("lua_rawequal, lua_equal and lua_lessthan(", left, ", ", right, ")");
    call.answer(lua_rawequal(call.L, -2, -1));
    call.answer(lua_equal(call.L, -2, -1));
    call.answer(lua_lessthan(call.L, -2, -1));
}

void concatenate(Call& call) {
    const int count = call.random.below(5);
    std::string operands;
    for (int operand = 0; operand < count; ++operand)
        operands += join(" ", call.pushValue(call.random.oneIn(2) ? LUA_TSTRING : LUA_TNUMBER));
    call.say("lua_concat(", operands, " )");
    lua_concat(call.L, count);
    call.answer(call.show());
}

void convert(Call& call) {
    lua_State* L = call.L;
    call.say("lua_to* and luaL_tolstring(", call.pushValue(), ")");
    int isNumber = 0;
    const double number = lua_tonumberx(L, -1, &isNumber);
    call.require(isNumber == lua_isnumber(L, -1), "lua_tonumberx and lua_isnumber disagree");
    call.answer(number, " ", lua_toboolean(L, -1), " ", luaL_typename(L, -1));
    luaL_tolstring(L, -1, nullptr);
    call.answer(call.show());
}

void buildString(Call& call) {
    lua_State* L = call.L;
    const int parts = call.random.below(80);
    call.say("luaL_Strbuf with ", parts, " parts");
    std::string expected;
    luaL_Strbuf builder;
    luaL_buffinit(L, &builder);
    for (int part = 0; part < parts; ++part) {
        const std::string text(call.random.below(60), static_cast<char>(part));
        expected += text;
        if (call.random.oneIn(2)) {
            luaL_addlstring(&builder, text.data(), text.size());
        } else {
            lua_pushlstring(L, text.data(), text.size());
            luaL_addvalue(&builder);
        }
    }
    luaL_pushresult(&builder);
    size_t size = 0;
    const char* built = lua_tolstring(L, -1, &size);
    call.require(expected == std::string_view(built, size) && built[size] == '\0',
                 "a string builder gives other bytes");
}

void shuffleStack(Call& call) {
    lua_State* L = call.L;
    const int base = lua_gettop(L);
    const int room = call.random.oneIn(2) ? 40 : call.random.between(40, 5000);
    call.say("lua_checkstack(", room, "), then pushes, inserts, removes and replaces");
    if (lua_checkstack(L, room) == 0)
        lua_rawcheckstack(L, room);
    std::vector<int> model;
    for (int value = 0; value < 30; ++value) {
        lua_pushinteger(L, value);
        const int place = call.random.below(model.size() + 1);
        if (place < std::ssize(model) && call.random.oneIn(3)) {
            lua_replace(L, base + 1 + place);
            model[place] = value;
        } else {
            lua_insert(L, base + 1 + place);
            model.insert(model.begin() + place, value);
        }
        if (call.random.oneIn(4)) {
            lua_remove(L, base + 1 + place);
            model.erase(model.begin() + place);
        }
    }
    std::vector<int> found;
    for (int index = base + 1; index <= lua_gettop(L); ++index)
        found.push_back(lua_tointeger(L, index));
    call.require(found == model, "the stack holds other values than were put there");
}

void keepReference(Call& call) {
    lua_State* L = call.L;
    call.say("lua_ref(", call.pushValue(), "), a collection, lua_getref and lua_unref");
    const std::string before = call.show();
    const int reference = lua_ref(L, -1);
    lua_pop(L, 1);
    call.stage.collector(L, LUA_GCCOLLECT);
    lua_getref(L, reference);
    call.require(call.show() == before, "a reference gives another value", call.show());
    lua_unref(L, reference);
}

constexpr Form kForms[] = {
    {setUpvalue, 10, 0, "loop helper getVarying"},
    {setEnvironment, 8, 0, "_G"},
    {replaceEnvironment, 4, 0, "_G"},
    {setTypeMetatable, 10, 0, "nil boolean number integer vector string function buffer"},
    {setUserdataMetatable, 6, 0, "proxy"},
    {writeBuffer, 3, 0, "readu8"},
    {compare, 2, Form::kMayRaise},
    {concatenate, 1, Form::kMayRaise},
    {convert, 1, Form::kMayRaise},
    {buildString, 1, Form::kReadsOnly},
    {shuffleStack, 2, Form::kReadsOnly},
    {keepReference, 1},
};

} // namespace

std::span<const Form> valueForms() {
    return kForms;
}
