// Inlining of metamethods. The interpreter notes the Luau function that an instruction last called,
// and the layout of the metatable that had it. After an exit from within, the driver finishes the
// instruction with the function's result. Each `inline` function tells whether it did.
#pragma once

#include "lower/Inliner.h"

namespace kalua::jit {

/// The interpreter calls a metamethod through C, and raises the error for too many such calls.
void guardRoomForHandler(Graph& g);
/// That the left operand is a number, and so leaves the operator to the right one.
void guardPlainNumber(Graph& g, const Operand& operand);

bool inlineMetamethod(Graph& g, Inliner& inliner, vm::Metamethod method, const Operand& a,
                      const Operand& b);
/// For a `..` of just two operands.
bool inlineJoinHandler(Graph& g, Inliner& inliner, const Operand& a, const Operand& b);
bool inlineComparison(Graph& g, Inliner& inliner, vm::Metamethod method, const Operand& a,
                      const Operand& b, bool jumpsIf);
bool inlineLengthHandler(Graph& g, Inliner& inliner, const Operand& object);
bool inlineAccessHandler(Graph& g, Inliner& inliner, const Operand& object, const Operand& key,
                         bool isStore = false);
bool inlineCallHandler(Graph& g, Inliner& inliner, int arguments, int wanted);

} // namespace kalua::jit
