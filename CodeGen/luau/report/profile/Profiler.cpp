#include "report/profile/Analyses.h"

#include <algorithm>

namespace kalua {

namespace {

using jit::Activity;

constexpr std::array kShares{&Profile::interpreter, &Profile::native,    &Profile::runtime,
                             &Profile::libraries,   &Profile::collector, &Profile::compiler};

Profile::Activity shown(Activity activity) {
    switch (activity) {
    case Activity::Interpreter: return Profile::Activity::Interpreter;
    case Activity::Native: return Profile::Activity::Native;
    case Activity::Runtime: return Profile::Activity::Runtime;
    case Activity::Library: return Profile::Activity::Libraries;
    case Activity::Collector: return Profile::Activity::Collector;
    default: return Profile::Activity::Compiler;
    }
}

void addStacks(const jit::Spots& spots, Profile& profile) {
    const jit::Functions& functions = spots.sampler.functions;
    std::unordered_map<uint32_t, int> rows{{0, -1}};
    if (const jit::Recorder* recorder = spots.sampler.recorder())
        for (const jit::Recorder::Version& version : recorder->versions())
            rows.emplace(version.serial, static_cast<int>(version.row));

    std::unordered_map<jit::FunctionNumber, size_t> indices;
    for (const jit::SampledStack& sampled : spots.stacks) {
        Profile::Stack& stack = profile.stacks.emplace_back(
            Profile::Stack{{}, shown(sampled.activity), sampled.samples});
        stack.frames.reserve(sampled.frames.size());
        for (const jit::SampledFrame& frame : sampled.frames) {
            const auto [index, isNew] = indices.try_emplace(frame.function, indices.size());
            if (isNew)
                profile.functions.push_back(functions.describe(frame.function));
            stack.frames.push_back({index->second,
                                    functions.lineOf(frame.function, frame.instruction), frame.tier,
                                    rows.try_emplace(frame.serial, -1).first->second});
        }
        profile.*kShares[static_cast<size_t>(stack.activity)] +=
            static_cast<double>(stack.samples) / static_cast<double>(spots.samples);
    }
}

} // namespace

class Profiler::Sampler final : public jit::Sampler {
    using jit::Sampler::Sampler;
};

Profiler::Profiler(lua_State* L) : Profiler(L, Detail::Everything) {}

Profiler::Profiler(lua_State* L, Detail detail)
    : sampler_(std::make_unique<Sampler>(*L->global, detail)) {}

Profiler::~Profiler() = default;

void Profiler::sample(const void* context) noexcept {
    sampler_->take(jit::interruptionOf(context));
}

void Profiler::sample() noexcept {
    sample(jit::findSignalContext());
}

Profile Profiler::profile() const {
    Profile profile;
    profile.seconds = sampler_->timeline.now();
    profile.timeline = sampler_->timeline.events();
    const jit::Spots spots(*sampler_);
    profile.samples = spots.samples;
    addStacks(spots, profile);
    if (sampler_->detail == Detail::Stacks)
        return profile;
    profile.costs = findCosts(spots, profile.timeline);
    profile.unpaid = findUnpaid(spots);
    blame(spots, profile);
    return profile;
}

} // namespace kalua
