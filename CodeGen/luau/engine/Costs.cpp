#include "engine/Costs.h"

#include "translate/Policy.h"

#include <cstdlib>

namespace kalua::jit {

double tune(const char* name, double value) {
    const char* text = std::getenv(name);
    return text != nullptr ? std::atof(text) : value;
}

namespace {

constexpr backend::Nanoseconds kWorkTime = 2;
/// For each instruction of IR, and for setting out and installing.
constexpr backend::Nanoseconds kTranslating = 170;
constexpr Work kOverhead = 15'000;
/// All of a compilation, for each bytecode instruction that is walked.
constexpr Work kQuickInstruction = 2'000;
constexpr Work kFullInstruction = 3'200;
/// The IR of an entry and a return, in the same terms.
constexpr size_t kFrameInstructions = 10;

/// Enough to make the smallest function pay after a few calls.
constexpr Work kStressDivisor = 2'000;

} // namespace

Work Costs::scaled(Work work) const {
    return options_.stressSteps ? work / kStressDivisor : work;
}

Work workOf(backend::Nanoseconds time) {
    return time / kWorkTime;
}

Work costOfTranslating(const backend::Function& translated) {
    return kOverhead + workOf(kTranslating * std::ssize(translated.instructions));
}

TranslateOptions Costs::request(Step step, int loopEntry) const {
    return {.mode = Mode::Profile,
            .step = step,
            .loopEntry = loopEntry,
            .callsPerInlinedInstruction = static_cast<uint32_t>(scaled(TUNE("INL", 3)))};
}

Prices Costs::pricesOf(const vm::Proto* proto, int loopEntry, Work rent) const {
    const double first = options_.compileThread ? TUNE("T1", 0.25) : TUNE("S1", 1);
    const double second = options_.compileThread ? TUNE("T2", 0.5) : TUNE("S2", 2);
    // Most functions never get as far as the price of an empty one.
    const auto least = static_cast<Work>(
        first * static_cast<double>(scaled(kOverhead + kQuickInstruction * kFrameInstructions)));
    if (rent < least)
        return {least, Step::Quick, least, least};

    const auto costOf = [&](Step step, Work each) {
        const size_t size = kFrameInstructions + estimateSize(proto, request(step, loopEntry));
        return static_cast<double>(scaled(kOverhead + each * static_cast<Work>(size)));
    };
    const double quick = costOf(Step::Quick, kQuickInstruction);
    const double full = costOf(Step::Full, kFullInstruction);
    const bool skipsQuick = full <= TUNE("SKIP", 1.7) * quick && !options_.stressSteps;
    return {.first = static_cast<Work>(first * (skipsQuick ? full : quick)),
            .firstStep = skipsQuick ? Step::Full : Step::Quick,
            .second = static_cast<Work>(second * full),
            .validUntil = 2 * rent};
}

} // namespace kalua::jit
