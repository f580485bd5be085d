#include "syntax/Lexer.h"

#include "syntax/Literals.h"

namespace kalua::vm::syntax {
namespace {

constexpr size_t kMaxSourceBytes = size_t{1} << 30;

bool startsWord(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

bool endsLine(char c) {
    return c == '\n' || c == '\r';
}

bool looksLikeUtf16(std::string_view text) {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
        return true;
    return text.size() >= 4 && (text[0] == '\0') != (text[1] == '\0') &&
           (text[0] == '\0' ? text[2] : text[3]) == '\0';
}

} // namespace

Lexer::Lexer(std::string_view text) : source(text) {
    if (source.size() > kMaxSourceBytes)
        fail({}, {"Source text is larger than the limit of 1 GB"});
    if (looksLikeUtf16(source))
        fail({}, {"Source text is encoded as UTF-16; save it as UTF-8"});
    // Hosts pass the size of a C string with its terminator, or that of a padded buffer.
    source = source.substr(0, source.find_last_not_of('\0') + 1);
    if (source.starts_with("\xEF\xBB\xBF"))
        source.remove_prefix(3);
    if (source.starts_with("#!"))
        skipLine();
}

Token Lexer::next() {
    for (;;) {
        while (isSpace(peek()))
            advance();
        const size_t start = offset;
        const Position position{line, static_cast<int32_t>(offset - lineStart + 1)};
        if (peek() != '-' || peek(1) != '-') {
            const TokenKind kind = scan();
            return {kind, position, source.substr(start, offset - start)};
        }
        offset += 2;
        if (const int level = longBracketLevel(); level < 0)
            skipLine();
        else if (!skipLongBracket(level))
            return {TokenKind::UnfinishedComment, position, source.substr(start)};
    }
}

void Lexer::advance() {
    if (source[offset++] == '\n') {
        ++line;
        lineStart = offset;
    }
}

void Lexer::skipLine() {
    while (!atEnd() && !endsLine(source[offset]))
        ++offset;
}

void Lexer::skipWord() {
    while (startsWord(peek()) || isDigit(peek()))
        ++offset;
}

void Lexer::skipEscape() {
    ++offset;
    if (atEnd())
        return;
    const char escaped = peek();
    advance();
    if (escaped == '\r' && peek() == '\n')
        advance();
    while (escaped == 'z' && isSpace(peek()))
        advance();
}

/// The number of equal signs in the `[==[` that starts here, or -1 if none does.
int Lexer::longBracketLevel() const {
    if (peek() != '[')
        return -1;
    int level = 0;
    while (peek(level + 1) == '=')
        ++level;
    return peek(level + 1) == '[' ? level : -1;
}

bool Lexer::skipLongBracket(int level) {
    offset += level + 2;
    while (!atEnd()) {
        const char c = peek();
        advance();
        if (c != ']')
            continue;
        int signs = 0;
        for (; peek() == '='; ++offset)
            ++signs;
        if (signs == level && peek() == ']') {
            ++offset;
            return true;
        }
    }
    return false;
}

TokenKind Lexer::scan() {
    using enum TokenKind;
    if (atEnd())
        return EndOfFile;
    const char c = peek();
    if (startsWord(c)) {
        const size_t start = offset;
        skipWord();
        return kindOfWord(source.substr(start, offset - start));
    }
    if (isDigit(c) || (c == '.' && isDigit(peek(1))))
        return scanNumber();

    switch (c) {
    case '"':
    case '\'': return scanQuotedString();
    case '`': return scanInterpolation(InterpolationOpening, InterpolationPlain);
    case '{': braces.push_back(false); break;
    case '}':
        if (!braces.empty()) {
            const bool resumesString = braces.back();
            braces.pop_back();
            if (resumesString)
                return scanInterpolation(InterpolationMiddle, InterpolationClosing);
        }
        break;
    case '[':
        if (const int level = longBracketLevel(); level >= 0)
            return skipLongBracket(level) ? LongString : UnfinishedString;
        if (peek(1) == '=') {
            offset += 2;
            return UnfinishedString;
        }
        break;
    case '@':
        if (peek(1) == '[')
            break;
        ++offset;
        if (startsWord(peek()))
            skipWord();
        return Attribute;
    default: break;
    }

    const TokenKind kind = kindOfSymbol(source.substr(offset));
    if (kind != Stray) {
        offset += spellingOf(kind).size();
        return kind;
    }
    ++offset;
    while ((c & 0x80) != 0 && (peek() & 0xC0) == 0x80)
        ++offset;
    return Stray;
}

/// Takes letters too, so that `12ab` is one malformed number.
TokenKind Lexer::scanNumber() {
    while (isDigit(peek()) || peek() == '.' || peek() == '_')
        ++offset;
    if ((peek() == 'e' || peek() == 'E') && (peek(1) == '+' || peek(1) == '-'))
        offset += 2;
    skipWord();
    return TokenKind::Number;
}

TokenKind Lexer::scanQuotedString() {
    const char quote = source[offset++];
    while (!atEnd() && !endsLine(peek())) {
        if (peek() == '\\')
            skipEscape();
        else if (source[offset++] == quote)
            return TokenKind::QuotedString;
    }
    return TokenKind::UnfinishedString;
}

TokenKind Lexer::scanInterpolation(TokenKind beforeBrace, TokenKind beforeBacktick) {
    ++offset;
    while (!atEnd() && !endsLine(peek())) {
        if (peek() == '\\') {
            if (peek(1) == 'u' && peek(2) == '{')
                offset += 3;
            else
                skipEscape();
            continue;
        }
        const char c = source[offset++];
        if (c == '`')
            return beforeBacktick;
        if (c == '{') {
            braces.push_back(true);
            return peek() == '{' ? TokenKind::DoubleBrace : beforeBrace;
        }
    }
    return TokenKind::UnfinishedString;
}

} // namespace kalua::vm::syntax
