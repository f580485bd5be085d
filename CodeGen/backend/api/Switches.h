// Builds a switch from comparisons and jump tables.
#pragma once

#include "ir/Builder.h"

namespace kalua::backend {

struct Case {
    uint32_t value;
    BlockId target;
};

/// Ends the builder's block, which stays the current one. The cases are sorted and distinct.
void buildSwitch(Builder& builder, Value value, std::span<const Case> cases, BlockId otherwise);

} // namespace kalua::backend
