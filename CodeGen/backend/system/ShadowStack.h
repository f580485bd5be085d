#pragma once

namespace kalua::backend::system {

/// Whether the processor checks this thread's returns against a stack of its own, as Intel's CET
/// and Arm's guarded control stack do. Managed code cannot run then: it returns to calls that were
/// made before it was last entered.
bool hasShadowStack();

} // namespace kalua::backend::system
