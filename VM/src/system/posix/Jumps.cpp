#include "system/Jumps.h"

namespace kalua::vm::system {

void jumpTo(std::jmp_buf& place) {
    _longjmp(place, 1);
}

} // namespace kalua::vm::system
