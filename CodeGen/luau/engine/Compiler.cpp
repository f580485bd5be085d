#include "engine/Compiler.h"

#include "engine/Costs.h"
#include "engine/HelperFunctions.h"
#include "engine/Listener.h"
#include "execution/Errors.h"
#include "passes/Pipeline.h"
#include "translate/Budget.h"

#include <algorithm>
#include <chrono>
#include <stdexcept>

namespace kalua {

namespace {

/// What the translator does as it walks, which users switch off like any pass.
constexpr std::array<std::pair<std::string_view, bool jit::TranslateOptions::*>, 10>
    kTranslatorPasses{{
        {"inlining", &jit::TranslateOptions::inlines},
        {"escape-analysis", &jit::TranslateOptions::removesAllocations},
        {"loop-peeling", &jit::TranslateOptions::peelsLoops},
        {"polymorphic-inlining", &jit::TranslateOptions::inlinesSeveralCallees},
        {"open-results", &jit::TranslateOptions::inlinesOpenCalls},
        {"loop-cells", &jit::TranslateOptions::keepsCellsInLoops},
        {"direct-fields", &jit::TranslateOptions::addressesFieldsDirectly},
        {"key-search", &jit::TranslateOptions::searchesKeys},
        {"whole-indices", &jit::TranslateOptions::keepsIndicesWhole},
        {"reciprocal-modulo", &jit::TranslateOptions::multipliesForModulo},
    }};

/// Translating takes time in proportion to instructions times registers.
constexpr size_t kMaxInstructions = 200'000;

void failWith(backend::CompileResult& result, const std::exception& fault) {
    result.fail(backend::Failure::Lowering, std::string("internal error: ") + fault.what());
    result.counters.add("compile.faults");
}

backend::CompileOptions backendOptions(const JitOptions& options) {
    backend::CompileOptions wanted{.target = options.target, .cpu = options.cpu};
    const auto isOfBackend = [](const std::string& name) {
        return std::ranges::count(backend::passNames(), name) != 0;
    };
    std::ranges::copy_if(options.disabledPasses, std::back_inserter(wanted.disabledPasses),
                         isOfBackend);
    wanted.fewRegisters = options.stressRegisters;
    wanted.verify = options.verify || options.stressRegisters;
    wanted.keepsFramePointer = options.describeToPerf;
    wanted.layout = jit::kManagedLayout;
    return wanted;
}

void addCounters(backend::Counters& counters, const jit::Applied& applied) {
    counters.add("inlining.dispatchedCallees", applied.dispatchedCallees);
    counters.add("inlining.directReturns", applied.directReturns);
    counters.add("inlining.expectedResults", applied.expectedResults);
    counters.add("inlining.concatHandlers", applied.joinHandlers);
    counters.add("escape.loopCells", applied.loopCells);
    counters.add("fields.direct", applied.directFields);
    counters.add("fields.indirect", applied.indirectFields);
    counters.add("fields.usualSlot", applied.usualSlots);
    counters.add("keys.wholeIndices", applied.wholeIndices);
    counters.add("strength.reciprocalModulos", applied.reciprocalModulos);
    counters.add("keys.searches", applied.keySearches);
}

/// Puts the making of the IR before the backend's passes, if those were recorded.
void addFirstPass(FunctionStats& stats, PassStats row) {
    if (stats.passes.empty())
        return;
    row.instructionsAfter = stats.passes.front().instructionsBefore;
    row.blocksAfter = stats.passes.front().blocksBefore;
    for (PassStats& later : stats.passes)
        ++later.index;
    stats.passes.insert(stats.passes.begin(), std::move(row));
}

} // namespace

std::vector<std::string_view> passNames() {
    std::vector<std::string_view> names(kTranslatorPasses.size());
    std::ranges::transform(kTranslatorPasses, names.begin(), [](auto pass) { return pass.first; });
    std::ranges::copy(backend::passNames(), std::back_inserter(names));
    names.insert(names.end(), {jit::kNurserySizing, jit::kTableSizing});
    return names;
}

bool jit::isEnabled(const JitOptions& options, std::string_view pass) {
    return std::ranges::find(options.disabledPasses, pass) == options.disabledPasses.end();
}

void jit::checkOptions(const JitOptions& options) {
    const std::vector<std::string_view> known = passNames();
    for (const std::string& name : options.disabledPasses)
        if (std::ranges::find(known, name) == known.end())
            throw std::invalid_argument("there is no pass named '" + name + "'");
}

namespace jit {

std::string_view describe(Cause cause) {
    switch (cause) {
    case Cause::Asked: return "asked for";
    case Cause::FirstCall: return "first call";
    case Cause::Calls: return "calls";
    case Cause::Loop: return "loop";
    case Cause::StayedHot: return "stayed hot";
    case Cause::Exits: return "exits";
    case Cause::Discarded: return "discarded";
    }
    return "";
}

Job::Job(lua_State* L, const Request& request, const JitOptions& options, const Listener& listener)
    : compiled_{request}, wanted_(backendOptions(options)) {
    const auto refuse = [&](std::string reason) {
        compiled_.result.fail(backend::Failure::Lowering, std::move(reason));
    };
    try {
        if (request.proto->needsInterpreter)
            refuse("it has had a breakpoint");
        else if (request.proto->code.size() > kMaxInstructions)
            refuse("it has more than " + std::to_string(kMaxInstructions) +
                   " bytecode instructions");
        else
            translate(L, options, listener);
    } catch (const OverBudget&) {
        refuse("even the simplest translation of it takes too much work");
    } catch (const vm::LuaError&) {
        throw;
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::exception& fault) {
        failWith(compiled_.result, fault);
    }
}

void Job::translate(lua_State* L, const JitOptions& options, const Listener& listener) {
    using Clock = std::chrono::steady_clock;
    listener.willCompile(proto(), wanted_);
    wanted_.recordStretches |= options.describeToGdb || options.describeToPerf;
    TranslateOptions request = compiled_.request.translation;
    request.helpers = &kHotHelpers;
    request.namesVariables = wanted_.recordSpills;
    request.recordsOrigins = wanted_.recordStretches || wanted_.mapCode;
    request.stressExits = options.stressExits;
    request.verifies = wanted_.verify;
    for (const auto& [name, flag] : kTranslatorPasses)
        request.*flag = isEnabled(options, name);

    const Clock::time_point start = Clock::now();
    compiled_.translation = jit::translate(L, proto(), request);
    backend::Function& function = *compiled_.translation.function;
    // So that even a short loop pauses, and meets the collector and the host there.
    if (options.stressCollector)
        function.pollSpan = 1;
    if (wanted_.recordPasses) {
        translating_.name = "translate";
        translating_.microseconds =
            std::chrono::duration<double, std::micro>(Clock::now() - start).count();
        translating_.irBytes = function.bytes();
    }
    wanted_.optimize = !code()->isSimplified;
    wanted_.isQuick = code()->step == Step::Quick;
    compiled_.cost = costOfTranslating(function);
    costOfStages_ = workOf(backend::StagedCompilation::estimate(function, wanted_));
    stages_.emplace(function, wanted_);
}

bool Job::callsHost() const {
    return wanted_.sourceLines && (wanted_.listIr || wanted_.listPasses || wanted_.listAssembly);
}

Work Job::advance() noexcept {
    try {
        const Work cost = workOf(stages_->advance());
        compiled_.cost += cost;
        return cost;
    } catch (...) {
        exception_ = std::current_exception();
        stages_.reset();
        return 0;
    }
}

Compiled& Job::finish() {
    while (!isDone())
        advance();
    backend::CompileResult& result = compiled_.result;
    try {
        if (exception_)
            std::rethrow_exception(exception_);
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::exception& fault) {
        failWith(result, fault);
    }
    if (!stages_)
        return compiled_;

    result = std::move(stages_->result);
    const Translation& translation = compiled_.translation;
    result.counters.add("compile.simplified", code()->isSimplified ? 1 : 0);
    result.counters.add("compile.quick", wanted_.isQuick ? 1 : 0);
    result.counters.add("compile.full", wanted_.isQuick ? 0 : 1);
    result.counters.add("compile.rewalks", translation.counts.rewalks);
    addCounters(result.counters, translation.applied);
    addFirstPass(result.stats, std::move(translating_));
    compiled_.frameExtent =
        (result.safepoints.frameBytes() + translation.function->outgoingBytes) / sizeof(vm::Value);
    result.stats.inlinedFunctions = translation.counts.inlinedFunctions;
    result.stats.bcodeCountWithInlined = translation.counts.inlinedInstructions;
    if (result.ok())
        result.stats.dataSize += code()->tableBytes();
    return compiled_;
}

} // namespace jit

} // namespace kalua
