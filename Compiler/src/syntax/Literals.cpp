#include "syntax/Literals.h"

#include "system/Decimals.h"

#include <algorithm>
#include <charconv>
#include <limits>

namespace kalua::vm::syntax {
namespace {

/// Reads all of `text`, or reports an invalid argument.
template <typename Number, typename... Base>
std::errc readAll(std::string_view text, Number& number, Base... base) {
    const char* end = text.data() + text.size();
    const std::from_chars_result result = std::from_chars(text.data(), end, number, base...);
    return result.ptr == end ? result.ec : std::errc::invalid_argument;
}

std::errc readAll(std::string_view text, double& number) {
    const std::from_chars_result result = system::readDouble(text, number, false);
    return result.ptr == text.data() + text.size() ? result.ec : std::errc::invalid_argument;
}

/// Removes a `0x` or a `0b`.
int takeBase(std::string_view& digits) {
    if (digits.size() < 2 || digits[0] != '0')
        return 10;
    const char mark = digits[1];
    const int base = mark == 'x' || mark == 'X' ? 16 : mark == 'b' || mark == 'B' ? 2 : 10;
    if (base != 10)
        digits.remove_prefix(2);
    return base;
}

/// For a decimal that no double comes near, tells whether it is too large or too small.
bool isHuge(std::string_view decimal) {
    const size_t mark = std::min(decimal.find_first_of("eE"), decimal.size());
    const auto point = static_cast<double>(std::min(decimal.find('.'), mark));
    const auto firstDigit = static_cast<double>(decimal.find_first_of("123456789"));
    double exponent = 0;
    for (const char c : decimal.substr(mark))
        if (isDigit(c))
            exponent = exponent * 10 + (c - '0');
    const bool negative = decimal.find('-') != std::string_view::npos;
    return point - firstDigit + (negative ? -exponent : exponent) > 0;
}

int64_t integerOf(std::string_view digits, int base, Position position) {
    uint64_t bits = 0;
    const std::errc status = readAll(digits, bits, base);
    if (status == std::errc::invalid_argument)
        fail(position, {"Malformed integer"});
    if (status != std::errc{} || (base == 10 && bits > INT64_MAX))
        fail(position, {"Integer overflow"});
    return static_cast<int64_t>(bits);
}

void appendUtf8(std::string& out, uint32_t code) {
    const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    const uint32_t lead = trailing == 0 ? 0 : 0xFF80U >> trailing;
    out += static_cast<char>(lead | code >> (6 * trailing));
    for (int i = trailing - 1; i >= 0; --i)
        out += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
}

/// Decodes the escape at the start of `rest`, whose backslash is gone, and removes it.
bool takeEscape(std::string_view& rest, std::string& out) {
    const char c = rest[0];
    uint32_t code = 0;
    size_t length = 1;
    if (isDigit(c)) {
        while (length < 3 && length < rest.size() && isDigit(rest[length]))
            ++length;
        if (readAll(rest.substr(0, length), code) != std::errc{} || code > 255)
            return false;
        out += static_cast<char>(code);
    } else if (c == 'x') {
        length = 3;
        if (rest.size() < length || readAll(rest.substr(1, 2), code, 16) != std::errc{})
            return false;
        out += static_cast<char>(code);
    } else if (c == 'u') {
        const size_t close = rest.find('}');
        if (!rest.starts_with("u{") || close == std::string_view::npos ||
            readAll(rest.substr(2, close - 2), code, 16) != std::errc{} || code > 0x10FFFF)
            return false;
        length = close + 1;
        appendUtf8(out, code);
    } else if (c == 'z') {
        while (length < rest.size() && isSpace(rest[length]))
            ++length;
    } else if (c == '\r') {
        length = rest.starts_with("\r\n") ? 2 : 1;
        out += '\n';
    } else {
        const size_t control = std::string_view("abfnrtv").find(c);
        out += control == std::string_view::npos ? c : "\a\b\f\n\r\t\v"[control];
    }
    rest.remove_prefix(length);
    return true;
}

std::string_view longStringOf(std::string_view content, std::string& buffer) {
    if (content.starts_with("\r\n"))
        content.remove_prefix(2);
    else if (content.starts_with('\n'))
        content.remove_prefix(1);
    if (content.find('\r') == std::string_view::npos)
        return content;
    for (; !content.empty(); content.remove_prefix(1))
        if (!content.starts_with("\r\n"))
            buffer += content[0];
    return buffer;
}

} // namespace

std::variant<double, int64_t> numberOf(const Token& token) {
    std::string text(token.text);
    std::erase(text, '_');
    std::string_view digits = text;
    const int base = takeBase(digits);
    if (digits.ends_with('i'))
        return integerOf(digits.substr(0, digits.size() - 1), base, token.position);

    uint64_t bits = UINT64_MAX; // stays so if there are too many
    double number = 0;
    const std::errc status = base == 10 ? readAll(digits, number) : readAll(digits, bits, base);
    if (status == std::errc::invalid_argument)
        fail(token.position, {"Malformed number"});
    if (base != 10)
        return static_cast<double>(bits);
    if (status == std::errc{})
        return number;
    return isHuge(digits) ? std::numeric_limits<double>::infinity() : 0.0;
}

std::string_view stringOf(const Token& token, std::string& buffer) {
    std::string_view rest = contentOf(token);
    buffer.clear();
    if (token.kind == TokenKind::LongString)
        return longStringOf(rest, buffer);
    size_t backslash = rest.find('\\');
    if (backslash == std::string_view::npos)
        return rest;
    for (; backslash != std::string_view::npos; backslash = rest.find('\\')) {
        buffer += rest.substr(0, backslash);
        rest.remove_prefix(backslash + 1);
        if (!takeEscape(rest, buffer))
            fail(token.position,
                 {token.kind == TokenKind::QuotedString ? "String" : "Interpolated string",
                  " literal contains malformed escape sequence"});
    }
    return buffer += rest;
}

} // namespace kalua::vm::syntax
