// This file is compiled without instrumentation, which would make the callbacks call themselves.
#include "Work.h"

#include "support/system/Processes.h"

namespace {

bool isCounting = true;
uint64_t done = 0;
uint64_t limit = UINT64_MAX;

void count() {
    if (isCounting && ++done == limit)
        kalua::test::endAsLate();
}

} // namespace

uint64_t workDone() {
    return done;
}

void withoutCounting(const std::function<void()>& aside) {
    const bool before = isCounting;
    isCounting = false;
    aside();
    isCounting = before;
}

void allowWork(uint64_t amount) {
    limit = done + amount;
}

#define COUNT_COMPARISONS(bytes, Operand)                                                          \
    extern "C" void __sanitizer_cov_trace_cmp##bytes(Operand, Operand) {                           \
        count();                                                                                   \
    }                                                                                              \
    extern "C" void __sanitizer_cov_trace_const_cmp##bytes(Operand, Operand) {                     \
        count();                                                                                   \
    }

COUNT_COMPARISONS(1, uint8_t)
COUNT_COMPARISONS(2, uint16_t)
COUNT_COMPARISONS(4, uint32_t)
COUNT_COMPARISONS(8, uint64_t)
