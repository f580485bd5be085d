// `setjmp` and `longjmp` that restore registers and do nothing else.
#pragma once

#include <csetjmp>

#ifdef _WIN32
#define KALUA_SET_JUMP(place) setjmp(place)
#else
// On macOS the plain ones call the kernel for the mask of signals.
#define KALUA_SET_JUMP(place) _setjmp(place)
#endif

namespace kalua::vm::system {

[[noreturn]] void jumpTo(std::jmp_buf& place);

} // namespace kalua::vm::system
