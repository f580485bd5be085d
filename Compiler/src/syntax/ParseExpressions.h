// Operators by precedence, and their operands.
#pragma once

#include "syntax/ParserState.h"

namespace kalua::vm::syntax {

std::optional<BinaryOperator> compoundOperator(TokenStream& tokens);
const Expression* parseExpression(ParserState& parser, int weakestPrecedence = 0);
/// An expression of which only the truth is used.
const Expression* parseCondition(ParserState& parser);
Expressions parseExpressions(ParserState& parser);

/// A name or parentheses, and then any indices and calls.
const Expression* parseSuffixed(ParserState& parser);

bool atArguments(TokenStream& tokens);
Expressions parseArguments(ParserState& parser);
const Expression* parseLiteral(ParserState& parser);

} // namespace kalua::vm::syntax
