// All of the type syntax is checked, but only what can give a hint is kept.
#pragma once

#include "syntax/ParserState.h"

namespace kalua::vm::syntax {

struct TypeOrPack {
    const Type* first = nullptr;
    bool isPack = false;
    bool isSingle = true; ///< `(T)` is both a pack and a type
};

const Type* parseAnnotation(ParserState& parser);
void parseVarargAnnotation(ParserState& parser);
const Type* parseType(ParserState& parser);
TypeOrPack parseTypeOrPack(ParserState& parser);
bool acceptTypeInstantiation(ParserState& parser);
void parseGenerics(ParserState& parser, bool allowDefaults);

/// An alias or a type function, from the word `type`. The latter leaves an empty statement at
/// `start`, which coverage counts.
void parseTypeDeclaration(ParserState& parser, Position start, Statements& out);

} // namespace kalua::vm::syntax
