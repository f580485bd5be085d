#include "Compile.h"

#include "Compilation.h"
#include "a64/A64.h"
#include "ir/Verifier.h"
#include "machine/Select.h"
#include "passes/Pipeline.h"
#include "regalloc/Allocate.h"
#include "stats/Pressure.h"
#include "x64/X64.h"

namespace kalua::backend {
namespace {

void generateCode(Compilation& compilation) {
    const CompileOptions& options = compilation.options;
    const Isa isa = describe(options.target, options.cpu);
    const ControlFlow flow = [&] {
        const PassScope scope(compilation, "order");
        return ControlFlow(compilation.function, compilation.scratch);
    }();
    FunctionStats& stats = compilation.result.stats;
    stats.blocksPostOpt = static_cast<unsigned>(flow.order().size());
    for (const BlockId block : flow.order())
        stats.irCount += compilation.function[block].instructions.size();

    MachineFunction machine{compilation.function, flow};
    {
        const PassScope scope(compilation, "select");
        selectInstructions(compilation, isa, machine);
    }
    if (options.recordPressure)
        compilation.result.pressure = measurePressure(isa, machine);
    {
        const PassScope scope(compilation, "regalloc");
        allocateRegisters(compilation, isa, machine);
    }
    if (options.verify) {
        if (const std::optional<std::string> fault = checkAllocation(isa, machine))
            throw CompileError(Failure::RegisterAllocation, "wrong register allocation: " + *fault);
    }
    const PassScope scope(compilation, "emit");
    isa.emit(compilation, isa, machine);
}

void runPasses(Compilation& compilation) {
    const CompileOptions& options = compilation.options;
    if (options.verify) {
        if (const std::optional<std::string> fault = verify(compilation.function))
            throw CompileError(Failure::Lowering, "invalid IR: " + *fault);
    }
    const Function::Size size = compilation.function.measure();
    compilation.result.stats.blocksPreOpt = size.blocks;
    compilation.result.stats.maxBlockInstructions = size.longestBlock;

    optimize(compilation);
    if (options.listIr) {
        compilation.result.irListing =
            print(compilation.function, {.renumber = false, .sourceLines = options.sourceLines});
    }
}

} // namespace

CompileResult compile(Function& function, const CompileOptions& options) {
    CompileResult result;
    result.stats.name = function.name;
    try {
        // Each half frees its side tables, so that the second reuses the memory of the first.
        for (const auto half : {runPasses, generateCode}) {
            Compilation compilation{function, options, result};
            half(compilation);
        }
    } catch (const LimitError& error) {
        result.fail(error.failure, error.what());
    } catch (const CompileError& error) {
        result.fail(error.failure, error.what());
        result.counters.add("compile.faults");
    }
    return result;
}

Isa describe(Target target, Cpu cpu) {
    return target == Target::X64 ? x64::describe(cpu) : a64::describe();
}

Stubs generateStubs(Target target, Cpu cpu, const ManagedLayout& layout) {
    const Isa isa = describe(target, cpu);
    return isa.generateStubs(isa, layout);
}

bool canRun(Target target, Cpu cpu) {
    return target == kHostTarget &&
           (target != Target::X64 || cpu != Cpu::Modern || x64::describe(Cpu::Native).modern);
}

void CompileResult::fail(Failure kind, std::string reason) {
    failure = kind;
    code.clear();
    safepoints = {};
    assemblyListing.clear();
    // What describes the code goes with it.
    stats.skipped = std::move(reason);
    stats.asmCount = stats.asmSize = stats.dataSize = stats.reloads = stats.maxSpillSlotsUsed = 0;
    stats.spillsToSlot = stats.spillsToRestore = 0;
    stats.spills.clear();
}

void CompileResult::addTo(LoweringStats& total) const {
    LoweringStats own;
    own.totalFunctions = 1;
    own.skippedFunctions = ok() ? 0 : 1;
    own.spillsToSlot = stats.spillsToSlot;
    own.spillsToRestore = stats.spillsToRestore;
    own.maxSpillSlotsUsed = stats.maxSpillSlotsUsed;
    own.blocksPreOpt = stats.blocksPreOpt;
    own.blocksPostOpt = stats.blocksPostOpt;
    own.maxBlockInstructions = stats.maxBlockInstructions;
    own.regAllocErrors = failure == Failure::RegisterAllocation ? 1 : 0;
    own.loweringErrors = failure == Failure::Lowering ? 1 : 0;
    own.blockLinearizationStats = linearization;
    total += own;
    if ((total.functionStatsFlags & FunctionStats_Enable) != 0)
        total.functions.push_back(stats);
}

} // namespace kalua::backend
