// Arithmetic on numbers and vectors.
#pragma once

#include "lower/Inliner.h"

namespace kalua::jit {

/// `isConstantPower` allows the shortcuts that the interpreter takes for a constant exponent.
void arithmetic(Graph& g, Inliner& inliner, vm::Metamethod method, Operand a, Operand b,
                bool isConstantPower);
/// In integers, if the operands' ranges prove that exact.
std::optional<Operand> wholeArithmetic(VmBuilder& ir, vm::Metamethod method, const Operand& a,
                                       const Operand& b);
Ssa power(VmBuilder& ir, Ssa base, const Operand& exponent, bool isConstantPower);

} // namespace kalua::jit
