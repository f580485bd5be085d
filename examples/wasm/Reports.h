// What the runner can say about the code that it generated.
#pragma once

#include "kalua/Backend.h"

#include <ostream>

namespace wasm {

/// The totals, the backend's counters, and the largest functions or else those named `function`.
void printStatistics(std::ostream& out, const kalua::ir::ModuleCode& code,
                     const std::string& function);

/// Whichever listings were compiled, of all functions or else of those named `function`.
void printListings(std::ostream& out, const kalua::ir::ModuleCode& code,
                   const std::string& function);

} // namespace wasm
