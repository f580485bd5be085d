#include "Trial.h"

#include "Run.h"
#include "Work.h"
#include "support/Files.h"
#include "support/system/Processes.h"

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <stdexcept>

namespace {

using namespace kalua::test;
using Kind = Verdict::Kind;

constexpr uint64_t kMaxPolls = 150'000;
constexpr size_t kMaxMemory = size_t{64} << 20;
/// Enough to overflow the stack.
constexpr uint64_t kMaxMutantPolls = 25'000;
constexpr uint64_t kMaxMutantWork = 8'000'000;
constexpr std::clock_t kMaxMutantTime = CLOCKS_PER_SEC / 2;
constexpr size_t kMaxMutantMemory = size_t{24} << 20;
/// The limit on memory must suffice for live data of this share of it.
constexpr size_t kLiveShare = 4;
/// Few, since native code skips most calls of an idle callback.
constexpr uint64_t kNativePollsToTimeout = 150;
constexpr time_t kMaxSeconds = 30;
constexpr time_t kMaxSlowdown = 400;
/// A mutant that takes this much to be compiled, to reach a poll or to stop, is taken to hang.
constexpr uint64_t kHangWork = 800'000'000;
constexpr time_t kHangSeconds = 20;
constexpr uint64_t kHastyWork = 40'000'000;
constexpr time_t kHastySeconds = 2;
/// Below this many polls, `--jit=auto` hardly ever compiles.
constexpr uint64_t kPollsToBeHot = 400;
/// What compiling may cost: once for a state, once for a function, and for each instruction, whose
/// snapshots may name 255 registers.
constexpr uint64_t kWorkPerState = 2'000'000;
constexpr uint64_t kWorkPerFunction = 200'000;
constexpr uint64_t kWorkPerInstruction = 600'000;
/// Allocating in line makes dozens of these for one instruction. Run.cpp bounds how many.
constexpr uint64_t kWorkPerIrInstruction = 5'000;
/// An error that unwinds native frames takes about 20 times the interpreter's work.
constexpr uint64_t kWorkPerInterpreted = 32;

std::vector<const Tier*> tiersFor(const TrialOptions& options) {
    std::vector<const Tier*> tiers;
    for (const Tier& tier : nativeTiers())
        if (options.tier.empty() ? tier.breadth <= options.breadth : options.tier == tier.flags)
            tiers.push_back(&tier);
    return tiers;
}

/// In memory that the child shares with its parent, and always fit to be read if the child dies.
struct Progress {
    Kind kind;
    size_t agreed;
    char tier[128];
    char symptom[128];
    char detail[2048];
    /// What it means if the time runs out.
    Kind lateKind;
    char lateSymptom[128];

    void begin(const char* flags) { std::snprintf(tier, sizeof tier, "%s", flags); }

    void allow(time_t seconds, uint64_t work, Kind verdict, const char* what) {
        lateKind = verdict;
        std::snprintf(lateSymptom, sizeof lateSymptom, "%s", what);
        allowProcessorTime(std::chrono::seconds(seconds));
        allowWork(work);
    }

