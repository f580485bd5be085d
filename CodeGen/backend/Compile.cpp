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

// For each instruction, as measured on large programs. The passes have theirs in their table.
constexpr Nanoseconds kSelecting = 70;
constexpr Nanoseconds kScanning = 50;
constexpr Nanoseconds kFindingLiveness = 90;
constexpr Nanoseconds kAllocating = 130;
constexpr Nanoseconds kEmitting = 120;

Isa describeFor(const Function& function, const CompileOptions& options) {
    // Windows cannot unwind a callee that pops its arguments, unless the caller has a frame
    // pointer.
    const bool needsFramePointer = options.target == Target::X64Ms && !function.isManaged();
    return describe(options.target, options.cpu, options.keepsFramePointer || needsFramePointer);
}

} // namespace

class StagedCompilation::Stages {
public:
    Stages(Function& function, const CompileOptions& options, CompileResult& result,
           const ControlFlow* flow)
        : compilation_{function, options, result}, flow_(options.optimize ? nullptr : flow) {}

    bool isDone() const { return next_ == nullptr; }
    Nanoseconds advance() { return (this->*next_)(); }

private:
    Function::Size measure(const ControlFlow& flow) const {
        Function::Size size;
        for (const BlockId block : flow.order())
            size.add(compilation_.function[block]);
        return size;
    }

    Nanoseconds start() {
        const Function& function = compilation_.function;
        if (compilation_.options.verify)
            if (const std::optional<std::string> fault = verify(function))
                throw CompileError(Failure::Lowering, "invalid IR: " + *fault);
        const Function::Size size = flow_ != nullptr ? measure(*flow_) : function.measure();
        stats().blocksPreOpt = size.blocks;
        stats().maxBlockInstructions = size.longestBlock;
        if (compilation_.options.mapCode)
            compilation_.mapper.addStage("translate");
        optimizer_.emplace(compilation_, flow_);
        next_ = &Stages::optimize;
        return optimize();
    }

    Nanoseconds optimize() {
        if (const std::optional<Nanoseconds> cost = optimizer_->advance())
            return *cost;
        const CompileOptions& options = compilation_.options;
        if (options.listIr)
            compilation_.result.irListing = print(
                compilation_.function, {.renumber = false, .sourceLines = options.sourceLines});
        optimizer_.reset();
        compilation_.scratch.clear();
        return select();
    }

    Nanoseconds select() {
        const Function& function = compilation_.function;
        if (flow_ == nullptr) {
            const PassScope scope(compilation_, "order");
            flow_ = &ownFlow_.emplace(function, compilation_.scratch);
        }
        stats().blocksPostOpt = static_cast<unsigned>(flow_->order().size());
        for (const BlockId block : flow_->order())
            stats().irCount += function[block].instructions.size();
        {
            const PassScope scope(compilation_, "select");
            selectInstructions(compilation_, isa_,
                               machine_.emplace(MachineFunction{compilation_.function, *flow_}));
        }
        if (compilation_.options.recordPressure)
            compilation_.result.pressure = measurePressure(compilation_, isa_, *machine_);
        next_ = compilation_.options.scansLinearly ? &Stages::scan : &Stages::findLiveness;
        return kSelecting * stats().irCount;
    }

    Nanoseconds scan() {
        const PassScope scope(compilation_, "linear-scan");
        next_ =
            allocateQuickly(compilation_, isa_, *machine_) ? &Stages::emit : &Stages::findLiveness;
        return kScanning * stats().irCount;
    }

    Nanoseconds findLiveness() {
        const PassScope scope(compilation_, "liveness");
        liveness_.emplace(*machine_, compilation_.scratch);
        next_ = &Stages::allocate;
        return kFindingLiveness * stats().irCount;
    }

    Nanoseconds allocate() {
        const PassScope scope(compilation_, "regalloc");
        allocateRegisters(compilation_, isa_, *machine_, *liveness_);
        next_ = &Stages::emit;
        return kAllocating * stats().irCount;
    }

    Nanoseconds emit() {
        if (compilation_.options.verify)
            if (const std::optional<std::string> fault = checkAllocation(isa_, *machine_))
                throw CompileError(Failure::RegisterAllocation,
                                   "wrong register allocation: " + *fault);
        const PassScope scope(compilation_, "emit");
        isa_.emit(compilation_, isa_, *machine_);
        next_ = nullptr;
        return kEmitting * stats().irCount;
    }

    FunctionStats& stats() { return compilation_.result.stats; }

    Compilation compilation_;
    const Isa isa_ = describeFor(compilation_.function, compilation_.options);
    std::optional<Optimizer> optimizer_;
    const ControlFlow* flow_;
    std::optional<ControlFlow> ownFlow_;
    std::optional<MachineFunction> machine_;
    std::optional<Liveness> liveness_;
    Nanoseconds (Stages::*next_)() = &Stages::start;
};

StagedCompilation::StagedCompilation(Function& function, const CompileOptions& options,
                                     const ControlFlow* flow)
    : stages_(std::make_unique<Stages>(function, options, result, flow)) {
    result.stats.name = function.name;
}

StagedCompilation::~StagedCompilation() = default;

Nanoseconds StagedCompilation::estimate(const Function& function, const CompileOptions& options) {
    return (Optimizer::estimate(options) + kSelecting + kFindingLiveness + kAllocating +
            kEmitting) *
           std::ssize(function.instructions);
}

Nanoseconds StagedCompilation::advance() {
    Nanoseconds cost = 0;
    try {
        cost = stages_->advance();
    } catch (const LimitError& error) {
        result.fail(error.failure, error.what());
    } catch (const CompileError& error) {
        result.fail(error.failure, error.what());
        result.counters.add("compile.faults");
    }
    if (!result.ok() || stages_->isDone())
        stages_.reset();
    return cost;
}

CompileResult compile(Function& function, const CompileOptions& options, const ControlFlow* flow) {
    StagedCompilation compilation(function, options, flow);
    while (!compilation.isDone())
        compilation.advance();
    return std::move(compilation.result);
}

Isa describe(Target target, Cpu cpu, bool keepsFramePointer) {
    return isX64(target) ? x64::describe(target, cpu, keepsFramePointer) : a64::describe(target);
}

Stubs generateStubs(Target target, Cpu cpu, const ManagedLayout& layout) {
    const Isa isa = describe(target, cpu);
    return isa.generateStubs(isa, layout);
}

Frames managedFrames(Target target, uint32_t size) {
    const Isa isa = describe(target, Cpu::Baseline);
    Frames frames = isa.managedFrames(isa);
    frames.size = size;
    return frames;
}

bool canRun(Target target, Cpu cpu) {
    return target == kHostTarget &&
           (!isX64(target) || cpu != Cpu::Modern || describe(target, Cpu::Native).modern);
}

void CompileResult::fail(Failure kind, std::string reason) {
    failure = kind;
    code.clear();
    safepoints = {};
    links.clear();
    traps.clear();
    frames = {};
    assemblyListing.clear();
    map.assembly.clear();
    // What describes the code goes with it.
    stats.skipped = std::move(reason);
    stats.asmCount = stats.asmSize = stats.dataSize = stats.reloads = stats.maxSpillSlotsUsed = 0;
    stats.spillsToSlot = stats.spillsToRestore = 0;
    stats.spills.clear();
    spillOrigins.clear();
    map.evictions.clear();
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
