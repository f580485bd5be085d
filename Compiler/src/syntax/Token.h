#pragma once

#include "syntax/Source.h"

namespace kalua::vm::syntax {

// clang-format off
enum class TokenKind : uint8_t {
    EndOfFile, Name, Number, QuotedString, LongString, Attribute, AttributeList,

    // The pieces of `a{x}b{y}c` are an opening, a middle and a closing. `a` is plain.
    InterpolationPlain, InterpolationOpening, InterpolationMiddle, InterpolationClosing,

    And, Break, Do, Else, Elseif, End, False, For, Function, If, In, Local, Nil, Not, Or, Repeat,
    Return, Then, True, Until, While,

    Plus, Minus, Star, Slash, DoubleSlash, Percent, Caret, DoubleDot, Hash,
    PlusAssign, MinusAssign, StarAssign, SlashAssign, DoubleSlashAssign, PercentAssign,
    CaretAssign, DoubleDotAssign, Assign,
    Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual,
    LeftParen, RightParen, LeftBrace, RightBrace, LeftBracket, RightBracket,
    Dot, Ellipsis, Comma, Semicolon, Colon, DoubleColon, Arrow, Pipe, Ampersand, Question, Bang,

    // Faults are tokens too, since what to say about one depends on where the parser meets it.
    Stray, UnfinishedString, UnfinishedComment, DoubleBrace,
};
// clang-format on

struct Token {
    TokenKind kind = TokenKind::EndOfFile;
    Position position;
    std::string_view text; ///< as written, with any delimiters
};

/// How a keyword or a symbol is written.
std::string_view spellingOf(TokenKind kind);

/// The keyword that `word` is, or else Name.
TokenKind kindOfWord(std::string_view word);

/// The longest symbol that `text` starts with, or else Stray.
TokenKind kindOfSymbol(std::string_view text);

/// The text of a string or of a piece of an interpolation, less its delimiters.
std::string_view contentOf(const Token& token);

/// The token as an error message names it.
std::string describe(const Token& token);

} // namespace kalua::vm::syntax
