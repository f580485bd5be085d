#include "lib/Library.h"

#include "execution/Entry.h"
#include "execution/Retrying.h"
#include "lib/FastBuiltins.h"

#include <algorithm>

namespace kalua::vm::lib {

String* convertToString(lua_State* L, int position) {
    const Value value = argumentAt(L, position);
    if (!value.isNumber())
        luaL_typeerror(L, position, "string");
    NumberText room;
    String* text = newString(L, formatNumber(value.asNumber(), room));
    L->base[position - 1] = Value::of(text);
    return text;
}

void openLibrary(lua_State* L, const char* name, std::span<const Export> exports) {
    const std::string_view library = name;
    constexpr luaL_Reg kNothing{nullptr, nullptr};
    luaL_register(L, library.empty() ? "_G" : name, &kNothing);
    std::vector<Export> functions(exports.begin(), exports.end());
    for (size_t index = 0; index < kBuiltins.size(); ++index) {
        const BuiltinInfo& row = kBuiltins[index];
        if (row.library != library || row.name.empty())
            continue;
        const auto builtin = static_cast<Builtin>(index);
        const bool isExported = std::ranges::count(exports, row.name, &Export::name) != 0;
        ensure(isExported == (functionOf(builtin) == nullptr),
               "a builtin needs one function: from its row, or from its library");
        if (!isExported)
            functions.push_back({row.name.data(), functionOf(builtin)});
    }
    // So that making a function a builtin does not move it in the order of iteration.
    if (functions.size() > exports.size())
        std::ranges::sort(functions, {},
                          [](const Export& of) { return std::string_view(of.name); });
    for (const Export& function : functions) {
        Closure* closure = newFunction(L, function);
        if (const Builtin builtin = findBuiltin(library, function.name); builtin != Builtin::None)
            registerBuiltin(L, closure, builtin);
        setField(L, function.name, Value::of(closure));
    }
}

void setField(lua_State* L, const char* name, Value value) {
    ensureStack(L, 1);
    push(L, value);
    lua_setfield(L, -2, name);
}

Closure* newFunction(lua_State* L, const Export& function, std::initializer_list<Value> upvalues) {
    Closure* closure = newHostClosure(L, {function.function, function.continuation, function.name},
                                      static_cast<uint32_t>(upvalues.size()), L->environment);
    std::copy(upvalues.begin(), upvalues.end(), closure->hostUpvalues());
    return closure;
}

Value withPosition(lua_State* L, int level, Value message) {
    ensureStack(L, 2);
    push(L, message);
    luaL_where(L, level);
    const std::array parts{L->top[-1], message};
    const String* joined = collectingIfRefused(L, [&] { return joinStrings(L, parts); });
    L->top -= 2;
    return Value::of(joined);
}

} // namespace kalua::vm::lib

void luaL_openlibs(lua_State* L) {
    KALUA_ENTER(luaL_openlibs, L);
    for (const lua_CFunction open :
         {luaopen_base, luaopen_coroutine, luaopen_table, luaopen_os, luaopen_string, luaopen_math,
          luaopen_debug, luaopen_utf8, luaopen_bit32, luaopen_buffer, luaopen_vector,
          luaopen_integer}) {
        lua_pushcfunction(L, open, nullptr);
        lua_call(L, 0, 0);
    }
}
