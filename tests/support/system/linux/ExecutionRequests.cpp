#include "support/system/ExecutionRequests.h"

#include <cerrno>

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// This stands in for the C library's.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int mprotect(void* start, size_t size, int rights) noexcept {
    if ((rights & PROT_EXEC) != 0 &&
        !kalua::test::executionRequests.admit((rights & PROT_WRITE) != 0)) {
        errno = EACCES;
        return -1;
    }
    return static_cast<int>(syscall(SYS_mprotect, start, size, rights));
}
