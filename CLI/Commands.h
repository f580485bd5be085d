#pragma once

#include "Options.h"

namespace kalua::cli {

/// Also `explain`.
ExitStatus runCommand(const Options& options);
ExitStatus compileCommand(const Options& options);
ExitStatus diffCommand(const Options& options);
ExitStatus irCommand(const Options& options);

} // namespace kalua::cli
