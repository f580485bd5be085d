#include "system/Jumps.h"

namespace kalua::vm::system {

// With a frame to stop at, `longjmp` unwinds, and so needs tables for all that it passes over.
void jumpTo(std::jmp_buf& place) {
    reinterpret_cast<_JUMP_BUFFER*>(place)->Frame = 0;
    std::longjmp(place, 1);
}

} // namespace kalua::vm::system
