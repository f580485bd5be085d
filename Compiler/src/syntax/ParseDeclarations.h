// Variables, functions, attributes and exports.
#pragma once

#include "syntax/ParserState.h"

namespace kalua::vm::syntax {

Variables parseVariables(ParserState& parser);

/// What follows `local` or `const`.
const Declaration* parseDeclaration(ParserState& parser, Position start, bool isConst);

const Statement* parseFunctionStatement(ParserState& parser);

/// What follows the keyword and any name.
Function* parseFunction(ParserState& parser, Opener keyword, std::string_view name,
                        bool hasSelf = false);

void parseAttributed(ParserState& parser, Statements& out);
void parseAttributes(ParserState& parser);
void parseExport(ParserState& parser, Statements& out);

} // namespace kalua::vm::syntax
