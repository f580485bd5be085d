// `pcall` in line. It has a frame for the interpreter and for tracebacks, but none natively.
#pragma once

#include "lower/Inliner.h"

namespace kalua::jit {

/// Gives the current instruction's `pcall` its header, and a position, which is the result.
int32_t enterPcall(Graph& g);
/// For the real call that an inlined `pcall` makes.
backend::CallInfo describeProtectedCall(Graph& g);
bool inlineProtectedCall(Graph& g, Inliner& inliner, std::span<const int> registers, int wanted);

} // namespace kalua::jit
