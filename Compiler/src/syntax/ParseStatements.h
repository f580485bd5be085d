// Blocks, control flow, calls and assignments.
#pragma once

#include "syntax/ParserState.h"

namespace kalua::vm::syntax {

Block parseBlock(ParserState& parser);
void parseStatements(ParserState& parser, Statements& out);

} // namespace kalua::vm::syntax
