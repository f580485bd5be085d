#pragma once

#include "kalua/CodeGen.h"

namespace kalua::cli {

/// Creates /tmp/perf-PID.map, where Linux `perf` looks for the names of generated code, and gives
/// the function that adds one.
decltype(JitOptions::onInstall) openPerfMap();

} // namespace kalua::cli
