#include "Coverage.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <sys/mman.h>

namespace {

unsigned char* counters = nullptr;
size_t counterCount = 0;

} // namespace

extern "C" void __sanitizer_cov_8bit_counters_init(unsigned char* start, unsigned char* end) {
    counters = start;
    counterCount = end - start;
}

namespace mutation {

Coverage::Coverage() : seen_(static_cast<unsigned char*>(mapShared(counterCount + 1))) {}

void Coverage::resetCounters() {
    std::fill_n(counters, counterCount, 0);
}

bool Coverage::absorbCounters() {
    bool isNew = false;
    for (size_t edge = 0; edge < counterCount; ++edge) {
        const unsigned char count = counters[edge];
        if (count == 0)
            continue;
        // Counters wrap around, so finer ranges would mostly tell noise apart.
        const unsigned char range = count < 4 ? 1 : 2;
        isNew |= (seen_[edge] & range) == 0;
        seen_[edge] |= range;
    }
    resetCounters();
    return isNew;
}

size_t Coverage::edgesSeen() const {
    return counterCount - std::count(seen_, seen_ + counterCount, 0);
}

size_t Coverage::edgeCount() {
    return counterCount;
}

void* mapShared(size_t bytes) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        throw std::bad_alloc();
    return memory;
}

} // namespace mutation
