// The little languages of the libraries: patterns, replacements, and the formats of
// `string.format`, `string.pack` and `os.date`. An input is one of those, a newline, and the text
// to apply it to.
#include "support/Host.h"

namespace {

constexpr std::string_view kUses = R"luau(
    local input = ...
    local split = string.find(input, "\n", 1, true) or #input + 1
    local form, text = string.sub(input, 1, split - 1), string.sub(input, split + 1)

    local isValid, first, last = pcall(string.find, text, form)
    assert(not (isValid and first) or first >= 1 and last >= first - 1 and last <= #text)
    pcall(string.match, text, form, -3)
    pcall(string.gsub, text, form, "<%0>")
    pcall(string.gsub, text, "(%a)(%d?)()", form)
    pcall(function() for _ in string.gmatch(text, form) do end end)
    for _, value in { text, 12, -1e300, 0 / 0 } do
        pcall(string.format, form, value, value, value)
        pcall(string.pack, form, value, value, value)
    end
    pcall(string.packsize, form)
    pcall(string.unpack, form, text)
    pcall(os.date, form, 1e9)
    pcall(tonumber, form, #text)
    pcall(utf8.len, form)
)luau";

int polls = 0;

lua_State* newState() {
    static Memory memory{.limit = size_t{32} << 20};
    lua_State* L = lua_newstate(Memory::allocate, &memory);
    luaL_openlibs(L);
    // Backtracking may take for ever, and must be stoppable. Only its own call is stopped.
    lua_callbacks(L)->interrupt = [](lua_State* L, int gc) {
        lua_Debug frame;
        if (gc < 0 && ++polls > 2000 && lua_getinfo(L, 0, "s", &frame) != 0 && *frame.what == 'C')
            luaL_error(L, "too slow");
    };
    loadSource(L, "=uses", kUses);
    return L;
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static lua_State* L = newState();
    polls = 0;
    lua_pushvalue(L, -1);
    lua_pushlstring(L, reinterpret_cast<const char*>(data), size);
    lua_call(L, 1, 0);
    return 0;
}
