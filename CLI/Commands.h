#pragma once

#include "Options.h"

namespace kalua::cli {

ExitStatus runCommand(const Options& options);
ExitStatus compileCommand(const Options& options);
ExitStatus irCommand(const Options& options);

} // namespace kalua::cli
