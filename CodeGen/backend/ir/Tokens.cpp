#include "ir/Tokens.h"

#include "ir/Parser.h"
#include "support/Text.h"

namespace kalua::backend {

void Token::fail(const std::string& message) const {
    throw ParseError(toChars(line) + ':' + toChars(column) + ": " + message);
}

std::string Token::describe() const {
    constexpr size_t kLongestShown = 40;
    switch (kind) {
    case Kind::LineEnd: return "the end of the line";
    case Kind::TextEnd: return "the end of the text";
    default:
        return '`' +
               escaped(text.substr(0, kLongestShown),
                       [](unsigned char byte) { return byte > 0x7f; }) +
               (text.size() > kLongestShown ? "...`" : "`");
    }
}

std::string Token::unquote() const {
    std::string bytes;
    for (std::string_view rest = text.substr(1, text.size() - 2); !rest.empty();) {
        auto byte = static_cast<uint8_t>(rest[0]);
        const size_t length = byte == '\\' ? 4 : 1;
        if (byte == '\\' &&
            (rest.size() < length || rest[1] != 'x' ||
             std::from_chars(rest.data() + 2, rest.data() + 4, byte, 16).ptr != rest.data() + 4))
            fail("the only escape in a string is \\xNN");
        bytes += static_cast<char>(byte);
        rest.remove_prefix(length);
    }
    return bytes;
}

std::vector<Token> tokenize(std::string_view text) {
    std::vector<Token> tokens;
    uint32_t line = 1;
    size_t lineStart = 0;
    size_t at = 0;
    const auto take = [&](Token::Kind kind, size_t end) {
        end = std::min(end, text.size());
        tokens.push_back(
            {kind, text.substr(at, end - at), line, static_cast<uint32_t>(at - lineStart + 1)});
        at = end;
    };

    while (at < text.size()) {
        switch (text[at]) {
        case ' ':
        case '\t':
        case '\r': ++at; break;
        case ';': at = std::min(text.find('\n', at), text.size()); break;
        case '\n':
            if (!tokens.empty() && tokens.back().kind != Token::Kind::LineEnd)
                take(Token::Kind::LineEnd, at);
            lineStart = ++at;
            ++line;
            break;
        case '(':
        case ')':
        case '{':
        case '}':
        case ',':
        case '=': take(Token::Kind::Punctuation, at + 1); break;
        case '"': {
            const size_t end = std::min(text.find_first_of("\"\n", at + 1), text.size());
            take(Token::Kind::String, end + 1);
            if (end == text.size() || text[end] != '"')
                tokens.back().fail("the string does not end on its line");
            break;
        }
        default: take(Token::Kind::Word, text.find_first_of(" \t\r\n;(){},=\"", at));
        }
    }
    if (tokens.empty() || tokens.back().kind != Token::Kind::LineEnd)
        take(Token::Kind::LineEnd, at);
    take(Token::Kind::TextEnd, at);
    return tokens;
}

} // namespace kalua::backend
