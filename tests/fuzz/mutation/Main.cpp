// Mutates whole programs, guided by coverage, and holds each to the checks of Trial.h.
//
// libFuzzer's counters are used, but not its driver: that stops at the first crash, and its tracing
// of comparisons costs much and is of no use to changes of syntax.
#include "Coverage.h"
#include "Findings.h"
#include "Mutator.h"
#include "Seeds.h"
#include "Shrinker.h"

#include <CLI/CLI.hpp>
#include <cstdio>
#include <fstream>

namespace {

using namespace mutation;

/// Programs for each fork.
constexpr size_t kBatch = 16;
/// In nodes. Larger programs are tried, but not mutated further.
constexpr size_t kMaxKeptSize = 700;

struct Options {
    uint64_t seed = 1;
    size_t count = SIZE_MAX;
    int seconds = 60;
    std::vector<std::string> seedPaths;
    std::string corpus;
    std::set<std::string> ignored;
    bool isRepeatable = false;
    bool prints = false;
    bool replays = false;
    FindingOptions findings;
};

TrialOptions trialOptionsFor(const Options& options) {
    return {.breadth = Tier::Breadth::Usual, .areMutants = true, .ignored = options.ignored};
}

class Campaign {
public:
    explicit Campaign(const Options& options) : options_(options), findings_(options.findings) {
        trial_.onStart = Coverage::resetCounters;
        // The scripts of the generators are left out, being mostly lists of strings.
        for (const char* folder :
             {"tests/scripts", "tests/loops", "tests/reports", "bench", "examples"})
            addSeeds(std::filesystem::path(KALUA_SOURCE_DIR) / folder);
        for (const std::string& path : options.seedPaths)
            addSeeds(path);
        if (!options.corpus.empty()) {
            std::filesystem::create_directories(options.corpus);
            for (const auto& entry : std::filesystem::directory_iterator(options.corpus))
                if (std::optional<Node> program = parse(readFile(entry.path())))
                    kept_.push_back(std::move(*program));
        }
    }

    bool conduct() {
        const Clock::time_point deadline = Clock::now() + std::chrono::seconds(options_.seconds);
        while (tried_ < options_.count && Clock::now() < deadline) {
            std::vector<Node> programs(std::min(kBatch, options_.count - tried_));
            for (Node& program : programs)
                program = nextMutant();
            tried_ += programs.size();
            tryPrograms(programs);
        }
        if (options_.prints)
            return true;
        std::printf("%zu tried from %zu seeds: %zu agreed, of which %zu ran to their end\n"
                    "%zu kept, which reach %zu of %zu edges\n",
                    tried_, seeds_.size(), agreed_, returned_, kept_.size(), coverage_.edgesSeen(),
                    Coverage::edgeCount());
        for (const auto& [reason, count] : unusable_)
            std::printf("%6zu unusable: %s\n", count, reason.c_str());
        findings_.summarize();
        // A run that could use few of its programs has shown little.
        return findings_.empty() && 2 * agreed_ > tried_;
    }

private:
    struct Result {
        bool isNew;
        bool hasReturned;
    };

    void addSeeds(const std::filesystem::path& path) {
        for (Node& seed : readSeeds(path))
            seeds_.push_back(std::move(seed));
    }

    /// Compiling takes most of the time, in proportion to size.
    const Node& smallerOfTwo(const std::vector<Node>& programs) {
        const Node& first = random_.pick(programs);
        const Node& second = random_.pick(programs);
        return sizeOf(first) <= sizeOf(second) ? first : second;
    }

    /// A blank page now and then gives small programs, in which all the changes meet each other.
    Node nextMutant() {
        if (kept_.empty() || random_.oneIn(2)) {
            Node fresh =
                random_.oneIn(3) ? smallerOfTwo(seeds_) : grammar_.statements("PROGRAM", random_);
            fresh = mutator_.mutate(std::move(fresh), seeds_);
            return random_.oneIn(3) ? fresh : mutator_.heat(std::move(fresh));
        }
        return mutator_.mutate(smallerOfTwo(kept_), random_.oneIn(2) ? seeds_ : kept_);
    }

