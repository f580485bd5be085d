#include "system/Stack.h"

#include <cstdint>

#include <windows.h>

namespace kalua::vm::system {

// A thread's stack, or a fiber's, is one allocation.
size_t stackRoom() {
    MEMORY_BASIC_INFORMATION here{};
    if (VirtualQuery(&here, &here, sizeof here) == 0)
        return SIZE_MAX;
    return reinterpret_cast<uintptr_t>(&here) - reinterpret_cast<uintptr_t>(here.AllocationBase);
}

} // namespace kalua::vm::system
