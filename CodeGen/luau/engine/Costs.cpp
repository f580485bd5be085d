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
constexpr Shares kSharesWithThread{0.09, 0.7, 3.3};
constexpr Work kCallsPerInlinedInstruction = 3;

/// The memory that compiling takes for a while: for each bytecode instruction, and more for each
/// register, which every snapshot names.
constexpr double kBytesPerInstruction = 1'000;
constexpr double kBytesPerRegister = 12;
/// Beyond this much it must be earned, at about 16 MB a second, or it would be most of what a short
/// program takes.
constexpr double kFreeBytes = 6 << 20;
constexpr double kWorkPerByte = 30;

/// Enough to make the smallest function pay after a few calls.
constexpr Work kStressDivisor = 2'000;

Shares sharesFor(const JitOptions& options) {
    return options.compileThread && !options.stressSteps ? kSharesWithThread : kSharesAlone;
}

double priceOfMemory(const vm::Proto* proto, size_t instructions) {
    const double bytes = static_cast<double>(instructions) *
                         (kBytesPerInstruction + kBytesPerRegister * proto->frameSize);
    return std::max(bytes - kFreeBytes, 0.0) * kWorkPerByte;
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

Prices Costs::pricesOf(const vm::Proto* proto, int loopEntry, Work rent, bool isWary) const {
    const auto [first, second, nearlyAsCheap] = isWary ? kSharesAlone : sharesFor(options_);
    const size_t quickSize = estimateSize(proto, request(Step::Quick, loopEntry)).all;
    const double quick = costOf(quickSize, Step::Quick);
    const SizeEstimate size = estimateSize(proto, request(Step::Full, loopEntry));
    const double full = costOf(size.all, Step::Full);

    // What callees have run pays for inlining them, but only once.
    const NativeCode* before = currentCode(proto, loopEntry);
    const bool wasPaid = accountOf(proto, loopEntry).discards > 0 ||
                         (before != nullptr && before->step == Step::Full);
    const double leastSecond =
        second * (wasPaid ? full : costOf(size.all - size.inlined, Step::Full));

    const bool skipsQuick = full <= nearlyAsCheap * quick && !options_.stressSteps;
    const auto memory = [&](size_t instructions) {
        return static_cast<double>(scaled(static_cast<Work>(priceOfMemory(proto, instructions))));
    };
    const double firstPrice =
        std::max(first * (skipsQuick ? full : quick), memory(skipsQuick ? size.all : quickSize));
    const bool awaitsFirst = before == nullptr || (before->isStale && before->step == Step::Quick);
    return {.first = static_cast<Work>(firstPrice),
            .firstStep = skipsQuick ? Step::Full : Step::Quick,
            .second = static_cast<Work>(
                std::max({second * full - size.inlinedRun, leastSecond, memory(size.all)})),
            .validUntil = std::max(
                rent + rent / 2,
                static_cast<Work>(awaitsFirst ? std::min(firstPrice, leastSecond) : leastSecond))};
}

} // namespace kalua::jit