    [[noreturn]] void end(Kind verdict, const std::string& what = "",
                          const std::string& more = "") {
        kind = verdict;
        std::snprintf(symptom, sizeof symptom, "%s", what.c_str());
        std::snprintf(detail, sizeof detail, "%s", more.c_str());
        std::_Exit(0);
    }
};

/// The program is run by a driver, since `luau` would name it after its path.
std::string upstreamOutputOf(const std::string& luau, const std::string& source) {
    const TemporaryFolder folder;
    writeFile(folder / "driver.luau", R"(
        local thread = coroutine.create(loadstring([====[)" +
                                          source + "]====], '" + kChunkName + R"('))
        local succeeded, message = coroutine.resume(thread)
        if not succeeded then
            local isText = type(message) == "string" or type(message) == "number"
            print(`{if isText then message else ""}\nstacktrace:`)
        end)");
    runProgram({luau, nameOf(folder / "driver.luau")},
               {.output = folder / "output", .limit = std::chrono::seconds(kMaxSeconds)});
    return readFile(folder / "output");
}

std::string describeDifference(const std::string& expected, const std::string& actual) {
    constexpr size_t kContext = 200;
    const auto differing = std::ranges::mismatch(expected, actual).in1;
    const size_t offset = differing - expected.begin();
    const size_t start = std::max(std::string_view(expected.data(), offset).rfind('\n') + 1,
                                  offset - std::min(offset, kContext));
    const auto lineOf = [&](const std::string& text) {
        return text.substr(start, std::min(text.find('\n', start) - start, 2 * kContext));
    };
    return "line " + std::to_string(std::count(expected.begin(), differing, '\n') + 1) + " is '" +
           lineOf(actual) + "', and in the interpreter '" + lineOf(expected) + "'";
}

class Trial {
public:
    Trial(const std::string& source, const TrialOptions& options, Progress& progress)
        : source_(source), options_(options), progress_(progress) {}

    /// Returns only if all is well, and tells whether the program ran to its end.
    bool conduct() {
        const std::clock_t start = std::clock();
        expected_ =
            runChecked(kInterpreter, timed(options_.areMutants ? kMaxMutantPolls : kMaxPolls));
        // In proportion to the interpreter's time, so that an emulator gets more.
        nativeSeconds_ = 1 + kMaxSlowdown * (std::clock() - start) / CLOCKS_PER_SEC;
        if (expected_.end == Outcome::End::Invalid)
            progress_.end(options_.areMutants ? Kind::Unusable : Kind::Failed,
                          "it does not compile", expected_.console.output);
        if (expected_.end == Outcome::End::TimedOut)
            stopInEachTier();
        for (const Tier* tier : tiersFor(options_))
            if (!isRedundant(*tier))
                compareWith(*tier);
        if (!options_.areMutants)
            compareCoverage();
        if (!options_.upstream.empty() && (options_.tier.empty() || options_.tier == "upstream"))
            compareWithUpstream();
        return expected_.end == Outcome::End::Returned;
    }

private:
    [[nodiscard]] Conditions usual() const {
        return {.console = {.showsContents = options_.areMutants},
                .maxMemory = options_.areMutants ? kMaxMutantMemory : kMaxMemory};
    }

    Conditions timed(uint64_t polls) {
        Conditions conditions = usual();
        conditions.maxPolls = polls;
        conditions.maxWork = options_.areMutants ? kMaxMutantWork : UINT64_MAX;
        conditions.maxTime = options_.areMutants ? kMaxMutantTime : 0;
        conditions.onTimeout = [this] { failIfLate("it outruns a timeout"); };
        return conditions;
    }

    void fail(const std::string& symptom, const std::string& detail = "") {
        if (!options_.ignored.contains(symptom))
            progress_.end(Kind::Failed, symptom, detail);
    }

    void giveUpIfLate(const char* reason) {
        progress_.allow(kHastySeconds, kHastyWork, Kind::Unusable, reason);
    }

    void failIfLate(const char* symptom) {
        if (options_.ignored.contains(symptom))
            giveUpIfLate("it runs too long");
        else if (options_.isHasty)
            progress_.allow(kHastySeconds, kHastyWork, Kind::Failed, symptom);
        else
            progress_.allow(kHangSeconds, kHangWork, Kind::Failed, symptom);
    }

    void allowTimeFor(const Tier& tier) {
        if (!options_.areMutants)
            progress_.allow(&tier == &kInterpreter ? kMaxSeconds : nativeSeconds_, UINT64_MAX,
                            Kind::Failed, "it hangs");
        else if (tier.options.stressCollector)
            giveUpIfLate("it allocates too much to be stressed");
        else
            failIfLate(&tier == &kInterpreter ? "it does not poll" : "it hangs");
    }

    Outcome runChecked(const Tier& tier, Conditions conditions) {
        progress_.begin(tier.flags);
        allowTimeFor(tier);
        // Under `--stress=hot` each loop of a long function gets a version, and that is no hang.
        if (options_.areMutants && !tier.options.stressCollector)
            conditions.onCompiled = [&] { allowTimeFor(tier); };
        Outcome outcome = run(source_, tier, conditions);
        for (const Fault& fault : outcome.faults)
            fail(fault.symptom + (&tier == &kInterpreter ? " in the interpreter" : ""),
                 fault.detail);
        if (outcome.ranOutOfMemory)
            explainLackOfMemory();
        return outcome;
    }

    /// Runs the program again only to learn whether it is to blame itself.
    Outcome rerun(const Conditions& conditions) {
        giveUpIfLate("it runs too long");
        return run(source_, kInterpreter, conditions);
    }

    [[noreturn]] void explainLackOfMemory() {
        Conditions conditions = timed(kMaxPolls);
        conditions.maxMemory /= kLiveShare;
        conditions.maxWork = UINT64_MAX;
        conditions.maxTime = 0;
        conditions.onTimeout = [this] { progress_.end(Kind::Unusable, "it runs too long"); };
        conditions.isFrugal = true;
        if (!usesWeakTables(source_) && !rerun(conditions).ranOutOfMemory)
            fail("it runs out of memory with little live data");
        progress_.end(Kind::Unusable, "it needs too much memory");
    }

    [[noreturn]] void stopInEachTier() {
        for (const Tier* tier : tiersFor(options_))
            if (expected_.polls > kMaxMutantPolls && !tier->options.stressCollector &&
                !tier->options.stressExits)
                runChecked(*tier, timed(kNativePollsToTimeout));
        progress_.end(Kind::Unusable, "it runs too long");
    }

    /// Whether the tier would only interpret the mutant once more.
    [[nodiscard]] bool isRedundant(const Tier& tier) const {
        if (!options_.areMutants || tier.options.mode == kalua::JitMode::Eager ||
            tier.options.stressCollector)
            return false;
        const bool isHasty = tier.options.stressTierUp || tier.options.stressSteps;
        return isHasty ? staysCold_ : expected_.polls < kPollsToBeHot;
    }

    void refuseIfOutputMayVary() {
        Conditions conditions = usual();
        // Several, since the output may hang on one bit, such as the order of two addresses.
        for (uint64_t round = 1; round <= 8; ++round) {
            conditions.addressKey = round * 0x9E3779B97F4A7C15;
            if (rerun(conditions).console.output != expected_.console.output)
                progress_.end(Kind::Unusable, "its output depends on addresses");
        }
        Conditions roomy = usual();
        roomy.keepsGarbage = true;
        roomy.maxMemory *= 16;
        if (const Outcome kept = rerun(roomy);
            kept.end == expected_.end && kept.console.output != expected_.console.output)
            progress_.end(Kind::Unusable, "its output depends on the reuse of addresses");
        conditions.console.watchesNans = true;
        if (rerun(conditions).console.hasExposedNan)
            progress_.end(Kind::Unusable, "it shows the bits of a NaN");
    }

    void compareWith(const Tier& tier) {
        const Outcome actual = runChecked(tier, usual());
        staysCold_ |= tier.options.stressTierUp && actual.compiledSizes.empty();
        if (actual.console.output != expected_.console.output) {
            if (options_.areMutants)
                refuseIfOutputMayVary();
            fail(usesWeakTables(source_) ? "the output differs, with weak tables"
                                         : "the output differs",
                 describeDifference(expected_.console.output, actual.console.output));
        }
        if (!tier.options.stressCollector && !tier.options.stressExits)
            checkCompileWork(actual);
    }

    /// Counters must change no output, and count the same in every tier. Collecting has no bearing
    /// on them, so the slow tiers that stress it are spared.
    void compareCoverage() {
        Conditions covered = usual();
        covered.isCovered = true;
        const auto countIn = [&](const Tier& tier) {
            Outcome actual = runChecked(tier, covered);
            if (actual.console.output != expected_.console.output)
                fail("the output differs with --coverage",
                     describeDifference(expected_.console.output, actual.console.output));
            return std::move(actual.counts);
        };
        const std::string expected = countIn(kInterpreter);
        for (const Tier* tier : tiersFor(options_))
            if (!tier->options.stressCollector)
                if (const std::string counts = countIn(*tier); counts != expected)
                    fail("the counts of --coverage differ", describeDifference(expected, counts));
    }

    /// Native code counts no work, so what a tier does far beyond the interpreter is compiling.
    void checkCompileWork(const Outcome& actual) {
        uint64_t allowed = kWorkPerInterpreted * expected_.work + kWorkPerState +
                           kWorkPerIrInstruction * actual.irInstructions;
        for (const unsigned size : actual.compiledSizes)
            allowed += kWorkPerFunction + kWorkPerInstruction * size;
        if (actual.work > allowed)
            fail("compiling is out of proportion", std::to_string(actual.work) +
                                                       " comparisons, where " +
                                                       std::to_string(allowed) + " are allowed");
    }

    void compareWithUpstream() {
        constexpr std::string_view kTrace = "\nstacktrace:\n";
        std::string output = expected_.console.output;
        if (output.find(": 0x0000") != std::string::npos)
            progress_.end(Kind::Unusable, "it prints an address");
        progress_.begin("upstream");
        if (const size_t trace = output.find(kTrace); trace != std::string::npos)
            output.resize(trace + kTrace.size());
        if (const std::string theirs = upstreamOutputOf(options_.upstream, source_);
            theirs != output)
            fail("the output differs", describeDifference(output, theirs));
    }

    const std::string& source_;
    const TrialOptions& options_;
    Progress& progress_;
    Outcome expected_;
    time_t nativeSeconds_ = 0;
    bool staysCold_ = false;
};

/// The line of a sanitizer's report or a failed assertion that names the place.
std::string headlineOf(const std::string& errors) {
    const size_t summary = errors.find("SUMMARY: ");
    const size_t start = summary == std::string::npos ? 0 : summary;
    return errors.substr(start, errors.find('\n', start) - start);
}

/// A trial as the child gets it. Its words are the upstream, the tier, the symptoms to ignore, and
/// then the sources.
struct Notes {
    Tier::Breadth breadth;
    bool areMutants;
    bool isHasty;
    size_t ignoredCount;
    Progress progress;
};

/// For the callbacks, which only a forked child can have.
const TrialOptions* parentsOptions = nullptr;

void conductAll(Notes& notes, const Words& words) {
    const auto ignored = words.begin() + 2;
    const std::span sources(ignored + notes.ignoredCount, words.end());
    const TrialOptions options{words[0],      words[1],
                               notes.breadth, notes.areMutants,
                               notes.isHasty, {ignored, ignored + notes.ignoredCount}};
    const TrialOptions& callbacks = parentsOptions != nullptr ? *parentsOptions : options;
    if (callbacks.onStart)
        callbacks.onStart();
    Progress& progress = notes.progress;
    for (; progress.agreed < sources.size(); ++progress.agreed) {
        const bool hasReturned = Trial(sources[progress.agreed], options, progress).conduct();
        if (callbacks.onAgreed)
            callbacks.onAgreed(progress.agreed, hasReturned);
    }
    progress.end(Kind::Agreed);
}

} // namespace

Verdict judge(std::span<const std::string> sources, const TrialOptions& options) {
    if (options.tier != kInterpreter.flags && tiersFor(options).empty() &&
        (options.tier != "upstream" || options.upstream.empty()))
        throw std::invalid_argument("there is no tier '" + options.tier + "'");
    Notes notes{options.breadth,
                options.areMutants,
                options.isHasty,
                options.ignored.size(),
                {Kind::Failed, 0, "", "it ended without a verdict", "", Kind::Failed, ""}};
    Words words{options.upstream, options.tier};
    words.insert(words.end(), options.ignored.begin(), options.ignored.end());
    words.insert(words.end(), sources.begin(), sources.end());
    parentsOptions = &options;
    const TemporaryFolder folder;
    const Ending ending = runApart(conductAll, notes, words, {.errors = folder / "errors"});
    const Progress& progress = notes.progress;
    const std::string errors = readFile(folder / "errors");
    if (ending.isLate)
        return {progress.lateKind, progress.agreed, progress.tier, progress.lateSymptom, ""};
    Verdict verdict{progress.kind, progress.agreed, progress.tier, progress.symptom,
                    progress.detail};
    if (!ending.isSuccess() && !errors.empty()) {
        verdict.symptom = headlineOf(errors);
        verdict.detail = errors;
    } else if (!ending.cause.empty()) {
        verdict.symptom = ending.cause;
    }
    return verdict;
}
