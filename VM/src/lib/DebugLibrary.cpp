#include "execution/Entry.h"
#include "execution/Levels.h"
#include "execution/Operations.h"
#include "lib/Library.h"

namespace kalua::vm::lib {
namespace {

/// Both functions take a thread first, or else mean the running one.
struct Subject {
    lua_State* thread;
    int nextArgument;

    explicit Subject(lua_State* L) {
        auto* given = objectOf<lua_State>(argumentAt(L, 1));
        thread = given != nullptr ? given : L;
        nextArgument = given != nullptr ? 2 : 1;
    }
};

int info(lua_State* L) {
    const auto [thread, position] = Subject(L);
    Value function = argumentAt(L, position);
    const bool isByLevel = function.isNumber() || toNumber(function);
    const int level = isByLevel ? intArgument(L, position) : 0;
    luaL_argcheck(L, level >= 0, position, "level can't be negative");
    luaL_argcheck(L, isByLevel || (function.isFunction() && position == 1), position,
                  "function or level expected");
    const std::string_view options = stringArgument(L, position + 1)->view();

    int line = -1;
    if (isByLevel) {
        const Frame* frame = levelsOf(*L->global).find(thread, level);
        if (frame == nullptr)
            return 0;
        function = Value::of(frame->closure);
        line = frame->line();
    } else if (!function.asClosure()->isHost()) {
        line = function.asClosure()->proto->line;
    }
    push(L, function);
    const Closure* closure = function.asClosure();
    const Proto* proto = closure->proto;
    lua_Debug record;
    const auto ask = [&](const char* what) {
        push(L, function);
        lua_getinfo(L, -1, what, &record);
        --L->top;
    };

    const int below = argumentCount(L);
    for (size_t i = 0; i < options.size() && options[i] != 0; ++i) {
        luaL_argcheck(L, i == 0 || options.find(options[i]) == i, position + 1, "duplicate option");
        switch (options[i]) {
        case 's':
            ask("s");
            lua_pushstring(L, record.short_src);
            break;
        case 'l': push(L, numberOf(line)); break;
        case 'n':
            if (!closure->isHost() && proto->name != nullptr && proto->debugLevel >= 1) {
                push(L, Value::of(proto->name));
                break;
            }
            ask("n");
            lua_pushstring(L, record.name != nullptr ? record.name : "");
            break;
        case 'f': push(L, function); break;
        case 'a':
            results(L, numberOf(proto->parameterCount),
                    Value::boolean(closure->isHost() || proto->isVararg));
            break;
        default: luaL_argerror(L, position + 1, "invalid option");
        }
    }
    return argumentCount(L) - below;
}

int traceback(lua_State* L) {
    const auto [thread, position] = Subject(L);
    const char* message =
        hasArgument(L, position) ? stableBytes(L, stringArgument(L, position)) : nullptr;
    const int level = intArgument(L, position + 1, thread == L ? 1 : 0);
    luaL_argcheck(L, level >= 0, position + 1, "level can't be negative");
    luaL_traceback(L, thread, message, level);
    return 1;
}

constexpr Export kExports[] = {{"info", info}, {"traceback", traceback}};

} // namespace
} // namespace kalua::vm::lib

int luaopen_debug(lua_State* L) {
    KALUA_ENTER(luaopen_debug, L);
    kalua::vm::lib::openLibrary(L, LUA_DBLIBNAME, kalua::vm::lib::kExports);
    return 1;
}
