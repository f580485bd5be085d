#include "engine/Costs.h"

#include "translate/Policy.h"

namespace kalua::jit {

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

/// The shares of its cost that a function's first code, and then the full step, must have paid.
struct Shares {
    double first;
    double second;
    /// Quick code is not worth making if the full step costs no more than this many times as much.
    double nearlyAsCheap;
};
constexpr Shares kSharesAlone{1, 2, 2};
/// The state itself then bears less than a third of the cost.
constexpr Shares kSharesWithThread{0.12, 0.4, 3.3};
constexpr Work kCallsPerInlinedInstruction = 3;

/// Enough to make the smallest function pay after a few calls.
constexpr Work kStressDivisor = 2'000;

Shares sharesFor(const JitOptions& options) {
    return options.compileThread && !options.stressSteps ? kSharesWithThread : kSharesAlone;
}

} // namespace

Work workOf(backend::Nanoseconds time) {
    return time / kWorkTime;
}

Work costOfTranslating(const backend::Function& translated) {
    return kOverhead + workOf(kTranslating * std::ssize(translated.instructions));
}

Work Costs::scaled(Work work) const {
    return options_.stressSteps ? work / kStressDivisor : work;
}

double Costs::costOf(size_t instructions, Step step) const {
    const Work each = step == Step::Quick ? kQuickInstruction : kFullInstruction;
    return static_cast<double>(
        scaled(kOverhead + each * static_cast<Work>(kFrameInstructions + instructions)));
}

TranslateOptions Costs::request(Step step, int loopEntry) const {
    return {.mode = Mode::Profile,
            .step = step,
            .loopEntry = loopEntry,
            .callsPerInlinedInstruction =
                static_cast<uint32_t>(scaled(kCallsPerInlinedInstruction))};
}

Work Costs::leastPrice() const {
    return static_cast<Work>(sharesFor(options_).first * costOf(0, Step::Quick));
}

Prices Costs::pricesOf(const vm::Proto* proto, int loopEntry, Work rent) const {
    const auto [first, second, nearlyAsCheap] = sharesFor(options_);
    const double quick =
        costOf(estimateSize(proto, request(Step::Quick, loopEntry)).all, Step::Quick);
    const SizeEstimate size = estimateSize(proto, request(Step::Full, loopEntry));
    const double full = costOf(size.all, Step::Full);

    // What callees have run pays for inlining them, but only once.
    const NativeCode* before = currentCode(proto, loopEntry);
    const bool wasPaid = accountOf(proto, loopEntry).discards > 0 ||
                         (before != nullptr && before->step == Step::Full);
    const double leastSecond =
        second * (wasPaid ? full : costOf(size.all - size.inlined, Step::Full));

    const bool skipsQuick = full <= nearlyAsCheap * quick && !options_.stressSteps;
    const double firstPrice = first * (skipsQuick ? full : quick);
    const bool awaitsFirst = before == nullptr || (before->isStale && before->step == Step::Quick);
    return {.first = static_cast<Work>(firstPrice),
            .firstStep = skipsQuick ? Step::Full : Step::Quick,
            .second = static_cast<Work>(std::max(second * full - size.inlinedRun, leastSecond)),
            .validUntil = std::max(
                rent + rent / 2,
                static_cast<Work>(awaitsFirst ? std::min(firstPrice, leastSecond) : leastSecond))};
}

} // namespace kalua::jit
