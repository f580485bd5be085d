// Sorts all of a run's time into kinds of work. A large program has no hot line, but it does have a
// few things that it does everywhere.
#include "report/profile/Analyses.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace kalua::jit {

namespace {

using std::to_string;
using vm::Opcode;

/// What a moment in native code is taken to save.
constexpr double kSavedByNative = 2;
constexpr size_t kLibrariesNamed = 4;

/// A kind of instruction: what native code does for it, and what its slow paths do.
struct Operation {
    std::string_view native;
    std::string_view slow;
    std::string_view whySlow;
};

Operation operationOf(std::optional<Opcode> op) {
    using enum Opcode;
    switch (op.value_or(Call)) {
    case GetGlobal:
    case GetImport:
    case GetField:
    case GetMethod:
        return {"reading fields", "looking fields up",
                "the tables have too many layouts, serve as maps, or have an `__index` function"};
    case SetGlobal:
    case SetField:
        return {"writing fields", "adding fields",
                "the tables grow, have too many layouts, or serve as maps"};
    case GetIndex:
    case GetIndexN:
        return {"reading items and keys", "looking keys up by hash",
                "the keys are not in a table's run of items from 1"};
    case SetIndex:
    case SetIndexN:
        return {"writing items and keys", "storing items and keys out of line",
                "new keys go by hash, tables grow, or vectors are boxed"};
    case NewRecord:
    case NewArray:
    case SetList:
    case Closure:
    case SharedClosure:
    case NewCell: return {"making tables and closures", "making tables and closures", ""};
    case Concat:
    case Interpolate:
        return {"joining strings", "joining strings", "each result is copied, hashed and interned"};
    case Call:
    case Return:
    case Vararg:
        return {"calls and returns", "calls that leave native code",
                "the callee is interpreted or a C function, or the number of values is open"};
    case IterPrepare:
    case IterNext:
    case IterCheck: return {"iterating over tables", "iterating over tables", ""};
    case Builtin: return {"builtins in line", "builtins in line", ""};
    default:
        return {"arithmetic, tests and loops", "operators out of line",
                "the operands are no numbers, or a callback or a tick of the JIT is due"};
    }
}

std::string percent(double share) {
    return to_string(std::lround(100 * share)) + '%';
}

std::string countOf(uint64_t count, std::string_view noun) {
    return fill(count == 1 ? "$1 $2" : "$1 $2s", {to_string(count), noun});
}

uint64_t countEvents(std::span<const Profile::Event> timeline, Profile::Event::Kind kind) {
    uint64_t count = 0;
    for (const Profile::Event& event : timeline)
        count += event.kind == kind ? event.count : 0;
    return count;
}

class Sorting {
public:
    Sorting(const Spots& spots, std::span<const Profile::Event> timeline)
        : spots_(spots), timeline_(timeline) {}

    std::vector<Profile::Cost> run() {
        std::map<std::string, std::vector<const Spot*>> byKind;
        for (const Spot& spot : spots_.all)
            byKind[whatOf(spot)].push_back(&spot);
        std::vector<Profile::Cost> costs;
        costs.reserve(byKind.size());
        for (const auto& [what, some] : byKind)
            costs.push_back({what, whyOf(some), shareOf(some), spots_.placesOf(some)});
        std::ranges::stable_sort(costs, std::greater(), &Profile::Cost::share);
        return costs;
    }

private:
    using Some = std::span<const Spot* const>;

    [[nodiscard]] std::string whatOf(const Spot& spot) const {
        switch (spot.activity) {
        case Activity::Collector: return "collecting garbage";
        case Activity::Compiler: return "compiling to native code";
        case Activity::Loader: return "compiling and loading chunks";
        case Activity::Library: return "library functions";
        case Activity::Interpreter:
            return spot.frame.isBack ? "interpreting what had been compiled"
                                     : "interpreting what was not compiled yet";
        default: break;
        }
        if (!spot.frame.isLuau() ||
            spots_.sampler.functions.protoOf(spot.frame.function) == nullptr)
            return "code that has been collected, or was not recognized";
        const Operation operation = operationOf(spots_.opcodeAt(spot.frame));
        return std::string(spot.activity == Activity::Native ? operation.native : operation.slow);
    }

