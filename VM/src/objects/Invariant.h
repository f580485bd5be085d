// Checks of the VM's own invariants. `ensure` is for cold paths, and is in every build; hot paths
// use `assert`, which the sanitized builds keep.
#pragma once

#include <cassert>
#include <cstdio>
#include <cstdlib>

namespace kalua::vm {

/// Going on with a corrupt heap could only do harm, so this ends the process.
inline void ensure(bool holds, const char* fault) {
    if (holds) [[likely]]
        return;
    static_cast<void>(std::fprintf(stderr, "kalua: internal error: %s\n", fault));
    std::abort();
}

} // namespace kalua::vm
