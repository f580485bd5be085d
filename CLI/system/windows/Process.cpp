#include "system/Process.h"

#include <cstdint>
#include <cstdlib>
#include <initializer_list>

#include <fcntl.h>
#include <io.h>
#include <windows.h>

namespace kalua::cli::system {

namespace {

double secondsOf(decltype(&GetProcessTimes) getTimes, HANDLE subject) {
    FILETIME unused{};
    FILETIME kernel{};
    FILETIME user{};
    getTimes(subject, &unused, &unused, &kernel, &user);
    const auto ticksOf = [](FILETIME time) {
        return uint64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime;
    };
    return double(ticksOf(kernel) + ticksOf(user)) * 1e-7;
}

} // namespace

// Arguments and the names of files are UTF-8 by the manifest.
void prepareStreams() {
    for (std::FILE* stream : {stdin, stdout, stderr})
        _setmode(_fileno(stream), _O_BINARY);

    // The code page is the console's, which outlives this process however that ends.
    static const UINT before = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    std::atexit([] {
        std::fflush(stdout);
        SetConsoleOutputCP(before);
    });
    SetConsoleCtrlHandler(
        [](DWORD /*event*/) -> BOOL {
            SetConsoleOutputCP(before);
            return FALSE;
        },
        TRUE);
}

// `_isatty` would say yes to NUL.
bool isTerminal(std::FILE* stream) {
    DWORD mode = 0;
    return GetConsoleMode(reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stream))), &mode) != 0;
}

void keepMemoryMapped(bool /*isShared*/) {}

unsigned processId() {
    return GetCurrentProcessId();
}

double processSeconds() {
    return secondsOf(GetProcessTimes, GetCurrentProcess());
}

double threadSeconds() {
    return secondsOf(GetThreadTimes, GetCurrentThread());
}

} // namespace kalua::cli::system
