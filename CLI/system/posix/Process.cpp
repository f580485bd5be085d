#include "system/Process.h"

#include <ctime>

#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace kalua::cli::system {

namespace {

double secondsOf(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return double(time.tv_sec) + double(time.tv_nsec) * 1e-9;
}

} // namespace

void prepareStreams() {}

bool isTerminal(std::FILE* stream) {
    return isatty(fileno(stream)) != 0;
}

void keepMemoryMapped([[maybe_unused]] bool isShared) {
#ifdef __GLIBC__
    constexpr int megabyte = 1 << 20;
    mallopt(M_TOP_PAD, megabyte);
    mallopt(M_MMAP_THRESHOLD, 32 * megabyte);
    mallopt(M_TRIM_THRESHOLD, 64 * megabyte);
    if (isShared)
        mallopt(M_ARENA_MAX, 1);
#endif
}

unsigned processId() {
    return getpid();
}

double processSeconds() {
    return secondsOf(CLOCK_PROCESS_CPUTIME_ID);
}

double threadSeconds() {
    return secondsOf(CLOCK_THREAD_CPUTIME_ID);
}

} // namespace kalua::cli::system
