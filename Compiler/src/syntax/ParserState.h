// The parts of the parser. The rules of the grammar are functions over them, in the Parse files.
#pragma once

#include "syntax/Exports.h"
#include "syntax/TreeHeight.h"

namespace kalua::vm::syntax {

struct ParserState {
    ParserState(std::string_view source, Chunk& chunk) : chunk(chunk), tokens(source) {}
    ParserState(const ParserState&) = delete;
    ParserState& operator=(const ParserState&) = delete;

    Chunk& chunk;
    TokenStream tokens;
    TreeHeight height{tokens};
    TreeBuilder tree{chunk};
    NameResolver names{chunk, tree};
    Exports exports{chunk, tree, names};
    Function* latestFunction = nullptr; ///< for the table field or the attributes around it
    int blockDepth = 0;
};

} // namespace kalua::vm::syntax
