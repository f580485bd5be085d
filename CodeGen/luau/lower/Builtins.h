// Builtins in line. In either mode, the name in the source is a hint that is checked once, and so
// are the types of the arguments: a failure leaves for the interpreter, and the next version makes
// a call. builtins/Lowering.h says how to write the lowering of one.
#pragma once

#include "lower/Inliner.h"

namespace kalua::jit {

void builtinPrefix(Graph& g, Inliner& inliner);
/// False if the Call at `call` must be made after all.
bool callBuiltin(Graph& g, Inliner& inliner, vm::Builtin builtin, std::span<const int> registers,
                 int call);

} // namespace kalua::jit
