#pragma once

#include "Grammar.h"

namespace mutation {

/// Makes a program whole after parts were moved or put in. A variable that is not in scope becomes
/// one of its sort that is, or else is declared. A `break`, `continue` or `...` that has lost its
/// loop or function becomes something legal.
void bind(Node& program, const Grammar& grammar, Random& random);

} // namespace mutation
