#pragma once

#include "Module.h"

namespace wasm {

/// Validates the body of a function, and builds its IR. Each function's Symbol is its index.
/// `bridges` has one for each type if the module shares references: see Bridges.h.
void translateFunction(const Module& module, uint32_t function, std::span<const ir::Symbol> bridges,
                       ir::Builder& ir);

} // namespace wasm
