#include "report/Text.h"

#include <fmt/core.h>

#include <bit>

namespace kalua::cli {

namespace {

/// A slow path that ran fewer times gets no remark.
constexpr uint64_t kFewestFallbacks = 8;

/// The bytes of the first character, or 0 if it is invalid or a control character.
size_t printableLength(std::string_view text) {
    const auto first = static_cast<unsigned char>(text[0]);
    const auto length = size_t(std::countl_one(first));
    if (length == 0)
        return first >= ' ' && first != 0x7f ? 1 : 0;
    if (length == 1 || length > 4 || length > text.size())
        return 0;
    char32_t code = first & (0x7f >> length);
    for (const unsigned char next : text.substr(1, length - 1)) {
        if (std::countl_one(next) != 1)
            return 0;
        code = code << 6 | (next & 0x3f);
    }
    // The smallest for two bytes leaves out the C1 controls.
    const char32_t smallest = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
    return code >= smallest && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

size_t widthOf(const std::string& text) {
    return std::ranges::count_if(
        text, [](unsigned char c) { return std::countl_one(c) != 1; });
}

} // namespace

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const size_t length = printableLength(text);
        if (length != 0)
            result += text.substr(0, length);
        else
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        text.remove_prefix(std::max<size_t>(length, 1));
    }
    return result;
}

std::string formatTable(const std::vector<Row>& rows, size_t textColumns) {
    std::vector<size_t> widths(rows.front().size());
    for (const Row& row : rows)
        for (size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], widthOf(row[column]));

    std::string text;
    for (const Row& row : rows) {
        for (size_t column = 0; column < row.size(); ++column) {
            const std::string padding(widths[column] - widthOf(row[column]), ' ');
            text += column < textColumns ? row[column] + padding : padding + row[column];
            text += "  ";
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

std::string position(std::string_view source, int line) {
    return printable(source) + (line < 0 ? "" : fmt::format(":{}", line));
}

std::string functionName(const FunctionStats& function) {
    if (!function.name.empty())
        return printable(function.name);
    return function.id == function.source ? "(main chunk)" : "(anonymous)";
}

std::string functionPosition(const FunctionStats& function) {
    return position(function.source, function.line);
}

std::string reasonFor(const FunctionStats& function) {
    if (function.loopLine < 0)
        return function.reason;
    const std::string loop = fmt::format("loop at {}", function.loopLine);
    return function.reason == "loop" ? loop : fmt::format("{}, {}", loop, function.reason);
}

std::string describe(const Remark& remark) {
    // Any other count is one of compilations.
    const bool ran = remark.kind == Remark::Kind::Exit ||
                     (remark.kind == Remark::Kind::Fallback && remark.count >= kFewestFallbacks);
    return fmt::format("{}: {}{}", toString(remark.kind), printable(remark.message),
                       ran && remark.count > 1 ? fmt::format(" ({} times)", remark.count) : "");
}

std::string countOf(size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string percent(double share) {
    return fmt::format("{:.1f}%", 100 * share);
}

} // namespace kalua::cli
