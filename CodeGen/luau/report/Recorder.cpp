#include "report/Recorder.h"

#include "bytecode/Effects.h"
#include "engine/Engine.h"
#include "execution/Errors.h"
#include "report/CodeMapping.h"
#include "report/profile/Sampler.h"

#include <algorithm>

namespace kalua::jit {

namespace {

/// Every cache misses while it is cold, which is no news.
constexpr uint64_t kFallbacksWorthRemarking = 8;

bool keepsRows(const JitOptions& options) {
    return (options.functionStatsFlags & FunctionStats_Enable) != 0;
}

backend::SourceLines sourceLinesOf(const vm::Proto* proto, const JitOptions& options) {
    if (!options.sourceLine)
        return {};
    return [sourceLine = options.sourceLine, proto](uint32_t line) {
        return sourceLine(proto->source->view(), static_cast<int>(line));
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

/// That of its back edge, which is where a `for` or a `while` starts.
int lineOfLoop(const vm::Proto* proto, int header) {
    int latch = header;
    while (!vm::bytecode::hasJump(proto->opcodes[latch]) ||
           latch + 1 + proto->code[latch].d != header)
        ++latch;
    return proto->debugLevel != 0 ? proto->notes[latch].line : -1;
}

auto keyOf(const Remark& remark) {
    return std::tie(remark.source, remark.line, remark.kind, remark.message, remark.function);
}

/// Sorts by place, and leaves one of each with the count that `combine` gives.
template <typename Combine>
std::vector<Remark> merged(std::vector<Remark> remarks, Combine combine) {
    std::ranges::stable_sort(remarks, {}, keyOf);
    std::vector<Remark> distinct;
    for (Remark& remark : remarks)
        if (!distinct.empty() && keyOf(distinct.back()) == keyOf(remark))
            distinct.back().count = combine(distinct.back().count, remark.count);
        else
            distinct.push_back(std::move(remark));
    return distinct;
}

JitReport withRemarks(JitReport report, const std::deque<Recorder::Version>& versions) {
    std::vector<Remark> remarks;
    for (const FunctionStats& row : report.stats.functions)
        remarks.insert(remarks.end(), row.remarks.begin(), row.remarks.end());
    for (const Recorder::Version& version : versions)
        for (const Finding& finding : version.findings)
            if (finding.remark.kind == Remark::Kind::Exit ||
                finding.scope == Finding::Scope::SlowPath)
                remarks.push_back(finding.remark);
    report.remarks = merged(std::move(remarks), std::plus());
    return report;
}

} // namespace

template <typename Visit>
void Recorder::forEachSampler(Visit visit) const {
    if (state_ != nullptr)
        Sampler::forEach(*state_, visit);
}

Recorder::Recorder(const JitOptions& wanted, vm::Global* state) : state_(state) {
    configure(wanted);
    history_.stats.functionStatsFlags = options_.functionStatsFlags;
    for (const backend::CounterInfo& counter : backend::kCounters)
        history_.counters.emplace(counter.name, 0);
}

void Recorder::configure(const JitOptions& wanted) {
    options_ = wanted;
    countsFallbacks = options_.recordRemarks;
}

Recorder* Recorder::of(const vm::Global& global) {
    return global.jit != nullptr ? static_cast<Recorder*>(&Engine::of(global).listener()) : nullptr;
}

void Recorder::willCompile(const vm::Proto* proto, backend::CompileOptions& wanted) const {
    const bool hasRows = keepsRows(options_);
    wanted.recordSpills = hasRows;
    wanted.recordPasses = hasRows && options_.recordPasses;
    wanted.recordRemarks = wanted.recordStretches = hasRows && options_.recordRemarks;
    wanted.recordPressure = hasRows && options_.recordPressure;
    wanted.listIr = hasRows && options_.listIr;
    wanted.listPasses = hasRows && options_.listPasses;
    wanted.listAssembly = hasRows && options_.listAssembly;
    wanted.mapCode = hasRows && options_.mapCode;
    wanted.sourceLines = sourceLinesOf(proto, options_);
    forEachSampler([&](Sampler& sampler) {
        wanted.recordStretches = true;
        sampler.startsCompiling(proto);
    });
}

void Recorder::compiled(Compiled& compiled, const std::string& id, unsigned version) {
    std::optional<vm::Doing> reporting;
    if (state_ != nullptr)
        reporting.emplace(state_->observation, vm::Activity::Report);
    backend::CompileResult& result = compiled.result;
    history_.stats.functionStatsFlags = options_.functionStatsFlags;
    result.counters.forEach([&](const backend::CounterInfo& counter, uint64_t count) {
        if (count != 0)
            history_.counters[std::string(counter.name)] += count;
    });
    const NativeCode* native = compiled.translation.code.get();
    if (result.ok() && native->installed && options_.onInstall)
        options_.onInstall(native->installed.start(), native->installed.size(), id);
    const int row = keepsRows(options_) ? static_cast<int>(history_.stats.functions.size()) : -1;
    forEachSampler([&](Sampler& sampler) {
        sampler.compiled(compiled.request.proto, row, describe(compiled.request.cause));
    });
    if (keepsRows(options_))
        addRow(compiled, id, version);
    result.addTo(history_.stats);
}

void Recorder::addRow(Compiled& compiled, const std::string& id, unsigned version) {
    backend::CompileResult& result = compiled.result;
    const NativeCode* native = compiled.translation.code.get();
    const Request& request = compiled.request;
    const vm::Proto* proto = request.proto;
    FunctionStats& row = result.stats;
    std::vector<Finding> findings;
    if (options_.recordRemarks && result.ok())
        findings = findDecisions(compiled);
    row.name = proto->name != nullptr ? proto->name->view() : "";
    row.line = proto->debugLevel != 0 ? proto->line : -1;
    row.source = vm::shortSource(proto->source->view());
    row.id = id;
    row.mode = native != nullptr && native->mode == Mode::Profile ? "profile" : "static";
    row.step = native != nullptr && native->step == Step::Quick ? "quick" : "full";
    row.reason = describe(request.cause);
    if (const int header = request.translation.loopEntry; header >= 0)
        row.loopLine = lineOfLoop(proto, header);
    row.work = request.work;
    row.cost = compiled.cost;
    row.version = version;
    row.bcodeCount = proto->code.size();
    row.bcodeCountWithInlined += row.bcodeCount;
    if ((options_.functionStatsFlags & FunctionStats_BytecodeSummary) != 0)
        row.bytecodeSummary = summarize(proto);

    if (options_.recordRemarks && !result.ok())
        findings = {notCompiled(proto, row.skipped)};
    row.remarks.clear();
    for (const Finding& finding : findings)
        row.remarks.push_back(finding.remark);
    // Peeling and inlining make one decision several times over.
    row.remarks = merged(std::move(row.remarks), std::ranges::max);

    FunctionCode& code = history_.code.emplace_back();
    if (options_.listBytecode)
        code.bytecodeListing = bytecodeListing(proto, sourceLinesOf(proto, options_));
    if (options_.mapCode)
        code.map = takeCodeMap(compiled);
    code.irListing = std::move(result.irListing);
    code.passListing = std::move(result.passListing);
    code.assemblyListing = std::move(result.assemblyListing);
    code.pressure = std::move(result.pressure);
    if (options_.keepCode && result.ok())
        code.instructions.assign(result.code.begin(), result.code.begin() + row.asmSize);
    if (result.ok() && !native->installed)
        return;

    Version& record = all_.emplace_back();
    record.row = history_.stats.functions.size();
    record.functionId = proto->id;
    record.cost = compiled.cost;
    record.cause = request.cause;
    record.findings.assign(findings.begin(), findings.end());
    if (result.ok()) {
        record.code = native;
        record.start = record.code->installed.start();
        record.size = record.code->installed.size();
        record.serial = native->serial;
        // Whatever lay there before has been freed.
        byStart_.erase(byStart_.lower_bound(record.start),
                       byStart_.lower_bound(record.start + record.size));
        byStart_.emplace(record.start, &record);
    }
}

Recorder::Version* Recorder::versionAt(const void* address) {
    const auto* place = static_cast<const uint8_t*>(address);
    const auto next = byStart_.lower_bound(place);
    if (next == byStart_.begin())
        return nullptr;
    Version* version = std::prev(next)->second;
    return place <= version->start + version->size ? version : nullptr;
}

void Recorder::exited(const lua_State* L, const NativeCode& code,
                      const SafepointInfo& exit) noexcept try {
    Version* version = keepsRows(options_) ? versionAt(code.installed.start() + 1) : nullptr;
    if (exit.reason == Reason::LoopEnded)
        return;
    const vm::Proto* proto = code.position(exit.position).proto;
    forEachSampler([&](Sampler& sampler) {
        sampler.exited(proto, exit.blamed, version != nullptr ? static_cast<int>(version->row) : -1,
                       describe(exit.reason));
    });
    if (version == nullptr || version->row >= history_.stats.functions.size())
        return;
    std::vector<Exit>& exits = history_.stats.functions[version->row].exits;
    auto known = version->exits.find(&exit);
    if (known == version->exits.end()) {
        const Exit taken{vm::shortSource(proto->source->view()), proto->notes[exit.blamed].line,
                         std::string(describe(exit.reason))};
        const size_t place = std::ranges::find_if(exits,
                                                  [&](const Exit& other) {
                                                      return other.line == taken.line &&
                                                             other.reason == taken.reason &&
                                                             other.source == taken.source;
                                                  }) -
                             exits.begin();
        if (place == exits.size())
            exits.push_back(taken);
        Finding* finding = nullptr;
        // Leaving for code that has yet to run is how every program warms up.
        if (options_.recordRemarks && exit.reason != Reason::Stress &&
            exit.reason != Reason::Unvisited) {
            finding = &version->findings.emplace_back(explainExit(L, code, exit));
            finding->scope = Finding::Scope::Function;
            finding->function = code.proto->id;
            finding->remark.count = 0;
        }
        known = version->exits.try_emplace(&exit, place, finding).first;
    }
    const auto [place, finding] = known->second;
    exits[place].count += static_cast<unsigned>(exits[place].count != UINT32_MAX);
    if (finding != nullptr)
        ++finding->remark.count;
} catch (const std::bad_alloc&) {
    // The frame is rewritten already, so the program must go on without this count.
}

void Recorder::fallsBack(lua_State* L, Helper helper, const HelperOperands& operands) noexcept try {
    Version* version = versionAt(L->returnAddress);
    if (version == nullptr)
        return;
    Version::SlowPath& path = version->slowPaths[L->returnAddress];
    if (++path.calls < kFallbacksWorthRemarking)
        return;
    if (path.finding == nullptr) {
        const NativeCode& code = *version->code;
        const SafepointInfo info = code.infoOf(code.safepointAt(L->returnAddress).id);
        path.finding = &version->findings.emplace_back(
            explainFallback(L, helper, operands, code.position(info.position)));
        path.finding->scope = Finding::Scope::SlowPath;
    }
    path.finding->remark.count = path.calls;
} catch (const std::bad_alloc&) {
    // A count is not worth the program.
}

JitReport Recorder::report() const& {
    return withRemarks(history_, all_);
}

JitReport Recorder::report() && {
    return withRemarks(std::move(history_), all_);
}

} // namespace kalua::jit
