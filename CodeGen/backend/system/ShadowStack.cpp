#include "system/ShadowStack.h"

#include <cstdint>

namespace kalua::backend::system {

// Each instruction was a no-op before its feature came, and still is while that is off.
bool hasShadowStack() {
#ifdef __aarch64__
    register uint64_t missing asm("x16") = 1;
    asm volatile("hint #40" : "+r"(missing)); // chkfeat
    return missing == 0;
#else
    uint64_t top = 0;
    asm volatile("rdsspq %0" : "+r"(top));
    return top != 0;
#endif
}

} // namespace kalua::backend::system
