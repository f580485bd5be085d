// What the profiler's tests for all systems share with those for one.
#pragma once

#include "Native.h"
#include "support/Sampled.h"

#include <atomic>

/// The outermost first, as "name:line name:line".
inline std::string textOf(const kalua::Profile& profile, const kalua::Profile::Stack& stack,
                          bool withLines = true) {
    std::string text;
    for (const kalua::Profile::Frame& frame : stack.frames)
        text.insert(0, profile.functions.at(frame.function).name +
                           (withLines && frame.line >= 0 ? ':' + std::to_string(frame.line) : "") +
                           (text.empty() ? "" : " "));
    return text;
}

struct InlinedSamples : Native {
    Sampled sampled{L};

    /// That a timer's samples name a call that is inlined in native code, and its row.
    void check() {
        using kalua::Profile;
        using Tier = Profile::Frame::Tier;
        jit.mode = kalua::JitMode::Auto;
        admit(L, R"(
            local function step(x) return ((x * 0.5 + 1) / 3 + 2) / 7 end
            return function() local x = 0 for _ = 1, 1e5 do x = step(x) end return x end)");
        lua_call(L, 0, 1);
        std::atomic<size_t> taken = 0;
        sampled.take = [&, take = sampled.take](const void* context) {
            take(context);
            ++taken;
        };
        sampled.interruptions.causeEvery(std::chrono::microseconds(100));
        while (taken < 500) {
            lua_pushvalue(L, -1);
            lua_call(L, 0, 0);
        }
        const Profile profile = sampled.finish();
        const auto inlined = std::ranges::find_if(profile.stacks, [](const Profile::Stack& stack) {
            return stack.activity == Profile::Activity::Native &&
                   stack.frames[0].tier == Tier::Inlined;
        });
        REQUIRE(inlined != profile.stacks.end());
        CHECK(textOf(profile, *inlined) == "(anonymous):3 step:2");
        CHECK(inlined->frames[1].tier == Tier::Native);
        CHECK(report().stats.functions.at(inlined->frames[0].row).inlinedFunctions > 0);
    }
};
