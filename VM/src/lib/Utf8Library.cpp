#include "execution/Entry.h"
#include "lib/Library.h"
#include "lib/Text.h"

namespace kalua::vm::lib {
namespace {

constexpr int32_t kLastCodePoint = 0x10FFFF;
/// By length in bytes, the first code point that needs it.
constexpr std::array<int32_t, 5> kFirstOfLength{0, 0, 0x80, 0x800, 0x10000};

/// Offsets count from 0, and may be past the end.
bool isContinuation(std::string_view text, size_t offset) {
    return offset < text.size() && (text[offset] & 0xC0) == 0x80;
}

struct Decoded {
    int32_t codePoint = 0;
    size_t length = 0; ///< 0 if the bytes are not UTF-8
};

Decoded decode(std::string_view text, size_t offset) {
    const auto lead = static_cast<uint8_t>(text[offset]);
    if (lead < 0x80)
        return {lead, 1};
    const auto length = static_cast<size_t>(std::countl_one(lead));
    if (length == 1 || length >= kFirstOfLength.size())
        return {};
    int32_t codePoint = lead & 0x7F >> length;
    for (size_t i = offset + 1; i < offset + length; ++i) {
        if (!isContinuation(text, i))
            return {};
        codePoint = codePoint << 6 | (text[i] & 0x3F);
    }
    const bool isSurrogate = codePoint >= 0xD800 && codePoint <= 0xDFFF;
    if (codePoint < kFirstOfLength[length] || codePoint > kLastCodePoint || isSurrogate)
        return {};
    return {codePoint, length};
}

void encode(TextBuilder& text, int32_t codePoint) {
    int length = 4;
    while (codePoint < kFirstOfLength[length])
        --length;
    const int marker = length == 1 ? 0 : 0xFF00 >> length;
    text.add(static_cast<char>(marker | codePoint >> 6 * (length - 1)));
    for (int rest = length - 2; rest >= 0; --rest)
        text.add(static_cast<char>(0x80 | (codePoint >> 6 * rest & 0x3F)));
}

[[noreturn]] void raiseInvalid(lua_State* L) {
    luaL_error(L, "invalid UTF-8 code");
}

int64_t positionArgument(lua_State* L, int position, int64_t otherwise, std::string_view text) {
    const int64_t given = hasArgument(L, position) ? intArgument(L, position) : otherwise;
    return std::max<int64_t>(fromStart(given, text.size()), 0);
}

int fromCodePoints(lua_State* L) {
    TextBuilder text(L);
    for (int position = 1; position <= argumentCount(L); ++position) {
        const int32_t codePoint = intArgument(L, position);
        luaL_argcheck(L, codePoint >= 0 && codePoint <= kLastCodePoint, position,
                      "value out of range");
        encode(text, codePoint);
    }
    return results(L, text.finish());
}

int toCodePoints(lua_State* L) {
    const std::string_view text = stringArgument(L, 1)->view();
    const int64_t first = positionArgument(L, 2, 1, text);
    const int64_t last = positionArgument(L, 3, first, text);
    luaL_argcheck(L, first >= 1, 2, "out of range");
    luaL_argcheck(L, last <= std::ssize(text), 3, "out of range");
    if (!makeRoom(L, std::max<int64_t>(last - first + 1, 0)))
        luaL_error(L, "stack overflow (string slice too long)");
    int count = 0;
    for (size_t offset = first - 1; offset < static_cast<size_t>(last); ++count) {
        const Decoded character = decode(text, offset);
        if (character.length == 0)
            raiseInvalid(L);
        push(L, numberOf(character.codePoint));
        offset += character.length;
    }
    return count;
}

int length(lua_State* L) {
    const std::string_view text = stringArgument(L, 1)->view();
    const int64_t first = positionArgument(L, 2, 1, text);
    const int64_t last = positionArgument(L, 3, -1, text);
    luaL_argcheck(L, first >= 1 && first <= std::ssize(text) + 1, 2,
                  "initial position out of string");
    luaL_argcheck(L, last <= std::ssize(text), 3, "final position out of string");
    int count = 0;
    for (int64_t offset = first - 1; offset < last; ++count) {
        const size_t length = decode(text, offset).length;
        if (length == 0)
            return results(L, Value::nil(), numberOf(offset + 1));
        offset += static_cast<int64_t>(length);
    }
    return results(L, numberOf(count));
}

size_t startOfCharacter(std::string_view text, size_t offset) {
    while (offset > 0 && isContinuation(text, offset))
        --offset;
    return offset;
}

size_t afterCharacter(std::string_view text, size_t offset) {
    while (isContinuation(text, ++offset)) {
    }
    return offset;
}

int characterOffset(lua_State* L) {
    const std::string_view text = stringArgument(L, 1)->view();
    int32_t steps = intArgument(L, 2);
    const int64_t from = positionArgument(L, 3, steps >= 0 ? 1 : std::ssize(text) + 1, text);
    luaL_argcheck(L, from >= 1 && from <= std::ssize(text) + 1, 3, "position out of range");
    size_t offset = from - 1;
    if (steps == 0)
        offset = startOfCharacter(text, offset);
    else if (isContinuation(text, offset))
        luaL_error(L, "initial position is a continuation byte");
    else if (steps > 0)
        for (--steps; steps > 0 && offset < text.size(); --steps)
            offset = afterCharacter(text, offset);
    else
        for (; steps < 0 && offset > 0; ++steps)
            offset = startOfCharacter(text, offset - 1);
    return results(L, steps == 0 ? numberOf(static_cast<int64_t>(offset) + 1) : Value::nil());
}

int nextCodePoint(lua_State* L) {
    const std::string_view text = stringArgument(L, 1)->view();
    const int32_t previous = lua_tointeger(L, 2);
    const size_t offset = previous <= 0 ? 0 : afterCharacter(text, previous - 1);
    if (offset >= text.size())
        return 0;
    const Decoded character = decode(text, offset);
    if (character.length == 0 || isContinuation(text, offset + character.length))
        raiseInvalid(L);
    return results(L, numberOf(static_cast<int64_t>(offset) + 1), numberOf(character.codePoint));
}

int codes(lua_State* L) {
    const Value text = Value::of(stringArgument(L, 1));
    return results(L, Value::of(newFunction(L, {nullptr, nextCodePoint})), text, numberOf(0));
}

constexpr Export kExports[] = {
    {"char", fromCodePoints}, {"codepoint", toCodePoints}, {"codes", codes},
    {"len", length},          {"offset", characterOffset},
};

} // namespace
} // namespace kalua::vm::lib

int luaopen_utf8(lua_State* L) {
    KALUA_ENTER(luaopen_utf8, L);
    using namespace kalua::vm;
    using namespace std::string_view_literals;
    lib::openLibrary(L, LUA_UTF8LIBNAME, lib::kExports);
    lib::setField(L, "charpattern", lib::makeString(L, "[\0-\x7F\xC2-\xF4][\x80-\xBF]*"sv));
    return 1;
}
