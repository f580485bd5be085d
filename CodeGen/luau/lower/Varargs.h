// `...`, `select` and `unpack`. The extra arguments of an inlined call are slots like any others;
// those of the function itself lie below its frame.
#pragma once

#include "graph/Values.h"

namespace kalua::jit {

void vararg(Graph& g);
/// A call of `unpack` on these registers, if it makes a whole table an open list.
bool unpackInPlace(Graph& g, std::span<const int> registers);
/// `select` on these registers, if its results can be named.
std::optional<std::vector<Operand>> selectFromSlots(Graph& g, std::span<const int> registers,
                                                    int wanted);

} // namespace kalua::jit
