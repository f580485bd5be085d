#include "support/system/ExecutionRequests.h"

#include "Win32.h"

#include <bit>

namespace {

using namespace kalua::test;
using Allocate = decltype(&VirtualAlloc);
using Protect = decltype(&VirtualProtect);

bool isGranted(DWORD rights) {
    if ((rights & kExecutable) == 0 || executionRequests.admit((rights & kWritable) != 0))
        return true;
    SetLastError(ERROR_ACCESS_DENIED);
    return false;
}

template <class Function>
Function real(const char* name) {
    return std::bit_cast<Function>(GetProcAddress(GetModuleHandleW(L"kernel32"), name));
}

void* WINAPI allocate(void* start, SIZE_T size, DWORD kind, DWORD rights) {
    return isGranted(rights) ? real<Allocate>("VirtualAlloc")(start, size, kind, rights) : nullptr;
}

BOOL WINAPI protect(void* start, SIZE_T size, DWORD rights, DWORD* before) {
    return isGranted(rights) ? real<Protect>("VirtualProtect")(start, size, rights, before) : FALSE;
}

} // namespace

// Calls of an imported function go through such a word, and the linker prefers the program's own.
extern "C" {
Allocate __imp_VirtualAlloc = allocate;
Protect __imp_VirtualProtect = protect;
}
