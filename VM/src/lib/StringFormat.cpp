// `string.format`. Conversions with at most a width, `-`, `0` and a precision for floats go through
// `to_chars`, which is several times as fast as `snprintf`. That does the rest.
#include "execution/Operations.h"
#include "lib/StringLibrary.h"
#include "lib/Text.h"

#include <charconv>
#include <cstdio>

namespace kalua::vm::lib {
namespace {

/// Enough for the largest number with the greatest precision.
constexpr size_t kLongestNumber = 448;

struct Conversion {
    std::string_view modifiers; ///< all between the `%` and the letter
    size_t width = 0;
    int precision = -1;
    bool isLeftAligned = false;
    bool padsWithZeros = false;
    bool hasRareFlag = false;
    char letter = '\0';
};

class Formatter {
public:
    explicit Formatter(lua_State* thread) : L(thread), format_(stringArgument(L, 1)), text_(L) {}

    Value run() {
        const int count = argumentCount(L);
        while (offset_ < format_->size) {
            const char c = format_->bytes[offset_++];
            if (c != '%' || take('%')) {
                text_.add(c);
                continue;
            }
            if (++position_ > count)
                luaL_error(L, "missing argument #%d", position_);
            if (take('*'))
                addAnything();
            else
                add(parse());
        }
        return text_.finish();
    }

private:
    [[nodiscard]] char peek() const {
        return offset_ < format_->size ? format_->bytes[offset_] : '\0';
    }

    bool take(char wanted) {
        const bool found = peek() == wanted;
        offset_ += found ? 1 : 0;
        return found;
    }

    int parseNumber() {
        int number = 0;
        for (int digits = 0; peek() >= '0' && peek() <= '9'; ++digits) {
            if (digits == 2)
                luaL_error(L, "invalid format (width or precision too long)");
            number = number * 10 + format_->bytes[offset_++] - '0';
        }
        return number;
    }

    Conversion parse() {
        constexpr size_t kMostFlags = 5;
        const size_t begin = offset_;
        Conversion conversion;
        while (peek() <= '0')
            if (take('-'))
                conversion.isLeftAligned = true;
            else if (take('0'))
                conversion.padsWithZeros = true;
            else if (take('+') || take(' ') || take('#'))
                conversion.hasRareFlag = true;
            else
                break;
        if (offset_ - begin > kMostFlags)
            luaL_error(L, "invalid format (repeated flags)");
        conversion.width = parseNumber();
        if (take('.'))
            conversion.precision = parseNumber();
        conversion.modifiers = {format_->bytes + begin, offset_ - begin};
        conversion.letter = peek();
        ++offset_;
        return conversion;
    }

    void add(const Conversion& conversion) {
        switch (conversion.letter) {
        case 'd':
        case 'i': return addInteger(conversion, signedArgument(), 10);
        case 'u': return addInteger(conversion, unsignedArgument(), 10);
        case 'o': return addInteger(conversion, unsignedArgument(), 8);
        case 'x':
        case 'X': return addInteger(conversion, unsignedArgument(), 16);
        case 'e':
        case 'E': return addFloat(conversion, std::chars_format::scientific);
        case 'f': return addFloat(conversion, std::chars_format::fixed);
        case 'g':
        case 'G': return addFloat(conversion, std::chars_format::general);
        case 's': return addString(conversion, stringArgument(L, position_)->view());
        case 'q': return addQuoted(stringArgument(L, position_)->view());
        case 'c': {
            const auto character = static_cast<char>(intArgument(L, position_));
            return addPadded(conversion, {&character, 1});
        }
        case '*': luaL_error(L, "'%%*' does not take a form");
        default: luaL_error(L, "invalid option '%%%c' to 'format'", conversion.letter);
        }
    }

    [[nodiscard]] int64_t signedArgument() const {
        const Value value = L->base[position_ - 1];
        return isInteger(value) ? asInteger(value) : toInt64(numberArgument(L, position_));
    }

    [[nodiscard]] uint64_t unsignedArgument() const {
        const Value value = L->base[position_ - 1];
        const double number = isInteger(value) ? 0 : numberArgument(L, position_);
        if (number >= 0x1p63)
            return number < 0x1p64 ? static_cast<uint64_t>(number) : 0;
        return static_cast<uint64_t>(signedArgument());
    }

