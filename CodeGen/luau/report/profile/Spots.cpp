#include "report/profile/Spots.h"

#include "feedback/Sites.h"

#include <algorithm>
#include <set>

namespace kalua::jit {

Spots::Spots(const Sampler& from)
    : sampler(from), stacks(from.time.stacks()), allocations_(from.memory.stacks()) {
    std::set<std::string> allocators{""};
    for (const SampledStack& stack : allocations_) {
        allocatedBytes += stack.samples * Sampler::kBytesPerSample;
        allocators.insert(spotOf(stack).library);
    }
    for (const SampledStack& stack : stacks)
        samples += stack.samples;

    const bool hasVersions =
        sampler.recorder() != nullptr && !sampler.recorder()->versions().empty();
    double collecting = 0;
    double compiling = 0;
    for (SampledStack& stack : stacks) {
        Spot spot = spotOf(stack);
        spot.share = static_cast<double>(stack.samples) / static_cast<double>(samples);
        // The fast form of a builtin has no frame.
        if (!spot.library.empty() &&
            (spot.activity == Activity::Interpreter || spot.activity == Activity::Runtime))
            spot.activity = stack.activity = Activity::Library;
        // A function that collects without allocating has been asked to.
        if (spot.activity == Activity::Collector && allocatedBytes != 0 &&
            (allocators.contains(spot.library) || stack.frames[0].isLuau()))
            collecting += spot.share;
        else if (spot.activity == Activity::Compiler && hasVersions)
            compiling += spot.share;
        else
            all.push_back(std::move(spot));
    }
    if (collecting > 0)
        shareCollecting(collecting);
    if (compiling > 0)
        shareCompiling(compiling);
}

Spot Spots::spotOf(const SampledStack& stack) const {
    Spot spot{stack.activity};
    const auto luau = std::ranges::find_if(stack.frames, &SampledFrame::isLuau);
    if (luau != stack.frames.end()) {
        spot.frame = *luau;
        spot.callers = {luau + 1, stack.frames.end()};
    }
    if (!stack.frames.empty() && stack.frames[0].function < 0)
        spot.library = sampler.functions.describe(stack.frames[0].function).name;
    else if (stack.activity != Activity::Native)
        spot.library = builtinAt(spot.frame);
    return spot;
}

std::string Spots::builtinAt(const SampledFrame& frame) const {
    const std::optional<vm::Opcode> op = opcodeAt(frame);
    if (op != vm::Opcode::Builtin && op != vm::Opcode::Call)
        return "";
    const vm::Proto* proto = sampler.functions.protoOf(frame.function);
    const int prefix = frame.instruction - (op == vm::Opcode::Call ? 1 : 0);
    if (prefix >= 0 && proto->opcodes[prefix] == vm::Opcode::Builtin)
        return std::string(
            vm::kBuiltins[vm::BuiltinCall::decode(proto->instructionAt(prefix)).builtin].name);
    const auto& site = proto->siteOf<vm::CallSite>(proto->code[frame.instruction]);
    return site.metSeveral() ? "" : std::string(vm::infoOf(site.builtin).name);
}

std::optional<vm::Opcode> Spots::opcodeAt(const SampledFrame& frame) const {
    const vm::Proto* proto = sampler.functions.protoOf(frame.function);
    if (proto == nullptr || frame.instruction < 0)
        return std::nullopt;
    return proto->opcodes[frame.instruction];
}

void Spots::shareCollecting(double share) {
    for (const SampledStack& stack : allocations_) {
        Spot& spot = all.emplace_back(spotOf(stack));
        spot.share = share * static_cast<double>(stack.samples * Sampler::kBytesPerSample) /
                     static_cast<double>(allocatedBytes);
    }
}

void Spots::shareCompiling(double share) {
    const auto costOf = [](const Recorder::Version& version) {
        return static_cast<double>(std::max<Work>(version.cost, 1));
    };
    double total = 0;
    for (const Recorder::Version& version : sampler.recorder()->versions())
        total += costOf(version);
    for (const Recorder::Version& version : sampler.recorder()->versions())
        all.push_back({.activity = Activity::Compiler,
                       .share = share * costOf(version) / total,
                       .frame = {version.functionId},
                       .version = &version});
}

std::vector<Profile::Place> Spots::placesOf(std::span<const Spot* const> some) const {
    const Functions& functions = sampler.functions;
    std::map<std::pair<FunctionNumber, int>, double> byLine;
    for (const Spot* spot : some)
        if (const SampledFrame& frame = spot->frame; frame.isLuau())
            byLine[{frame.function, functions.lineOf(frame.function, frame.instruction)}] +=
                spot->share;
    // A chunk that is loaded several times has several functions on one line.
    std::map<std::tuple<std::string, int, std::string>, double> byName;
    for (const auto& [place, share] : byLine) {
        Profile::Function function = functions.describe(place.first);
        byName[{std::move(function.source), place.second, std::move(function.name)}] += share;
    }
    std::vector<Profile::Place> places;
    places.reserve(byName.size());
    for (const auto& [place, share] : byName)
        places.push_back({std::get<0>(place), std::get<1>(place), std::get<2>(place), share, {}});
    std::ranges::stable_sort(places, std::greater(), &Profile::Place::share);
    return places;
}

double shareOf(std::span<const Spot* const> spots) {
    double share = 0;
    for (const Spot* spot : spots)
        share += spot->share;
    return share;
}

} // namespace kalua::jit
