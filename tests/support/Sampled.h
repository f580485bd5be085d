// A profiler that takes a sample at each interruption.
#pragma once

#include "kalua/Profiler.h"
#include "support/system/Interruptions.h"

/// One may exist at a time.
class Sampled {
public:
    explicit Sampled(lua_State* L) : profiler(L) {}

    kalua::Profile finish() {
        interruptions.stop();
        return profiler.profile();
    }

    kalua::Profiler profiler;
    kalua::test::Interruptions::Handler take = [this](const void* context) {
        profiler.sample(context);
    };
    kalua::test::Interruptions interruptions{take};
};
