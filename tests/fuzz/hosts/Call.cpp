#include "Call.h"
#include "support/Vectors.h"

#include <cctype>

namespace {

constexpr std::string_view kTables[] = {"A",       "B",    "Base",      "Class", "Meta",
                                        "wrapped", "list", "sparse",    "map",   "math",
                                        "string",  "_G",   "stringMeta"};
constexpr std::string_view kFunctions[] = {"helper", "getVarying", "getGlobal", "absolute",
                                           "outer",  "constant",   "second"};
constexpr std::string_view kFields[] = {
    "x",         "y",        "z",          "count",  "method",      "inherited",      "global",
    "math",      "abs",      "pi",         "type",   "string",      "globalFunction", "len",
    "byte",      "__index",  "__newindex", "__call", "__add",       "__len",          "__unm",
    "__eq",      "__concat", "__lt",       "__iter", "__metatable", "__namecall",     "__type",
    "__tostring"};

int giveUpvalue(lua_State* L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    return 1;
}

} // namespace

bool mentions(std::string_view text, std::string_view word) {
    const auto isInWord = [&](size_t at) {
        return at < text.size() && (std::isalnum(text[at]) != 0 || text[at] == '_');
    };
    for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1))
        if (!isInWord(at - 1) && !isInWord(at + word.size()))
            return true;
    return false;
}

void pushSampleOf(lua_State* L, std::string_view type) {
    if (type == "nil")
        lua_pushnil(L);
    else if (type == "boolean")
        lua_pushboolean(L, 1);
    else if (type == "number")
        lua_pushnumber(L, 1);
    else if (type == "integer")
        lua_pushinteger64(L, 1);
    else if (type == "vector")
        pushVector(L, 1, 2, 3);
    else if (type == "string")
        lua_pushliteral(L, "");
    else
        Stage::of(L).pushShared(L, type == "function" ? "constant" : "bytes");
}

void Call::make(const Form& form) {
    // Upstream's frames keep the room that an interrupt asks for, and would reach the limit.
    lua_rawcheckstack(L, LUA_MINSTACK);
    const int top = lua_gettop(L);
    if (form.has(Form::kMayRaise)) {
        std::pair<Call*, const Form*> context{this, &form};
        const auto protect = [](lua_State* inner) {
            const auto [call, made] = *static_cast<decltype(context)*>(lua_touserdata(inner, 1));
            lua_pop(inner, 1);
            made->make(*call);
            return 0;
        };
        if (lua_cpcall(L, protect, &context) != LUA_OK)
            answer("the error ", show());
    } else {
        form.make(*this);
    }
    require(lua_gettop(L) >= top, "a call popped too much");
    lua_settop(L, top);
}

std::string_view Call::choose(std::span<const std::string_view> names) {
    std::vector<std::string_view> mentioned;
    for (const std::string_view name : names)
        if (isInFocus(name))
            mentioned.push_back(name);
    return mentioned.empty() || random.oneIn(6) ? random.among(names) : random.among(mentioned);
}

std::string_view Call::chooseField() {
    return choose(kFields);
}

int Call::chooseItem() {
    constexpr int kOddItems[] = {0, -1, 16, 17, 100, 101, 1 << 20, INT32_MAX};
    return random.oneIn(6) ? random.among(kOddItems) : random.between(1, 10);
}

std::string Call::pushNamed(std::span<const std::string_view> names) {
    const std::string_view name = choose(names);
    stage.pushShared(L, name);
    return std::string(name);
}

std::string Call::pushTable() {
    return pushNamed(kTables);
}

std::string Call::pushTableToRead() {
    if (!isInFocus("stack") || random.oneIn(8))
        return pushTable();
    stage.pushShared(L, "stack");
    return "stack";
}

std::string Call::pushFunction() {
    if (!(isInFocus("loop") ? !random.oneIn(4) : random.oneIn(4)))
        return pushNamed(kFunctions);
    stage.pushShared(L, "loop");
    return "loop";
}

std::string Call::pushKey() {
    switch (random.below(10)) {
    case 0: lua_pushboolean(L, 1); break;
    case 1: lua_pushnumber(L, 2.5); break;
    case 2: return pushTable();
    case 3: pushVector(L, 1, 1, 1); break;
    case 4:
    case 5: lua_pushinteger(L, chooseItem()); break;
    default: lua_pushstring(L, chooseField().data());
    }
    return show();
}

