// random_ir COUNT [FIRST_SEED]
//
// Holds random functions and modules to the reference interpreter: after optimization, and as
// native code, optimized, plain and fast, with all registers and with few, for each level of
// processor. Each must also survive being printed and parsed. A failure prints its seed, and when
// COUNT is 1, the listings too.
#include "Expressions.h"
#include "Programs.h"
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
    uint64_t modules = 0;
    uint64_t functions = 0;
    uint64_t instructions = 0;
    uint64_t faults = 0;
    uint64_t traps = 0;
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

std::vector<Run> planRuns(const Program& program, uint64_t seed) {
    Random random{~seed};
    std::vector<Run> runs(kRunsPerFunction);
    for (Run& run : runs) {
        for (const Type type : program[0]->parameters)
            run.arguments.push_back(run.arguments.empty() ? memoryAddress() : random.bits(type));
        run.memorySeed = random.next();
        run.expected = runInterpreted(program, run.arguments, run.memorySeed);
    }
    return runs;
}

std::string printAll(const Program& program, const PrintOptions& options = {}) {
    std::string text;
    for (const std::unique_ptr<Function>& function : program)
        text += print(*function, options);
    return text;
}

void survey(const Program& program, std::span<const Run> runs, Tally& tally) {
    tally.modules += program.size() > 1 ? 1 : 0;
    for (const std::unique_ptr<Function>& function : program) {
        const ControlFlow flow(*function, function->arena);
        ++tally.functions;
        tally.instructions += function->measure().instructions;
        tally.withLoops += flow.loops().empty() ? 0 : 1;
        tally.irreducible += flow.isReducible() ? 0 : 1;
    }
    for (const Run& run : runs)
        if (run.expected.trap)
            ++(run.expected.trap->isMemoryAccess ? tally.faults : tally.traps);
}

void check(uint64_t seed, bool listsAll, Tally& tally, std::string& listings) {
    const Program original = generateProgram(seed);
    const std::string text = listings = printAll(original);
    Program program = parseModule(text);
    if (printAll(program) != text)
        throw std::runtime_error("the text did not survive parsing");
    const std::vector<Run> runs = planRuns(original, seed);
    survey(original, runs, tally);

    Random random{seed};
    for (const uint64_t variant : {0, 1, 2, 3, 4}) {
        CompileOptions options = sandboxOptions();
        options.optimize = variant < 2;
        options.scansLinearly = variant == 4;
        options.fewRegisters = variant % 2 == 1 || (options.scansLinearly && seed % 4 == 0);
        options.cpu =
            (variant + variant / 2 + seed + seed / 4) % 2 == 0 ? Cpu::Native : Cpu::Baseline;
        std::string what = std::string(options.optimize        ? "optimized"
                                       : options.scansLinearly ? "fast"
                                                               : "unoptimized") +
                           (options.fewRegisters ? ", few registers" : "") +
                           (options.cpu == Cpu::Baseline ? ", baseline" : "");
        // No pass may depend on another having run.
        if (variant == 1 && random.oneIn(3)) {
            const std::vector<std::string_view> names = passNames();
            options.disabledPasses.emplace_back(names[random.below(names.size())]);
            what += ", without " + options.disabledPasses[0];
        }
        options.listPasses = options.listAssembly = listsAll;
        program = variant == 0 ? std::move(program) : generateProgram(seed);
        try {
            const Executable executable = install(program, options);
            listings = text;
            for (const CompileResult& function : executable.linked.functions)
                listings += function.passListing + function.assemblyListing;
            for (const Run& run : runs) {
                if (options.optimize) {
                    expectSame(run.expected, runInterpreted(program, run.arguments, run.memorySeed),
                               "the interpreter");
                }
                expectSame(run.expected, runNatively(executable, run.arguments, run.memorySeed),
                           "native code");
            }
            for (const CompileResult& function : executable.linked.functions) {
                if (variant == 1 && function.counters["rematerialization.copies"] != 0)
                    ++tally.recomputing;
                if (variant == 0) {
                    tally.counters += function.counters;
                    tally.spilling += function.stats.spillsToSlot != 0 ? 1 : 0;
                }
            }
        } catch (const std::exception& error) {
            listings += listsAll ? printAll(program, {.renumber = false}) : "";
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
    std::cout << agreed << " of " << count << " programs agree, " << tally.modules
              << " of them modules; " << tally.faults << " runs fault and " << tally.traps
              << " trap\n"
              << tally.functions << " functions, " << tally.instructions << " instructions; "
              << tally.withLoops << " with loops, " << tally.irreducible << " irreducible, "
              << tally.spilling << " that spill with all registers, " << tally.recomputing
              << " that rematerialize with few\n";
    tally.counters.forEach([](const CounterInfo& counter, uint64_t total) {
        std::cout << "  " << counter.name << ' ' << total << '\n';
    });
    return failures == 0 ? 0 : 1;
}

} // namespace
} // namespace kalua::backend::test

int main(int argc, char** argv) {
    using namespace kalua::backend::test;
    return runOnSeeds(argc, argv, run);
}
