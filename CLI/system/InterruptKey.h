#pragma once

namespace kalua::cli::system {

/// Ctrl-C calls `handler` from now on, from a signal or another thread, instead of ending the
/// process. Null puts back what it did before.
void onInterruptKey(void (*handler)());

} // namespace kalua::cli::system
