// The arm64 instructions that refer to a label, which are encoded by hand.
#pragma once

#include "emit/CodeLayout.h"

#include <string>

namespace kalua::backend::a64 {

/// By hardware number.
inline constexpr std::array<std::string_view, 14> kConditionNames = {
    "eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"};

uint32_t gapSize(const Gap& gap, int64_t distance);
uint32_t writeGap(const Gap& gap, int64_t distance, uint8_t* out);
std::string gapText(const Gap& gap);

} // namespace kalua::backend::a64