    void addAnything() {
        const Value value = L->base[position_ - 1];
        if (text_.addText(value))
            return;
        const String* shown = toDisplayString(L, value);
        push(L, Value::of(shown));
        text_.makeOwnRoom();
        text_.add(shown->view());
        --L->top;
    }

    void addPadded(const Conversion& conversion, std::string_view content) {
        if (content.size() >= conversion.width)
            return text_.add(content);
        const size_t padding = conversion.width - content.size();
        text_.repeat(' ', conversion.isLeftAligned ? 0 : padding);
        text_.add(content);
        text_.repeat(' ', conversion.isLeftAligned ? padding : 0);
    }

    void addDigits(const Conversion& conversion, char* begin, char* end) {
        if (conversion.letter < 'a')
            std::transform(begin, end, begin,
                           [](char c) { return static_cast<char>(c >= 'a' ? c - 'a' + 'A' : c); });
        const auto size = static_cast<size_t>(end - begin);
        if (!conversion.padsWithZeros || conversion.isLeftAligned || size >= conversion.width)
            return addPadded(conversion, {begin, size});
        if (*begin == '-')
            text_.add(*begin++);
        text_.repeat('0', conversion.width - size);
        text_.add({begin, end});
    }

    template <typename T>
    void addPrinted(const Conversion& conversion, std::string_view lengthModifier, T value) {
        std::array<char, 16> pattern{'%'};
        char* end = std::ranges::copy(conversion.modifiers, &pattern[1]).out;
        *std::ranges::copy(lengthModifier, end).out = conversion.letter;
        char* room = text_.reserve(kLongestNumber);
        text_.commit(room + std::snprintf(room, kLongestNumber, pattern.data(), value));
    }

    template <typename T>
    void addInteger(const Conversion& conversion, T value, int base) {
        if (conversion.hasRareFlag || conversion.precision >= 0)
            return addPrinted(conversion, "ll", static_cast<long long>(value));
        std::array<char, 24> digits;
        addDigits(conversion, digits.data(),
                  std::to_chars(digits.data(), digits.data() + digits.size(), value, base).ptr);
    }

    /// Each C library has its own words for these.
    void addNonFinite(Conversion conversion, double value) {
        const auto hasFlag = [&](char flag) {
            return conversion.modifiers.find(flag) != std::string_view::npos;
        };
        std::array<char, 4> word{std::signbit(value) ? '-' : hasFlag('+') ? '+' : ' '};
        std::copy_n(std::isnan(value) ? "nan" : "inf", 3, &word[1]);
        const bool hasSign = word[0] != ' ' || hasFlag(' ');
        conversion.padsWithZeros = false;
        addDigits(conversion, &word[hasSign ? 0 : 1], word.data() + word.size());
    }

    void addFloat(const Conversion& conversion, std::chars_format style) {
        const double value = numberArgument(L, position_);
        if (!std::isfinite(value))
            return addNonFinite(conversion, value);
        if (conversion.hasRareFlag)
            return addPrinted(conversion, "", value);
        const int precision = conversion.precision >= 0 ? conversion.precision : 6;
        std::array<char, kLongestNumber> digits;
        addDigits(
            conversion, digits.data(),
            std::to_chars(digits.data(), digits.data() + digits.size(), value, style, precision)
                .ptr);
    }

    void addString(const Conversion& conversion, std::string_view content) {
        // As in C, a zero byte ends a string that is laid out. One longer than any width is not.
        constexpr size_t kWiderThanAny = 100;
        if (conversion.modifiers.empty() ||
            (conversion.precision < 0 && content.size() >= kWiderThanAny))
            return text_.add(content);
        if (conversion.precision >= 0)
            content = content.substr(0, conversion.precision);
        addPadded(conversion, content.substr(0, content.find('\0')));
    }

    void addQuoted(std::string_view content) {
        text_.add('"');
        for (const char c : content) {
            if (c == '"' || c == '\\' || c == '\n')
                text_.add('\\');
            if (c == '\r')
                text_.add("\\r");
            else if (c == '\0')
                text_.add("\\000");
            else
                text_.add(c);
        }
        text_.add('"');
    }

    lua_State* L;
    /// Its bytes may move while `%*` calls a metamethod, so no pointer to them is kept.
    const String* format_;
    size_t offset_ = 0;
    int position_ = 1; ///< of the argument being converted
    TextBuilder text_;
};

} // namespace

int stringFormat(lua_State* L) {
    return results(L, Formatter(L).run());
}

} // namespace kalua::vm::lib
