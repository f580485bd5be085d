// Code lies in pages mapped with MAP_JIT. Their protection never changes; instead each thread sees
// all of them as either writable or executable, and chooses which.
#include "system/Memory.h"

#include "system/posix/Pages.h"

#include <libkern/OSCacheControl.h>
#include <pthread.h>
#include <sys/mman.h>

namespace kalua::backend::system {

uint8_t* reservePages(size_t size, std::error_code& error) {
    return mapPages(size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_JIT, error);
}

void discardPages(uint8_t* start, size_t size) {
    madvise(start, size, MADV_FREE);
}

void retirePages(uint8_t* start, size_t size) {
    discardPages(start, size);
}

std::error_code makeWritable(uint8_t* /*start*/, size_t /*size*/) {
    pthread_jit_write_protect_np(0);
    return {};
}

std::error_code makeExecutable(uint8_t* /*start*/, size_t /*size*/) {
    pthread_jit_write_protect_np(1);
    return {};
}

void synchronizeInstructions(uint8_t* start, size_t size) {
    sys_icache_invalidate(start, size);
}

// Apple asks for nothing beyond the call above.
void synchronizeThreads() {}

const Patching kPatching = Patching::InPlace;

std::error_code movePages(uint8_t* /*start*/, size_t /*size*/, uint8_t* /*to*/) {
    return std::make_error_code(std::errc::not_supported);
}

void preferHugePages(void* /*start*/, size_t /*size*/) {}

} // namespace kalua::backend::system
