// The jumps that compare two values. Each is taken if its outcome is `jumpsIf`.
#pragma once

#include "lower/Inliner.h"

namespace kalua::jit {

void compareOrder(Graph& g, Inliner& inliner, vm::Metamethod method, Operand a, Operand b,
                  bool jumpsIf);
void compareEqual(Graph& g, Inliner& inliner, Operand a, Operand b, bool jumpsIf);

} // namespace kalua::jit
