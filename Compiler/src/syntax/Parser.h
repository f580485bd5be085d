// A recursive-descent parser that resolves names as it goes and stops at the first error. It bounds
// the height of the tree (see TreeHeight.h), so whatever walks the tree may recurse freely.
#pragma once

#include "syntax/Ast.h"

namespace kalua::vm::syntax {

/// Fills in `chunk`, or throws a SourceError.
void parseChunk(std::string_view source, Chunk& chunk);

} // namespace kalua::vm::syntax
