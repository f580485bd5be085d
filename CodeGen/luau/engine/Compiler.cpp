#include "engine/Compiler.h"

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
constexpr std::array<std::pair<std::string_view, bool jit::TranslateOptions::*>, 3>
    kTranslatorPasses{{
        {"inlining", &jit::TranslateOptions::inlines},
        {"escape-analysis", &jit::TranslateOptions::removesAllocations},
        {"loop-peeling", &jit::TranslateOptions::peelsLoops},
    }};

/// Translating takes time in proportion to instructions times registers.
constexpr size_t kMaxInstructions = 200'000;

jit::Compiled refused(std::string reason) {
    jit::Compiled compiled;
    compiled.result.fail(backend::Failure::Lowering, std::move(reason));
    return compiled;
}

backend::CompileOptions backendOptions(const JitOptions& options) {
    backend::CompileOptions wanted{.target = options.target, .cpu = options.cpu};
    std::ranges::copy_if(options.disabledPasses, std::back_inserter(wanted.disabledPasses),
                         [](const std::string& name) {
                             return std::ranges::none_of(kTranslatorPasses, [&](const auto& pass) {
                                 return pass.first == name;
                             });
                         });
    wanted.fewRegisters = options.stressRegisters;
    wanted.verify = options.verify || options.stressRegisters;
    wanted.layout = jit::kManagedLayout;
    return wanted;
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

jit::Compiled translateAndCompile(lua_State* L, vm::Proto* proto, jit::TranslateOptions request,
                                  const JitOptions& options, const jit::Listener& listener) {
    using Clock = std::chrono::steady_clock;
    backend::CompileOptions wanted = backendOptions(options);
    listener.willCompile(proto, wanted);
    request.helpers = &jit::kHotHelpers;
    request.namesVariables = wanted.recordSpills;
    request.stressExits = options.stressExits;
    request.verifies = wanted.verify;
    for (const auto& [name, flag] : kTranslatorPasses)
        request.*flag =
            std::ranges::find(options.disabledPasses, name) == options.disabledPasses.end();

    const Clock::time_point start = Clock::now();
    jit::Compiled compiled{.translation = jit::translate(L, proto, request), .result = {}};
    const jit::Translation& translation = compiled.translation;
    PassStats row;
    if (wanted.recordPasses) {
        row.name = "translate";
        row.microseconds = std::chrono::duration<double, std::micro>(Clock::now() - start).count();
        row.irBytes = translation.function->bytes();
    }
    wanted.optimize = !translation.code->isSimplified;
    compiled.result = backend::compile(*translation.function, wanted);
    compiled.result.counters.add("compile.simplified", translation.code->isSimplified ? 1 : 0);
    addFirstPass(compiled.result.stats, std::move(row));
    compiled.frameExtent =
        (compiled.result.safepoints.frameBytes() + translation.function->outgoingBytes) /
        sizeof(vm::Value);
    FunctionStats& stats = compiled.result.stats;
    stats.inlinedFunctions = translation.inlinedFunctions;
    stats.bcodeCountWithInlined = translation.inlinedInstructions;
    if (compiled.result.ok())
        stats.dataSize += translation.code->tableBytes();
    return compiled;
}

} // namespace

std::vector<std::string_view> passNames() {
    std::vector<std::string_view> names(kTranslatorPasses.size());
    std::ranges::transform(kTranslatorPasses, names.begin(), [](auto pass) { return pass.first; });
    std::ranges::copy(backend::passNames(), std::back_inserter(names));
    return names;
}

void jit::checkOptions(const JitOptions& options) {
    const std::vector<std::string_view> known = passNames();
    for (const std::string& name : options.disabledPasses)
        if (std::ranges::find(known, name) == known.end())
            throw std::invalid_argument("there is no pass named '" + name + "'");
}

jit::Compiled jit::compileFunction(lua_State* L, vm::Proto* proto, TranslateOptions request,
                                   const JitOptions& options, const Listener& listener) {
    if (proto->needsInterpreter)
        return refused("it has coverage counters or breakpoints");
    if (proto->code.size() > kMaxInstructions)
        return refused("it has more than " + std::to_string(kMaxInstructions) +
                       " bytecode instructions");
    try {
        return translateAndCompile(L, proto, request, options, listener);
    } catch (const OverBudget&) {
        return refused("even the simplest translation of it takes too much work");
    } catch (const vm::LuaError&) {
        throw;
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::exception& fault) {
        Compiled failed = refused(std::string("internal error: ") + fault.what());
        failed.result.counters.add("compile.faults");
        return failed;
    }
}

} // namespace kalua
