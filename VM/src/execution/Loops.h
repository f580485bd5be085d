// The starts of `for` loops.
#pragma once

#include "objects/State.h"

namespace kalua::vm {

/// An iteration's three registers are a function, its state and its control value. For a table
/// that is walked directly, they are one of these marks, the table, and a Cursor as raw bits (which
/// read as a tiny number).
inline constexpr Value kWalksTable = Value::nil();
inline constexpr Value kWalksItems = Value::boolean(false);

/// These rewrite the three values at `L->base + first`, or raise an error.
void prepareNumericLoop(lua_State* L, ptrdiff_t first);
void prepareIteration(lua_State* L, ptrdiff_t first);

inline bool isInRange(double index, double limit, double step) {
    return step > 0 ? index <= limit : limit <= index;
}

} // namespace kalua::vm
