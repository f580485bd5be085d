// Turning a native frame into the interpreter's frames for the same moment.
//
// The translator laid its slots out as the interpreter's stack, headers of inlined calls included,
// so there is little to work out here. A snapshot has a recipe for each slot: a constant word, a
// value of the safepoint in one of the translator's forms, or an object that escape analysis
// removed, whose parts have recipes in turn. All values are made before any is written, since the
// spill slots that they come from lie where the registers go. If memory runs out meanwhile, the
// error is raised from a native frame that is still whole.
#pragma once

#include "code/NativeCode.h"

namespace kalua::jit {

/// Rewrites the top frame, which is stopped at `safepoint` with its registers saved. Afterwards
/// `L->pc` is the instruction to run next. The frame's own header is left as it is.
void rewriteFrame(lua_State* L, const NativeCode& code, const backend::Safepoint& safepoint);
/// The same, but only as far as the header of the inlined `pcall` at `catcher`.
void rewriteFrameBelow(lua_State* L, const NativeCode& code, const backend::Safepoint& safepoint,
                       const Position& catcher);

} // namespace kalua::jit
