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

Lexer::Lexer(std::string_view text) : source_(text) {
    if (source_.size() > kMaxSourceBytes)
        fail({}, {"Source text is larger than the limit of 1 GB"});
    if (looksLikeUtf16(source_))
        fail({}, {"Source text is encoded as UTF-16; save it as UTF-8"});
    // Hosts pass the size of a C string with its terminator, or that of a padded buffer.
    source_ = source_.substr(0, source_.find_last_not_of('\0') + 1);
    if (source_.starts_with("\xEF\xBB\xBF"))
        source_.remove_prefix(3);
    if (source_.starts_with("#!"))
        skipLine();
}

Token Lexer::next() {
    for (;;) {
        while (isSpace(peek()))
            advance();
        const size_t start = offset_;
        const Position position{line_, static_cast<int32_t>(offset_ - lineStart_ + 1)};
        if (peek() != '-' || peek(1) != '-') {
            const TokenKind kind = scan();
            return {kind, position, source_.substr(start, offset_ - start)};
        }
        offset_ += 2;
        if (const int level = longBracketLevel(); level < 0)
            skipLine();
        else if (!skipLongBracket(level))
            return {TokenKind::UnfinishedComment, position, source_.substr(start)};
    }
}

void Lexer::advance() {
    if (source_[offset_++] == '\n') {
        ++line_;
        lineStart_ = offset_;
    }
}

void Lexer::skipLine() {
    while (!atEnd() && !endsLine(source_[offset_]))
        ++offset_;
}

void Lexer::skipWord() {
    while (startsWord(peek()) || isDigit(peek()))
        ++offset_;
}

void Lexer::skipEscape() {
    ++offset_;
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
    offset_ += level + 2;
    while (!atEnd()) {
        const char c = peek();
        advance();
        if (c != ']')
            continue;
        int signs = 0;
        for (; peek() == '='; ++offset_)
            ++signs;
        if (signs == level && peek() == ']') {
            ++offset_;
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
        const size_t start = offset_;
        skipWord();
        return kindOfWord(source_.substr(start, offset_ - start));
    }
    if (isDigit(c) || (c == '.' && isDigit(peek(1))))
        return scanNumber();

    switch (c) {
    case '"':
    case '\'': return scanQuotedString();
    case '`': return scanInterpolation(InterpolationOpening, InterpolationPlain);
    case '{': braces_.push_back(false); break;
    case '}':
        if (!braces_.empty()) {
            const bool resumesString = braces_.back();
            braces_.pop_back();
            if (resumesString)
                return scanInterpolation(InterpolationMiddle, InterpolationClosing);
        }
        break;
    case '[':
        if (const int level = longBracketLevel(); level >= 0)
            return skipLongBracket(level) ? LongString : UnfinishedString;
        if (peek(1) == '=') {
            offset_ += 2;
            return UnfinishedString;
        }
        break;
    case '@':
        if (peek(1) == '[')
            break;
        ++offset_;
        if (startsWord(peek()))
            skipWord();
        return Attribute;
    default: break;
    }

    const TokenKind kind = kindOfSymbol(source_.substr(offset_));
    if (kind != Stray) {
        offset_ += spellingOf(kind).size();
        return kind;
    }
    ++offset_;
    while ((c & 0x80) != 0 && (peek() & 0xC0) == 0x80)
        ++offset_;
    return Stray;
}

/// Takes letters too, so that `12ab` is one malformed number.
TokenKind Lexer::scanNumber() {
    while (isDigit(peek()) || peek() == '.' || peek() == '_')
        ++offset_;
    if ((peek() == 'e' || peek() == 'E') && (peek(1) == '+' || peek(1) == '-'))
        offset_ += 2;
    skipWord();
    return TokenKind::Number;
}

TokenKind Lexer::scanQuotedString() {
    const char quote = source_[offset_++];
    while (!atEnd() && !endsLine(peek()))
        if (peek() == '\\')
            skipEscape();
        else if (source_[offset_++] == quote)
            return TokenKind::QuotedString;
    return TokenKind::UnfinishedString;
}

TokenKind Lexer::scanInterpolation(TokenKind beforeBrace, TokenKind beforeBacktick) {
    ++offset_;
    while (!atEnd() && !endsLine(peek())) {
        if (peek() == '\\') {
            if (peek(1) == 'u' && peek(2) == '{')
                offset_ += 3;
            else
                skipEscape();
            continue;
        }
        const char c = source_[offset_++];
        if (c == '`')
            return beforeBacktick;
        if (c == '{') {
            braces_.push_back(true);
            return peek() == '{' ? TokenKind::DoubleBrace : beforeBrace;
        }
    }
    return TokenKind::UnfinishedString;
}

} // namespace kalua::vm::syntax
