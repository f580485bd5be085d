#pragma once

#include "Compilation.h"
#include "machine/Isa.h"

namespace kalua::backend {

/// Counts the values that are live at each hot node, between selection and allocation.
RegisterPressure measurePressure(Compilation& compilation, const Isa& isa,
                                 const MachineFunction& machine);

} // namespace kalua::backend