    [[nodiscard]] std::string whyOf(Some some) const {
        const Spot& first = *some.front();
        switch (first.activity) {
        case Activity::Collector: return whyCollecting();
        case Activity::Compiler: return whyCompiling(some);
        case Activity::Loader: return "";
        case Activity::Library: return libraries(some);
        case Activity::Interpreter:
            if (!first.frame.isBack)
                return fill("$1 had yet to do the work that pays for compiling",
                            {countOf(countFunctions(some), "function")});
            return fill("$1 ran on after exits or outside their compiled loops; the run had $2",
                        {countOf(countFunctions(some), "function"),
                         countOf(countEvents(timeline_, Profile::Event::Kind::Exit), "exit")});
        default: break;
        }
        const auto slow = std::ranges::find(some, Activity::Runtime, &Spot::activity);
        return slow != some.end() && spots_.opcodeAt((*slow)->frame)
                   ? std::string(operationOf(spots_.opcodeAt((*slow)->frame)).whySlow)
                   : "";
    }

    [[nodiscard]] std::string whyCollecting() const {
        using Kind = Profile::Event::Kind;
        return fill("$1 MB were allocated, which took $2 and $3 of major ones",
                    {to_string((spots_.allocatedBytes + 500'000) / 1'000'000),
                     countOf(countEvents(timeline_, Kind::MinorCollection), "minor collection"),
                     countOf(countEvents(timeline_, Kind::MajorCollection), "step")});
    }

    [[nodiscard]] std::string whyCompiling(Some some) const {
        std::string all =
            countOf(countEvents(timeline_, Profile::Event::Kind::Compilation), "compilation");
        if (some.front()->version == nullptr)
            return all;
        const auto again = std::ranges::count_if(some, [](const Spot* spot) {
            return spot->version->cause == Cause::Exits || spot->version->cause == Cause::Discarded;
        });
        return fill("$1 of $2; $3 replaced code whose guesses had failed",
                    {all, countOf(countFunctions(some), "function"), to_string(again)});
    }

    static std::string libraries(Some some) {
        std::map<std::string, double> byName;
        for (const Spot* spot : some)
            byName[spot->library] += spot->share;
        std::vector<std::pair<std::string, double>> sorted(byName.begin(), byName.end());
        std::ranges::stable_sort(sorted, std::greater(),
                                 [](const auto& row) { return row.second; });
        std::string text;
        for (const auto& [name, share] :
             std::span(sorted).first(std::min(sorted.size(), kLibrariesNamed)))
            if (text.empty() || share >= 0.005)
                text += fill(text.empty() ? "`$1` $2" : ", `$1` $2", {name, percent(share)});
        return text;
    }

    static size_t countFunctions(Some some) {
        std::set<FunctionNumber> functions;
        for (const Spot* spot : some)
            functions.insert(spot->frame.function);
        return functions.size();
    }

    const Spots& spots_;
    std::span<const Profile::Event> timeline_;
};

} // namespace

std::vector<Profile::Cost> findCosts(const Spots& spots, std::span<const Profile::Event> timeline) {
    return Sorting(spots, timeline).run();
}

std::vector<Profile::Unpaid> findUnpaid(const Spots& spots) {
    std::map<FunctionNumber, Profile::Unpaid> byFunction;
    for (const Spot& spot : spots.all) {
        if (spot.version != nullptr) {
            byFunction[spot.frame.function].compiling += spot.share;
            ++byFunction[spot.frame.function].compilations;
        } else if (spot.activity == Activity::Native) {
            const auto own =
                std::ranges::find(spot.callers, SampledFrame::Tier::Native, &SampledFrame::tier);
            const bool isInlined =
                spot.frame.tier == SampledFrame::Tier::Inlined && own != spot.callers.end();
            byFunction[isInlined ? own->function : spot.frame.function].native += spot.share;
        }
    }
    const auto lossOf = [](const Profile::Unpaid& function) {
        return function.compiling - kSavedByNative * function.native;
    };
    std::vector<Profile::Unpaid> unpaid;
    for (const auto& [number, time] : byFunction) {
        if (lossOf(time) <= 0)
            continue;
        Profile::Function function = spots.sampler.functions.describe(number);
        unpaid.push_back({std::move(function.source), function.line, std::move(function.name),
                          time.compilations, time.compiling, time.native});
    }
    std::ranges::stable_sort(unpaid, std::greater(), lossOf);
    return unpaid;
}

} // namespace kalua::jit
