// Kalua's statistics under upstream's names. They have all of upstream's fields, and more.
#pragma once

#include "kalua/LoweringStats.h"

namespace Luau::CodeGen {

using kalua::BlockLinearizationStats;
using kalua::FunctionStats;
using kalua::FunctionStats_BytecodeSummary;
using kalua::FunctionStats_Enable;
using kalua::FunctionStatsFlags;
using kalua::LoweringStats;

} // namespace Luau::CodeGen
