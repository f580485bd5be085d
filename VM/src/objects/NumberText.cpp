// Numbers to text and back.
#include "objects/Strings.h"
#include "system/Decimals.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace kalua::vm {

namespace {

/// Beyond these powers of ten, a number is written with an exponent.
constexpr int kLowestPlain = -6;
constexpr int kHighestPlain = 20;

/// Lays out "d.ddde+XX" without its exponent.
char* writePlain(char* out, std::string_view mantissa, int exponent) {
    if (exponent < 0) {
        out = std::copy_n("0.", 2, out);
        out = std::fill_n(out, -exponent - 1, '0');
    }
    int whole = exponent < 0 ? -1 : exponent + 1;
    for (const char digit : mantissa) {
        if (digit == '.')
            continue;
        if (whole-- == 0)
            *out++ = '.';
        *out++ = digit;
    }
    return std::fill_n(out, std::max(whole, 0), '0');
}

/// For digits that no double can hold: whether they are too large, rather than too small.
bool isTooLarge(std::string_view text, bool isHex) {
    const size_t mark = text.find_first_of(isHex ? "pP" : "eE");
    const std::string_view digits = text.substr(0, mark);
    const size_t point = std::min(digits.find('.'), digits.size());
    double magnitude =
        static_cast<double>(point) - static_cast<double>(digits.find_first_not_of("0."));
    if (mark != std::string_view::npos)
        magnitude += parseNumber(text.substr(mark + 1)).value_or(0) / (isHex ? 4 : 1);
    return magnitude > 0;
}

} // namespace

std::string_view formatNumber(double number, NumberText& room) {
    char* const first = room.data();
    char* const last = first + room.size();
    if (std::isnan(number))
        return "nan";
    if (std::isinf(number))
        return number > 0 ? "inf" : "-inf";
    if (std::fabs(number) < 0x1p53 && number == std::trunc(number) && number != 0)
        return {first, std::to_chars(first, last, static_cast<int64_t>(number)).ptr};

    char* out = first;
    if (std::signbit(number))
        *out++ = '-';
    NumberText scratch;
    const std::string_view scientific(
        scratch.data(), std::to_chars(scratch.data(), scratch.data() + scratch.size(),
                                      std::fabs(number), std::chars_format::scientific)
                            .ptr);
    const size_t mark = scientific.find('e');
    int exponent = 0;
    std::from_chars(&scientific[mark + 2], scientific.data() + scientific.size(), exponent);
    if (scientific[mark + 1] == '-')
        exponent = -exponent;
    if (exponent < kLowestPlain || exponent > kHighestPlain)
        return {first, std::copy(scientific.begin(), scientific.end(), out)};
    return {first, writePlain(out, scientific.substr(0, mark), exponent)};
}

std::optional<double> parseNumber(std::string_view text) {
    // Most are a few digits and nothing else.
    uint32_t whole = 0;
    if (const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), whole);
        error == std::errc() && stop == text.data() + text.size())
        return whole;

    constexpr std::string_view space = " \t\n\v\f\r";
    text = text.substr(0, text.find('\0'));
    text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
    text = text.substr(0, text.find_last_not_of(space) + 1);

    const bool isNegative = text.starts_with('-');
    if (isNegative || text.starts_with('+'))
        text.remove_prefix(1);
    const bool isHex = text.starts_with("0x") || text.starts_with("0X");
    if (isHex)
        text.remove_prefix(2);
    if (text.empty() || text[0] == '-' || (isHex && text.find_first_of("nN") != text.npos))
        return std::nullopt;

    double number = 0;
    const auto [stop, error] = system::readDouble(text, number, isHex);
    if (stop != text.data() + text.size())
        return std::nullopt;
    if (error == std::errc::result_out_of_range)
        number = isTooLarge(text, isHex) ? HUGE_VAL : 0;
    return Value::canonical(isNegative ? -number : number).asNumber();
}

} // namespace kalua::vm