std::string Call::pushNewTable() {
    lua_createtable(L, random.below(3), 2);
    const char* field = chooseField().data();
    const int number = random.between(100, 999);
    lua_pushinteger(L, number);
    lua_rawsetfield(L, -2, field);
    return join(stage.watch(L), "{", field, " = ", number, "}");
}

std::string Call::pushNewFunction() {
    if (random.oneIn(2)) {
        const int number = random.between(100, 999);
        lua_pushinteger(L, number);
        lua_pushcclosure(L, giveUpvalue, "giveUpvalue", 1);
        // It has that of the running function, and which that is at an interrupt differs by tier.
        lua_pushvalue(L, LUA_GLOBALSINDEX);
        lua_setfenv(L, -2);
        return join(stage.watch(L), "{in C, gives ", number, "}");
    }
    lua_rawcheckstack(L, LUA_MINSTACK);
    const std::string original = pushNamed(kFunctions);
    // A clone takes the thread's globals, so those are replaced for the moment.
    lua_pushvalue(L, LUA_GLOBALSINDEX);
    const std::string globals = pushEnvironment();
    lua_replace(L, LUA_GLOBALSINDEX);
    lua_clonefunction(L, -2);
    lua_replace(L, -3);
    lua_replace(L, LUA_GLOBALSINDEX);
    return join(stage.watch(L), "{clone of ", original, " in ", globals, "}");
}

std::string Call::pushValue(int likelyType) {
    constexpr int kTypes[] = {LUA_TNIL,      LUA_TNIL,      LUA_TBOOLEAN, LUA_TNUMBER, LUA_TNUMBER,
                              LUA_TINTEGER,  LUA_TVECTOR,   LUA_TSTRING,  LUA_TTABLE,  LUA_TTABLE,
                              LUA_TFUNCTION, LUA_TFUNCTION, LUA_TUSERDATA};
    switch (likelyType <= LUA_TNIL || random.oneIn(4) ? random.among(kTypes) : likelyType) {
    case LUA_TBOOLEAN: lua_pushboolean(L, random.below(2)); break;
    case LUA_TNUMBER: lua_pushnumber(L, random.between(-20, 99) / 2.0); break;
    case LUA_TINTEGER: {
        const int64_t factor = random.between(1, 99);
        lua_pushinteger64(L, factor << random.below(57));
        break;
    }
    case LUA_TVECTOR: pushVector(L, static_cast<float>(random.below(9)), 0.5F, -2); break;
    case LUA_TSTRING: lua_pushstring(L, std::string(random.below(50), 's').c_str()); break;
    case LUA_TTABLE: return random.oneIn(2) ? pushTable() : pushNewTable();
    case LUA_TFUNCTION: return random.oneIn(3) ? pushNamed(kFunctions) : pushNewFunction();
    case LUA_TUSERDATA: stage.pushTracked(L, random.oneIn(2)); return stage.watch(L);
    default: lua_pushnil(L);
    }
    return show();
}

std::string Call::pushMetatable() {
    constexpr std::string_view kMetatables[] = {"Meta", "Class", "Base", "stringMeta"};
    if (random.oneIn(4)) {
        lua_pushnil(L);
        return "nil";
    }
    if (random.oneIn(3))
        return pushNamed(kMetatables);
    lua_newtable(L);
    const std::string name = stage.watch(L);
    const std::string_view chosen = chooseField();
    const char* event = chosen.starts_with("__") ? chosen.data() : "__index";
    const bool takesTable = std::string_view(event).ends_with("index") && !random.oneIn(3);
    const std::string value = pushValue(takesTable ? LUA_TTABLE : LUA_TFUNCTION);
    lua_rawsetfield(L, -2, event);
    return join(name, "{", event, " = ", value, "}");
}

std::string Call::pushEnvironment() {
    constexpr std::string_view kGlobals[] = {"global", "globalFunction", "math", "string", "type"};
    if (random.oneIn(3)) {
        stage.pushShared(L, "_G");
        return "_G";
    }
    lua_rawcheckstack(L, LUA_MINSTACK);
    const char* global = choose(kGlobals).data();
    lua_newtable(L);
    const std::string name = stage.watch(L);
    stage.pushShared(L, "_G");
    const std::string value = pushValue(lua_rawgetfield(L, -1, global));
    lua_rawsetfield(L, -4, global);
    lua_pop(L, 1);
    lua_newtable(L);
    lua_insert(L, -2);
    lua_rawsetfield(L, -2, "__index");
    lua_setmetatable(L, -2);
    return join(name, "{", global, " = ", value, ", the rest from _G}");
}