    void tryPrograms(std::vector<Node>& programs) {
        std::vector<std::string> sources(programs.size());
        std::ranges::transform(programs, sources.begin(), print);
        for (size_t next = 0; next < sources.size(); ++next) {
            if (options_.prints) {
                std::printf("-- mutant\n%s", sources[next].c_str());
                continue;
            }
            trial_.onAgreed = [&](size_t index, bool hasReturned) {
                results_[next + index] = {coverage_.absorbCounters(), hasReturned};
            };
            const Verdict verdict = judge(std::span(sources).subspan(next), trial_);
            for (const size_t end = next + verdict.agreed; next < end; ++next)
                consider(std::move(programs[next]), results_[next]);
            if (verdict.kind == Verdict::Kind::Failed)
                findings_.add(programs[next], verdict, trial_);
            else if (verdict.kind == Verdict::Kind::Unusable)
                ++unusable_[verdict.symptom];
        }
    }

    void consider(Node program, Result result) {
        ++agreed_;
        returned_ += result.hasReturned ? 1 : 0;
        // Which programs are usable, and which edges they reach, varies with the machine's load.
        if (options_.isRepeatable)
            return;
        const bool isWanted = Coverage::edgeCount() == 0 ? random_.oneIn(8) : result.isNew;
        if (!isWanted || sizeOf(program) > kMaxKeptSize)
            return;
        kept_.push_back(result.hasReturned ? std::move(program)
                                           : mutator_.protect(std::move(program)));
        if (options_.corpus.empty())
            return;
        const std::string source = print(kept_.back());
        std::ofstream(options_.corpus + "/" + std::to_string(std::hash<std::string>()(source)) +
                      ".luau")
            << source;
    }

    const Options& options_;
    Random random_{options_.seed};
    Grammar grammar_{readFile(KALUA_SOURCE_DIR "/tests/fuzz/mutation/grammar.luau")};
    Mutator mutator_{grammar_, random_};
    Coverage coverage_;
    Findings findings_;
    TrialOptions trial_ = trialOptionsFor(options_);
    Result* results_ = static_cast<Result*>(mapShared(kBatch * sizeof(Result)));
    std::vector<Node> seeds_;
    std::vector<Node> kept_;
    std::map<std::string, size_t> unusable_;
    size_t tried_ = 0;
    size_t agreed_ = 0;
    size_t returned_ = 0;
};

bool replay(const Options& options) {
    Findings findings(options.findings);
    for (const std::string& path : options.seedPaths) {
        const std::optional<Node> program = parse(readFile(path));
        if (!program)
            throw std::runtime_error(path + " has a syntax error");
        TrialOptions trial = trialOptionsFor(options);
        const Verdict verdict = judge(print(*program), trial);
        std::printf("%s: %s\n", path.c_str(),
                    verdict.kind == Verdict::Kind::Agreed ? "agreed" : verdict.symptom.c_str());
        if (verdict.kind == Verdict::Kind::Failed)
            findings.add(*program, verdict, trial);
    }
    return findings.empty();
}

} // namespace

/// Naming the frames of a report takes seconds, and shrinking makes hundreds of reports. To see
/// the names, use `--replay` with `ASAN_OPTIONS=symbolize=1`.
extern "C" const char* __asan_default_options() {
    return "symbolize=0:malloc_context_size=0:quarantine_size_mb=8";
}

int main(int argc, char** argv) try {
    Options options;
    CLI::App app("Mutates the project's scripts, and tries each mutant in every tier.");
    app.option_defaults()->always_capture_default();
    app.add_option("paths", options.seedPaths, "Further scripts, or folders of them, to mutate");
    app.add_option("--seed", options.seed, "The seed of all random choices");
    app.add_option("--count", options.count, "The most mutants to try");
    app.add_option("--seconds", options.seconds, "The most time to take");
    app.add_option("--corpus", options.corpus, "Keep useful mutants here, and go on from them");
    app.add_option("--findings", options.findings.folder, "Save the programs that fail here");
    app.add_option("--examples", options.findings.examples, "The most to save for one symptom");
    app.add_option("--shrink", options.findings.shrinkSeconds, "The most seconds to shrink each");
    app.add_option("--ignore", options.ignored, "A symptom to pass over")->allow_extra_args(false);
    app.add_flag("--repeatable", options.isRepeatable, "Keep no mutant, so the seed decides all");
    app.add_flag("--print", options.prints, "Print the mutants instead");
    app.add_flag("--replay", options.replays, "Try and shrink the given scripts as they are");
    CLI11_PARSE(app, argc, argv);
    return (options.replays ? replay(options) : Campaign(options).conduct()) ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "mutation: %s\n", error.what());
    return 2;
}
