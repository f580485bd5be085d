#include "syntax/Token.h"

#include <array>
#include <bit>
#include <charconv>
#include <optional>

namespace kalua::vm::syntax {
namespace {

using enum TokenKind;

struct Spelling {
    std::string_view text;
    TokenKind kind;
};

// Rows that share a first character are adjacent, and a symbol comes before its prefixes.
// clang-format off
constexpr auto kSpellings = std::to_array<Spelling>({
    {"and", And}, {"break", Break}, {"do", Do}, {"end", End}, {"else", Else}, {"elseif", Elseif},
    {"false", False}, {"for", For}, {"function", Function}, {"if", If}, {"in", In},
    {"local", Local}, {"nil", Nil}, {"not", Not}, {"or", Or}, {"repeat", Repeat},
    {"return", Return}, {"then", Then}, {"true", True}, {"until", Until}, {"while", While},
    {"+=", PlusAssign}, {"+", Plus}, {"-=", MinusAssign}, {"->", Arrow}, {"-", Minus},
    {"*=", StarAssign}, {"*", Star}, {"//=", DoubleSlashAssign}, {"//", DoubleSlash},
    {"/=", SlashAssign}, {"/", Slash}, {"%=", PercentAssign}, {"%", Percent}, {"^=", CaretAssign},
    {"^", Caret}, {"...", Ellipsis}, {"..=", DoubleDotAssign}, {"..", DoubleDot}, {".", Dot},
    {"==", Equal}, {"=", Assign}, {"~=", NotEqual}, {"<=", LessEqual}, {"<", Less},
    {">=", GreaterEqual}, {">", Greater}, {"::", DoubleColon}, {":", Colon}, {"#", Hash},
    {"(", LeftParen}, {")", RightParen}, {"{", LeftBrace}, {"}", RightBrace}, {"[", LeftBracket},
    {"]", RightBracket}, {",", Comma}, {";", Semicolon}, {"|", Pipe}, {"&", Ampersand},
    {"?", Question}, {"!", Bang}, {"@[", AttributeList},
});
// clang-format on

constexpr auto kFirstRow = [] {
    std::array<uint8_t, 256> rows{};
    rows.fill(kSpellings.size());
    for (size_t row = kSpellings.size(); row-- > 0;)
        rows[static_cast<uint8_t>(kSpellings[row].text[0])] = static_cast<uint8_t>(row);
    return rows;
}();

constexpr auto kTextOfKind = [] {
    std::array<std::string_view, 256> texts{};
    texts.fill("");
    for (const Spelling& spelling : kSpellings)
        texts[static_cast<size_t>(spelling.kind)] = spelling.text;
    return texts;
}();

template <typename Matches>
TokenKind findSpelling(char first, TokenKind otherwise, Matches matches) {
    for (size_t row = kFirstRow[static_cast<uint8_t>(first)];
         row < kSpellings.size() && kSpellings[row].text[0] == first; ++row)
        if (matches(kSpellings[row].text))
            return kSpellings[row].kind;
    return otherwise;
}

std::optional<uint32_t> decodeUtf8(std::string_view bytes) {
    const auto lead = static_cast<uint8_t>(bytes[0]);
    const auto length = static_cast<size_t>(std::countl_one(lead));
    if (length < 2 || length > 4 || bytes.size() < length)
        return std::nullopt;
    uint32_t code = lead & (0x7FU >> length);
    for (const char byte : bytes.substr(1, length - 1))
        code = code << 6 | (byte & 0x3F);
    return code;
}

/// What a word processor or a web page is likely to have replaced with this character.
std::string_view lookalikeOf(uint32_t code) {
    switch (code) {
    case 0x2018:
    case 0x2019: return "'";
    case 0x201C:
    case 0x201D: return "\"";
    case 0x2010:
    case 0x2013:
    case 0x2212: return "-";
    case 0xA0: return " ";
    default: return {};
    }
}

std::string describeNonAscii(std::string_view bytes) {
    const std::optional<uint32_t> code = decodeUtf8(bytes);
    if (!code)
        return "invalid UTF-8 sequence";
    std::array<char, 8> digits{};
    std::string text = "Unicode character U+";
    text.append(digits.data(), std::to_chars(digits.data(), digits.data() + 8, *code, 16).ptr);
    if (const std::string_view lookalike = lookalikeOf(*code); !lookalike.empty())
        text.append(" (did you mean '").append(lookalike).append("'?)");
    return text;
}

} // namespace

std::string_view spellingOf(TokenKind kind) {
    return kTextOfKind[static_cast<size_t>(kind)];
}

TokenKind kindOfWord(std::string_view word) {
    return findSpelling(
        word[0], Name, [&](std::string_view text) { return word == text; });
}

TokenKind kindOfSymbol(std::string_view text) {
    return findSpelling(
        text[0], Stray, [&](std::string_view symbol) { return text.starts_with(symbol); });
}

std::string_view contentOf(const Token& token) {
    const size_t delimiter = token.kind == LongString ? token.text.find('[', 1) + 1 : 1;
    return token.text.substr(delimiter, token.text.size() - 2 * delimiter);
}

std::string describe(const Token& token) {
    const auto quoted = [](char quote, std::string_view text) {
        return std::string(1, quote).append(text).append(1, quote);
    };
    switch (token.kind) {
    case EndOfFile: return "<eof>";
    case QuotedString:
    case LongString: return quoted('"', contentOf(token));
    case InterpolationPlain:
    case InterpolationOpening:
    case InterpolationMiddle:
    case InterpolationClosing: return std::string(token.text);
    case UnfinishedString: return "malformed string";
    case UnfinishedComment: return "unfinished comment";
    case DoubleBrace: return "'{{', which is invalid (did you mean '\\{'?)";
    default: break;
    }
    if (token.text[0] == '\0')
        return "a zero byte";
    return (token.text[0] & 0x80) != 0 ? describeNonAscii(token.text) : quoted('\'', token.text);
}

} // namespace kalua::vm::syntax
