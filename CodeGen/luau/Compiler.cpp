#include "Compiler.h"

#include "Layout.h"
#include "passes/Pipeline.h"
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

backend::SourceLines sourceLinesOf(const vm::Proto* proto, const JitOptions& options) {
    if (!options.sourceLine)
        return {};
    return [&options, proto](uint32_t line) {
        return options.sourceLine(proto->source->view(), static_cast<int>(line));
    };
}

std::vector<std::vector<unsigned>> summarize(const vm::Proto* proto) {
    std::vector<std::vector<unsigned>> summary;
    for (size_t index = 0; index < proto->opcodes.size(); ++index) {
        const size_t depth = proto->notes[index].loopDepth;
        if (depth >= summary.size())
            summary.resize(depth + 1, std::vector<unsigned>(vm::kOpcodes.size()));
        ++summary[depth][static_cast<size_t>(proto->opcodes[index])];
    }
    return summary;
}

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

} // namespace

std::vector<std::string_view> passNames() {
    std::vector<std::string_view> names;
    for (const auto& [name, flag] : kTranslatorPasses)
        names.push_back(name);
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
    const bool hasRows = (options.functionStatsFlags & FunctionStats_Enable) != 0;
    backend::CompileOptions wanted{.target = options.target, .cpu = options.cpu};
    std::ranges::copy_if(options.disabledPasses, std::back_inserter(wanted.disabledPasses),
                         [](const std::string& name) {
                             return std::ranges::none_of(kTranslatorPasses, [&](const auto& pass) {
                                 return pass.first == name;
                             });
                         });
    wanted.fewRegisters = options.stressRegisters;
    wanted.verify = options.stressRegisters || options.stressExits || options.stressTierUp;
    wanted.layout = kManagedLayout;
    wanted.recordSpills = hasRows;
    wanted.listIr = hasRows && options.listIr;
    wanted.listAssembly = hasRows && options.listAssembly;
    return wanted;
}

jit::Compiled jit::compileFunction(lua_State* L, vm::Proto* proto, TranslateOptions request,
                                   const JitOptions& options) {
    Compiled compiled;
    if (proto->needsInterpreter || proto->code.size() > kMaxInstructions) {
        compiled.result.fail(backend::Failure::Lowering,
                             proto->needsInterpreter
                                 ? "it has coverage counters or breakpoints"
                                 : "it has more than " + std::to_string(kMaxInstructions) +
                                       " bytecode instructions");
        return compiled;
    }
    backend::CompileOptions wanted = backendOptions(options);
    wanted.sourceLines = sourceLinesOf(proto, options);
    request.namesVariables = wanted.recordSpills;
    request.stressExits = options.stressExits;
    for (const auto& [name, flag] : kTranslatorPasses)
        request.*flag =
            std::ranges::find(options.disabledPasses, name) == options.disabledPasses.end();

    Translation translation = translate(L, proto, request);
    compiled.result = backend::compile(*translation.function, wanted);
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

JitReport jit::emptyReport(const JitOptions& options) {
    JitReport report;
    report.stats.functionStatsFlags = options.functionStatsFlags;
    for (const backend::CounterInfo& counter : backend::kCounters)
        report.counters.emplace(counter.name, 0);
    return report;
}

void jit::addToReport(JitReport& report, Compiled& compiled, const vm::Proto* proto,
                      const std::string& id, unsigned version, const JitOptions& options) {
    backend::CompileResult& result = compiled.result;
    result.counters.forEach([&](const backend::CounterInfo& counter, uint64_t count) {
        if (count != 0)
            report.counters[std::string(counter.name)] += count;
    });
    if ((options.functionStatsFlags & FunctionStats_Enable) != 0) {
        FunctionStats& row = result.stats;
        row.name = proto->name != nullptr ? proto->name->view() : "";
        row.line = proto->debugLevel != 0 ? proto->line : -1;
        row.source = vm::shortSource(proto->source->view());
        row.id = id;
        row.mode =
            compiled.code != nullptr && compiled.code->mode == Mode::Profile ? "profile" : "static";
        row.version = version;
        row.bcodeCount = proto->code.size();
        row.bcodeCountWithInlined += row.bcodeCount;
        if ((options.functionStatsFlags & FunctionStats_BytecodeSummary) != 0)
            row.bytecodeSummary = summarize(proto);

        FunctionCode& code = report.code.emplace_back();
        if (options.listBytecode)
            code.bytecodeListing = bytecodeListing(proto, sourceLinesOf(proto, options));
        code.irListing = std::move(result.irListing);
        code.assemblyListing = std::move(result.assemblyListing);
        if (options.keepCode && result.ok())
            code.instructions.assign(result.code.begin(), result.code.begin() + row.asmSize);
    }
    result.addTo(report.stats);
}

std::vector<Exit> jit::exitsOf(const NativeCode& code) {
    std::vector<Exit> exits;
    for (const Site& site : code.sites) {
        if (site.exits == 0)
            continue;
        const vm::Proto* proto = code.positions[site.position].proto;
        const Exit taken{vm::shortSource(proto->source->view()), proto->notes[site.culprit].line,
                         std::string(describe(site.reason)), site.exits};
        const auto same = std::ranges::find_if(exits, [&](const Exit& other) {
            return other.line == taken.line && other.reason == taken.reason &&
                   other.source == taken.source;
        });
        if (same != exits.end())
            same->count += taken.count;
        else
            exits.push_back(taken);
    }
    return exits;
}

void jit::forEachFunction(vm::Proto* outermost,
                          const std::function<void(vm::Proto*, const std::string&)>& visit) {
    visitInside(outermost, vm::shortSource(outermost->source->view()), visit);
}

} // namespace kalua
