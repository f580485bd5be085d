#include "passes/Pipeline.h"

#include "ir/Verifier.h"

#include <utility>

namespace kalua::backend {
namespace {

struct Pass {
    std::string_view name;
    void (*run)(PassContext&);
    /// For each instruction of the function.
    Nanoseconds cost;
    /// If set, the pass runs only while this flag is raised, and running lowers it.
    bool PassContext::*wanted = nullptr;
    /// If set, the pass's time is always measured, and added here.
    double BlockLinearizationStats::*seconds = nullptr;
};

constexpr Pass kSimplify{"cfg-simplification", simplifyControlFlow, 30,
                         &PassContext::wantsSimplifying};
constexpr Pass kFold{"folding", fold, 130, &PassContext::wantsFolding};
constexpr Pass kLinearize{"block-linearization", linearizeBlocks, 50, nullptr,
                          &BlockLinearizationStats::timeSeconds};
constexpr Pass kRegions{"regions", optimizeRegions, 15};
constexpr Pass kHoist{"loop-hoisting", hoistInvariants, 15};
constexpr Pass kInline{"recursion-inlining", inlineRecursion, 0};
constexpr Pass kReduce{"strength-reduction", reduceStrength, 5};
constexpr Pass kSwitches{"switch-formation", formSwitches, 0};
constexpr Pass kSplit{"return-splitting", splitReturns, 0};
constexpr Pass kSink{"sinking", sinkInstructions, 25};
constexpr Pass kSchedule{"schedule", scheduleBlocks, 60};
constexpr Pass kRematerialize{"rematerialization", rematerialize, 20};
constexpr Pass kDeadCode{"dead-code", removeDeadCode, 10, &PassContext::wantsSweeping};

// clang-format off
constexpr std::array kPipeline = {
    &kSimplify, &kInline, &kSimplify, &kFold, &kSimplify, // The graph as it was given.
    &kLinearize, &kFold, &kSimplify, &kDeadCode,          // Hot paths made straight.
    &kRegions, &kSwitches, &kSplit, &kDeadCode,           // Fast ways round, through and out.
    &kHoist, &kReduce, &kDeadCode, &kSink,                // Each instruction to its best block,
    &kSchedule,                                           // and to its best place there.
    &kRematerialize, &kDeadCode, &kSimplify,              // Fewer values kept for long.
};
// clang-format on
constexpr std::array kQuickPipeline = {&kSimplify, &kFold, &kSimplify, &kDeadCode};

std::span<const Pass* const> pipelineFor(const CompileOptions& options) {
    if (!options.optimize)
        return {};
    return options.isQuick ? std::span<const Pass* const>(kQuickPipeline) : kPipeline;
}

/// What can be switched off within a pass.
struct Part {
    std::string_view name;
    bool PassContext::*enabled;
};

constexpr auto kParts = std::to_array<Part>({
    {"constant-propagation", &PassContext::propagatesConstants},
    {"value-numbering", &PassContext::numbersValues},
    {"check-elimination", &PassContext::eliminatesChecks},
    {"load-elimination", &PassContext::eliminatesLoads},
    {"vectorize", &PassContext::vectorizes},
});

template <class Names>
bool contains(const Names& names, std::string_view name) {
    return std::ranges::find(names, name) != names.end();
}

/// The loops that the client has numbered, whatever it has made of them.
size_t countSourceLoops(const Function& function) {
    std::vector<uint32_t> loops;
    for (const Block& block : function.blocks)
        if (block.sourceLoop != 0)
            loops.push_back(block.sourceLoop);
    std::ranges::sort(loops);
    return static_cast<size_t>(std::unique(loops.begin(), loops.end()) - loops.begin());
}

void run(const Pass& pass, PassContext& context, Compilation& compilation) {
    const PassScope scope(compilation, pass.name);
    if (pass.seconds == nullptr) {
        pass.run(context);
        return;
    }
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    pass.run(context);
    context.linearization.*pass.seconds +=
        std::chrono::duration<double>(Clock::now() - start).count();
}

void inspect(const Pass& pass, Compilation& compilation) {
    const CompileOptions& options = compilation.options;
    if (options.verify) {
        if (const std::optional<std::string> fault = verify(compilation.function)) {
            throw CompileError(Failure::Lowering,
                               "after " + std::string(pass.name) + ": " + *fault);
        }
    }
    if (options.mapCode)
        compilation.mapper.addStage(pass.name);
    if (options.listPasses) {
        std::string& listing = compilation.result.passListing;
        listing.append("; after ").append(pass.name).append("\n");
        listing +=
            print(compilation.function, {.renumber = false, .sourceLines = options.sourceLines});
    }
}

} // namespace

std::vector<std::string_view> passNames() {
    std::vector<std::string_view> names;
    for (const Pass* pass : kPipeline)
        if (!contains(names, pass->name))
            names.push_back(pass->name);
    for (const Part& part : kParts)
        names.push_back(part.name);
    return names;
}

std::optional<std::string> checkPassNames(std::span<const std::string> names) {
    for (const std::string& name : names) {
        const std::vector<std::string_view> known = passNames();
        if (!contains(known, name)) {
            std::string message = "unknown pass '" + name + "'; the passes are ";
            for (const std::string_view pass : known)
                message.append(pass).append(pass == known.back() ? "" : ", ");
            return message;
        }
    }
    return std::nullopt;
}

Optimizer::Optimizer(Compilation& compilation, const ControlFlow* flow) : context_(compilation) {
    const std::vector<std::string>& disabled = compilation.options.disabledPasses;
    if (const std::optional<std::string> fault = checkPassNames(disabled))
        throw CompileError(Failure::Lowering, *fault);

    const size_t sourceLoops = countSourceLoops(compilation.function);
    context_.counters.add("loops.total",
                          sourceLoops == 0 && flow != nullptr ? flow->loops().size() : sourceLoops);
    context_.hasCountedLoops = sourceLoops != 0 || flow != nullptr;
    for (const Part& part : kParts)
        context_.*part.enabled = !contains(disabled, part.name);
}

std::optional<Nanoseconds> Optimizer::advance() {
    Compilation& compilation = context_.compilation;
    for (const std::span pipeline = pipelineFor(compilation.options); next_ < pipeline.size();) {
        const Pass& pass = *pipeline[next_++];
        if (contains(compilation.options.disabledPasses, pass.name) ||
            (pass.wanted != nullptr && !std::exchange(context_.*pass.wanted, false)))
            continue;
        run(pass, context_, compilation);
        inspect(pass, compilation);
        context_.releaseScratch();
        return pass.cost * std::ssize(compilation.function.instructions);
    }
    if (!context_.hasCountedLoops)
        context_.flow();
    return std::nullopt;
}

Nanoseconds Optimizer::estimate(const CompileOptions& options) {
    Nanoseconds cost = 0;
    for (const Pass* pass : pipelineFor(options))
        cost += pass->cost;
    return cost;
}

} // namespace kalua::backend
