#pragma once

#include "kalua/Target.h"

namespace kalua::backend {

using kalua::Cpu;
using kalua::isX64;
using kalua::kHostTarget;
using kalua::Target;

/// Whether this machine can run code that was generated with these choices.
bool canRun(Target target, Cpu cpu);

} // namespace kalua::backend
