// Loads of named fields and globals. From the most knowledge to the least, a load comes from a
// virtual object, from a place in a constant table, from a slot of a shape that the site has met,
// or through an inline cache or a search. Userdata.h has those from the host's objects.
#pragma once

#include "lower/Inliner.h"

namespace kalua::jit {

void getField(Graph& g, Inliner& inliner, Operand object, bool isMethod);
void getGlobal(Graph& g, Inliner& inliner);

} // namespace kalua::jit
