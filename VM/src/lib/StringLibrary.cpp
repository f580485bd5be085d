// Letters are those of ASCII, whatever the host's locale.
#include "lib/StringLibrary.h"

#include "execution/Entry.h"
#include "lib/Binding.h"
#include "lib/Items.h"
#include "lib/Library.h"
#include "lib/Pace.h"
#include "lib/Text.h"
#include "objects/Constructors.h"

namespace kalua::vm::lib {
namespace {

int sub(lua_State* L) {
    const String* string = stringArgument(L, 1);
    const int first = intArgument(L, 2);
    return results(L, substring(L, string, first, intArgument(L, 3, -1)));
}

int toBytes(lua_State* L) {
    const String* string = stringArgument(L, 1);
    const int first = intArgument(L, 2, 1);
    const std::string_view bytes = slice(string, first, intArgument(L, 3, first));
    if (bytes.size() > LUA_MINSTACK && !makeRoom(L, std::ssize(bytes)))
        luaL_error(L, "stack overflow (string slice too long)");
    for (const char byte : bytes)
        push(L, numberOf(static_cast<uint8_t>(byte)));
    return static_cast<int>(bytes.size());
}

int fromBytes(lua_State* L) {
    const int count = argumentCount(L);
    return results(L, makeString(L, count, [&](char* bytes) {
                       for (int position = 1; position <= count; ++position) {
                           const int code = intArgument(L, position);
                           luaL_argcheck(L, code >= 0 && code <= UINT8_MAX, position,
                                         "invalid value");
                           *bytes++ = static_cast<char>(code);
                       }
                   }));
}

/// Changes the case of the letters from `a` on.
template <char a>
int changeCase(lua_State* L) {
    const String* string = stringArgument(L, 1);
    const std::string_view text = string->view();
    const auto changes = [](char c) { return static_cast<uint8_t>(c - a) < 26; };
    if (std::none_of(text.begin(), text.end(), changes))
        return results(L, Value::of(string));
    const auto change = [&](char c) { return static_cast<char>(c ^ (changes(c) ? 'a' ^ 'A' : 0)); };
    const auto fill = [&](char* bytes) {
        // Compilers turn a loop of this fixed length into a few vector instructions.
        std::array<char, 16> block;
        size_t done = 0;
        for (; done + block.size() <= text.size(); done += block.size()) {
            std::transform(&text[done], &text[done] + block.size(), block.begin(), change);
            std::copy(block.begin(), block.end(), bytes + done);
        }
        std::transform(text.begin() + done, text.end(), bytes + done, change);
    };
    return results(L, makeString(L, text.size(), fill));
}

int reverse(lua_State* L) {
    const std::string_view text = stringArgument(L, 1)->view();
    const auto fill = [&](char* bytes) { std::reverse_copy(text.begin(), text.end(), bytes); };
    return results(L, makeString(L, text.size(), fill));
}

int repeat(lua_State* L) {
    const std::string_view text = stringArgument(L, 1)->view();
    const uint64_t size = uint64_t{text.size()} * std::max(intArgument(L, 2), 0);
    const auto fill = [&](char* bytes) {
        if (text.size() == 1) {
            std::memset(bytes, text[0], size);
        } else if (size != 0) {
            copyBytes(bytes, text);
            for (size_t done = text.size(); done < size; done *= 2)
                copyBytes(bytes + done, {bytes, std::min<size_t>(done, size - done)});
        }
    };
    return results(L, makeString(L, size, fill));
}

int split(lua_State* L) {
    const String* subject = stringArgument(L, 1);
    const String* separator =
        hasArgument(L, 2) ? stringArgument(L, 2) : L->global->names.characters[','];
    if (separator->size == 0) {
        Table* characters = newList(L, subject->size);
        std::ranges::transform(subject->view(), characters->array + 1,
                               [&](char c) { return characterString(L, c); });
        return results(L, Value::of(characters));
    }
    constexpr TableSizes kUsualSizes{
        .items = 4, .fields = 0, .pairs = 0, .nominalItems = 0, .nominalPairs = 0};
    Table* parts = newShapedTable(L, L->global->shapes.root(), kUsualSizes);
    push(L, Value::of(parts));
    Pace pace(L);
    for (size_t begin = 0;; pace.step(Pace::kItem)) {
        const std::string_view text = subject->view();
        const size_t end = findBytes(text, separator->view(), begin);
        appendItem(L, parts, makeString(L, text.substr(begin, end - begin)));
        if (end == std::string_view::npos)
            return 1;
        begin = end + separator->size;
    }
}

constexpr Export kExports[] = {
    {"byte", toBytes},
    {"char", fromBytes},
    {"find", makingRoom<stringFind>},
    {"format", makingRoom<stringFormat>},
    {"gmatch", stringMatchAll},
    {"gsub", makingRoom<stringReplace>},
    {"lower", makingRoom<changeCase<'A'>>},
    {"match", makingRoom<stringMatch>},
    {"pack", makingRoom<stringPack>},
    {"packsize", stringPackSize},
    {"rep", makingRoom<repeat>},
    {"reverse", makingRoom<reverse>},
    {"split", makingRoom<split>},
    {"sub", makingRoom<sub>},
    {"unpack", makingRoom<stringUnpack>},
    {"upper", makingRoom<changeCase<'a'>>},
};

} // namespace
} // namespace kalua::vm::lib

int luaopen_string(lua_State* L) {
    KALUA_ENTER(luaopen_string, L);
    using namespace kalua::vm;
    lib::openLibrary(L, LUA_STRLIBNAME, lib::kExports);
    const Value library = L->top[-1];
    lua_pushliteral(L, "");
    lua_createtable(L, 0, 1);
    lib::setField(L, "__index", library);
    lua_setmetatable(L, -2);
    lua_pop(L, 1);
    return 1;
}
