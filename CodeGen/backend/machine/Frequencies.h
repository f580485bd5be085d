#pragma once

#include "machine/Machine.h"

namespace kalua::backend {

/// Of a loop, each time that it is entered.
inline constexpr float kTrips = 8;

/// Guesses how often each block and edge runs for each call, from the shape of the graph alone.
void estimateFrequencies(MachineFunction& machine, Arena& scratch);

} // namespace kalua::backend
