#include "report/Requests.h"

namespace kalua::jit {

void askForReports(backend::CompileOptions& wanted, const JitOptions& options) {
    const bool hasRows = keepsRows(options);
    wanted.recordSpills = hasRows;
    wanted.recordPasses = hasRows && options.recordPasses;
    wanted.recordRemarks = wanted.recordLines = hasRows && options.recordRemarks;
    wanted.recordPressure = hasRows && options.recordPressure;
    wanted.listIr = hasRows && options.listIr;
    wanted.listPasses = hasRows && options.listPasses;
    wanted.listAssembly = hasRows && options.listAssembly;
}

backend::SourceLines sourceLinesOf(const vm::Proto* proto, const JitOptions& options) {
    if (!options.sourceLine)
        return {};
    return [&options, proto](uint32_t line) {
        return options.sourceLine(proto->source->view(), static_cast<int>(line));
    };
}

TranslationRow::TranslationRow(const backend::CompileOptions& options)
    : isWanted(options.recordPasses), start(isWanted ? Clock::now() : Clock::time_point()) {}

void TranslationRow::finish(const backend::Function& function) {
    if (!isWanted)
        return;
    row.microseconds = std::chrono::duration<double, std::micro>(Clock::now() - start).count();
    row.name = "translate";
    row.irBytes = function.bytes();
}

void TranslationRow::addTo(FunctionStats& stats) {
    if (!isWanted || stats.passes.empty())
        return;
    row.instructionsAfter = stats.passes.front().instructionsBefore;
    row.blocksAfter = stats.passes.front().blocksBefore;
    for (PassStats& later : stats.passes)
        ++later.index;
    stats.passes.insert(stats.passes.begin(), std::move(row));
}

} // namespace kalua::jit
