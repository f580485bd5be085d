#include "Compiler.h"

#include "Layout.h"
#include "passes/Pipeline.h"
#include "report/Requests.h"
#include "runtime/Errors.h"

#include <algorithm>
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

void visitInside(vm::Proto* proto, const std::string& id,
                 const std::function<void(vm::Proto*, const std::string&)>& visit) {
    visit(proto, id);
    std::map<std::string_view, int> namesakes;
    for (vm::Proto* child : proto->children) {
        const std::string_view name = child->name != nullptr ? child->name->view() : "";
        const int place = ++namesakes[name];
        std::string step(name);
        if (name.empty() || place > 1)
            step += "#" + std::to_string(place);
        visitInside(child, std::string(id).append("/").append(step), visit);
    }
}

jit::Compiled refused(std::string reason) {
    jit::Compiled compiled;
    compiled.result.fail(backend::Failure::Lowering, std::move(reason));
    return compiled;
}

jit::Compiled translateAndCompile(lua_State* L, vm::Proto* proto, jit::TranslateOptions request,
                                  const JitOptions& options) {
    backend::CompileOptions wanted = jit::backendOptions(options);
    wanted.sourceLines = jit::sourceLinesOf(proto, options);
    request.namesVariables = wanted.recordSpills;
    request.stressExits = options.stressExits;
    request.verifies = wanted.verify;
    for (const auto& [name, flag] : kTranslatorPasses)
        request.*flag =
            std::ranges::find(options.disabledPasses, name) == options.disabledPasses.end();

    jit::Compiled compiled;
    jit::TranslationRow row(wanted);
    jit::Translation translation = jit::translate(L, proto, request);
    row.finish(*translation.function);
    wanted.optimize = !translation.code->isSimplified;
    compiled.result = backend::compile(*translation.function, wanted);
    compiled.result.counters.add("compile.simplified", translation.code->isSimplified ? 1 : 0);
    row.addTo(compiled.result.stats);
    if (wanted.recordRemarks)
        compiled.findings = findDecisions(translation, compiled.result.stats);
    compiled.code = std::move(translation.code);
    compiled.frameExtent =
        (compiled.result.safepoints.frameBytes() + translation.function->outgoingBytes) /
        sizeof(vm::Value);
    FunctionStats& stats = compiled.result.stats;
    stats.inlinedFunctions = translation.inlinedFunctions;
    stats.bcodeCountWithInlined = translation.inlinedInstructions;
    if (compiled.result.ok())
        stats.dataSize += compiled.code->tableBytes();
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

backend::CompileOptions jit::backendOptions(const JitOptions& options) {
    backend::CompileOptions wanted{.target = options.target, .cpu = options.cpu};
    std::ranges::copy_if(options.disabledPasses, std::back_inserter(wanted.disabledPasses),
                         [](const std::string& name) {
                             return std::ranges::none_of(kTranslatorPasses, [&](const auto& pass) {
                                 return pass.first == name;
                             });
                         });
    wanted.fewRegisters = options.stressRegisters;
    wanted.verify = options.verify || options.stressRegisters;
    wanted.layout = kManagedLayout;
    askForReports(wanted, options);
    return wanted;
}

jit::Compiled jit::compileFunction(lua_State* L, vm::Proto* proto, TranslateOptions request,
                                   const JitOptions& options) {
    if (proto->needsInterpreter)
        return refused("it has coverage counters or breakpoints");
    if (proto->code.size() > kMaxInstructions)
        return refused("it has more than " + std::to_string(kMaxInstructions) +
                       " bytecode instructions");
    try {
        return translateAndCompile(L, proto, request, options);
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

void jit::forEachFunction(vm::Proto* outermost,
                          const std::function<void(vm::Proto*, const std::string&)>& visit) {
    visitInside(outermost, vm::shortSource(outermost->source->view()), visit);
}

} // namespace kalua
