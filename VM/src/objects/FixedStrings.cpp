#include "objects/Strings.h"

#include <algorithm>
#include <utility>

namespace kalua::vm {

void FixedStrings::create(lua_State* L) {
    outOfMemory = newString(L, "not enough memory");
    errorInHandler = newString(L, "error in error handling");
    empty = newString(L, "");
    for (size_t code = 0; code < characters.size(); ++code) {
        const auto character = static_cast<char>(code);
        characters[code] = newString(L, {&character, 1});
    }
    for (size_t index = 0; index < kMetamethodNames.size(); ++index) {
        metamethods[index] = newString(L, kMetamethodNames[index]);
        metamethods[index]->metamethodBit = bitOf(static_cast<Metamethod>(index));
    }
    constexpr std::array<std::pair<int, std::string_view>, 12> typeNames{{
        {LUA_TNIL, "nil"},
        {LUA_TBOOLEAN, "boolean"},
        {LUA_TLIGHTUSERDATA, "userdata"},
        {LUA_TNUMBER, "number"},
        {LUA_TINTEGER, "integer"},
        {LUA_TVECTOR, "vector"},
        {LUA_TSTRING, "string"},
        {LUA_TTABLE, "table"},
        {LUA_TFUNCTION, "function"},
        {LUA_TUSERDATA, "userdata"},
        {LUA_TTHREAD, "thread"},
        {LUA_TBUFFER, "buffer"},
    }};
    for (const auto& [type, name] : typeNames)
        types[type] = newString(L, name);
    std::ranges::transform(std::array<int, 11>{LUA_TINTEGER, LUA_TVECTOR, LUA_TNONE, LUA_TSTRING,
                                               LUA_TFUNCTION, LUA_TTABLE, LUA_TNONE, LUA_TBOOLEAN,
                                               LUA_TBOOLEAN, LUA_TNIL, LUA_TNUMBER},
                           typesByTag.begin(), [&](int type) {
                               return type != LUA_TNONE ? Value::of(types[type]) : Value::absent();
                           });
}

} // namespace kalua::vm
