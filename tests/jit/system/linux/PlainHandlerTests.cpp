#include "Samples.h"

TEST_CASE_METHOD(InlinedSamples, "a plain handler's samples name the calls that are inlined too") {
    sampled.take = [&](const void*) { sampled.profiler.sample(); };
    check();
}
