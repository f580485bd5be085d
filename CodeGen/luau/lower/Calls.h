// Calls and returns.
//
// Native code calls the `entry` of a closure's prototype, whatever its tier, with the closure and
// the argument count in registers and the arguments in the callee's frame. The first result comes
// back in a register, nil if there is none. `L->count` has their number and, if there are several,
// `L->results` points to them. So a call that wants one result has nothing to check or copy.
#pragma once

#include "lower/Inliner.h"

namespace kalua::jit {

void call(Graph& g, Inliner& inliner);
void returnValues(Graph& g, Inliner& inliner);
/// Checks that the register holds a closure of `expected`.
void guardCallee(Graph& g, int function, vm::Proto* expected);
/// A real call, with its results. `known` may be null.
void callFunction(Graph& g, int function, int arguments, int wanted, vm::Proto* known);
/// Its two halves. The first gives the first result.
Ssa makeCall(Graph& g, int function, int arguments, vm::Proto* known, CallKind kind);
void takeResults(Graph& g, int function, Ssa first, int wanted);
/// Calls a C function as a metamethod, and gives its first result. It must have no continuation.
Ssa callHandler(Graph& g, vm::Closure* handler, std::span<const Operand> arguments);
/// Ends the path with the exception of a declared function, as a call of `kind` would have.
void rethrowFrom(Graph& g, Ssa closure, CallKind kind);
/// Copies `count` values from the address that `source` gives to the outgoing area from `slot`.
/// `helper` does the same.
void placeOpenList(Graph& g, Helper helper, Ssa count, int slot,
                   const std::function<Ssa()>& source);
/// Copies registers to the outgoing area from `slot`, and gives their count with any open list.
Ssa passValues(Graph& g, int first, int count, int slot);
/// How far the frame of a function with `...` has been moved up, in slots.
Ssa frameShift(VmBuilder& ir);

} // namespace kalua::jit
