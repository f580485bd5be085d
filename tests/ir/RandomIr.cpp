// random_ir COUNT [FIRST_SEED]
//
// Holds random functions to the reference interpreter: after optimization, and as native code,
// optimized and not, with all registers and with few, for each level of processor. Each function
// must also survive being printed and parsed. A failure prints its seed, and when COUNT is 1, the
// listings too.
#include "Expressions.h"
#include "Generator.h"
#include "Sandbox.h"
#include "analysis/ControlFlow.h"
#include "ir/Parser.h"
#include "passes/Pipeline.h"

#include <iostream>

namespace kalua::backend::test {
namespace {

constexpr uint64_t kRunsPerFunction = 3;
constexpr uint64_t kMostFailures = 10;

struct Run {
    std::vector<uint64_t> arguments;
    uint64_t memorySeed;
    Observation expected;
};

/// What the functions were like, to show that the run tested what it claims to.
struct Tally {
    uint64_t instructions = 0;
    uint64_t withLoops = 0;
    uint64_t irreducible = 0;
    uint64_t spilling = 0;
    uint64_t recomputing = 0;
    Counters counters;
};

void expectSame(const Observation& expected, const Observation& actual, const std::string& what) {
    if (expected != actual) {
        throw std::runtime_error(what + " gave " + actual.describe() + ", not " +
                                 expected.describe());
    }
}

std::vector<Run> planRuns(const Function& function, uint64_t seed) {
    Random random{~seed};
    std::vector<Run> runs(kRunsPerFunction);
    for (Run& run : runs) {
        for (const Type type : function.parameters)
            run.arguments.push_back(run.arguments.empty() ? memoryAddress() : random.bits(type));
        run.memorySeed = random.next();
        run.expected = runInterpreted(function, run.arguments, run.memorySeed);
    }
    return runs;
}

void check(uint64_t seed, bool listsAll, Tally& tally, std::string& listings) {
    const std::unique_ptr<Function> original = generateFunction(seed);
    const std::string text = listings = print(*original);
    std::unique_ptr<Function> function = parse(text);
    if (print(*function) != text)
        throw std::runtime_error("the text did not survive parsing");
    const std::vector<Run> runs = planRuns(*original, seed);
    const ControlFlow flow(*original, original->arena);
    tally.instructions += original->measure().instructions;
    tally.withLoops += flow.loops().empty() ? 0 : 1;
    tally.irreducible += flow.isReducible() ? 0 : 1;

    Random random{seed};
    for (const uint64_t variant : {0, 1, 2, 3}) {
        CompileOptions options = sandboxOptions();
        options.optimize = variant < 2;
        options.fewRegisters = variant % 2 == 1;
        options.cpu = (variant + variant / 2 + seed) % 2 == 0 ? Cpu::Native : Cpu::Baseline;
        std::string what = std::string(options.optimize ? "optimized" : "unoptimized") +
                           (options.fewRegisters ? ", few registers" : "") +
                           (options.cpu == Cpu::Baseline ? ", baseline" : "");
        // No pass may depend on another having run.
        if (variant == 1 && random.oneIn(3)) {
            const std::vector<std::string_view> names = passNames();
            options.disabledPasses.emplace_back(names[random.below(names.size())]);
            what += ", without " + options.disabledPasses[0];
        }
        options.listPasses = options.listAssembly = listsAll;
        function = variant == 0 ? std::move(function) : generateFunction(seed);
        try {
            const Executable executable = install(*function, options);
            listings = text + executable.compiled.passListing + executable.compiled.assemblyListing;
            for (const Run& run : runs) {
                if (options.optimize) {
                    expectSame(run.expected,
                               runInterpreted(*function, run.arguments, run.memorySeed),
                               "the interpreter");
                }
                expectSame(run.expected, runNatively(executable, run.arguments, run.memorySeed),
                           "native code");
            }
            if (variant == 1 && executable.compiled.counters["rematerialization.copies"] != 0)
                ++tally.recomputing;
            if (variant == 0) {
                tally.counters += executable.compiled.counters;
                tally.spilling += executable.compiled.stats.spillsToSlot != 0 ? 1 : 0;
            }
        } catch (const std::exception& error) {
            listings += listsAll ? print(*function, {.renumber = false}) : "";
            throw std::runtime_error(what + ": " + error.what());
        }
    }
}

int run(uint64_t count, uint64_t firstSeed) {
    Tally tally;
    uint64_t agreed = 0;
    uint64_t failures = 0;
    for (uint64_t seed = firstSeed; seed - firstSeed < count && failures < kMostFailures; ++seed) {
        std::string listings;
        try {
            check(seed, count == 1, tally, listings);
            ++agreed;
        } catch (const std::exception& error) {
            ++failures;
            std::cout << (count == 1 ? listings : "") << "seed " << seed << ": " << error.what()
                      << std::endl;
        }
    }
    std::cout << agreed << " of " << count << " functions agree: " << tally.instructions
              << " instructions; " << tally.withLoops << " with loops, " << tally.irreducible
              << " irreducible, " << tally.spilling << " that spill with all registers, "
              << tally.recomputing << " that rematerialize with few\n";
    tally.counters.forEach([](const CounterInfo& counter, uint64_t total) {
        std::cout << "  " << counter.name << ' ' << total << '\n';
    });
    return failures == 0 ? 0 : 1;
}

} // namespace
} // namespace kalua::backend::test

int main(int argc, char** argv) {
    using namespace kalua::backend;
    const std::optional<uint64_t> count = parseLiteral(Type::I64, argc > 1 ? argv[1] : "");
    const std::optional<uint64_t> firstSeed = parseLiteral(Type::I64, argc > 2 ? argv[2] : "1");
    if (!count || !firstSeed || argc > 3) {
        std::cerr << "usage: random_ir COUNT [FIRST_SEED]\n";
        return 2;
    }
    return test::run(*count, *firstSeed);
}
