// Checking the types of values, changing their forms, and loading and storing them.
#pragma once

#include "graph/Attempt.h"

namespace kalua::jit {

// Forms. These may allocate a box.

Ssa boxed(Graph& g, const Operand& operand);
/// The value as it is best stored: a float stays in its register file.
Ssa storable(Graph& g, const Operand& operand);
Ssa integerOf(Graph& g, const Operand& operand);
/// Into the form of `to`, which must be able to hold it.
Ssa convert(Graph& g, const Operand& operand, const Operand& to);
/// For a double that was loaded as `alias::kBuffers`, and may be any NaN.
Operand canonical(Graph& g, Ssa number);

// Checks. If the attempt exits, the state learns what they found.

Ssa requirePointer(Graph& g, Attempt& attempt, const Operand& operand, Types type);
Ssa guardPointer(Graph& g, const Operand& operand, Types type);
Ssa requireNumber(Graph& g, Attempt& attempt, const Operand& operand);
Ssa guardNumber(Graph& g, const Operand& operand);
/// The same where a NaN is to be expected, which that may refuse.
Ssa guardAnyNumber(Graph& g, const Operand& operand);
Ssa requireLanes(Graph& g, Attempt& attempt, const Operand& operand);
Ssa requireInteger(Graph& g, Attempt& attempt, const Operand& operand);
Ssa requireIndex(Graph& g, Attempt& attempt, const Operand& operand);
Operand guardInt32(Graph& g, const Operand& operand, Reason reason = Reason::Range);
/// Whether the value that `reg` has at instruction `pc` is worth a guard that it is whole.
bool isWorthKeepingWhole(Graph& g, int pc, int reg);
/// As `guardInt32` for what is not known to be whole yet; the state learns it.
Operand learnWhole(Graph& g, const Operand& operand);
void requireNoMetamethod(Graph& g, Attempt& attempt, Ssa table, vm::Metamethod method);

/// Loads the current instruction's result, in the form that its first use is likely to want.
Operand loadValue(Graph& g, const backend::Memory& memory);
/// Stores `bits`, the storable form of `value`, in a part of `owner`, with the write barrier.
void storeValue(Graph& g, const backend::Memory& memory, Ssa owner, const Operand& value, Ssa bits);

} // namespace kalua::jit
