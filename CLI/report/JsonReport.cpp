// The JSON report, and the layout of upstream's `luau-compile --record-stats`.
#include "report/Json.h"
#include "report/Reports.h"

namespace kalua::cli {

namespace {

Json recordOf(const FileRecord& file, RecordLevel level) {
    size_t instructions = 0;
    size_t codeBytes = 0;
    for (const FunctionStats& function : file.stats.functions) {
        instructions += function.bcodeCount;
        codeBytes += function.asmSize;
    }
    LoweringStats stats = file.stats;
    if (level != RecordLevel::Function)
        stats.functions.clear();
    for (FunctionStats& function : stats.functions)
        if (function.id == function.source)
            function.name = "[top level]";
    Json lowerStats = toJson(stats);
    lowerStats.erase("functionStatsFlags");
    // One call parses and compiles, and nothing else takes time.
    return {{"lines", file.lines},
            {"bytecode", file.bytecodeBytes},
            {"bytecodeInstructionCount", instructions},
            {"codegen", codeBytes},
            {"readTime", file.readSeconds},
            {"miscTime", 0.0},
            {"parseTime", 0.0},
            {"compileTime", file.compileSeconds},
            {"codegenTime", file.codegenSeconds},
            {"lowerStats", std::move(lowerStats)}};
}

} // namespace

Json jsonOf(const JitReport& report, Target target) {
    Json descriptions = Json::object();
    for (const auto& [name, count] : report.counters)
        descriptions[name] = describeCounter(name);
    Json json = {{"schema", kSchema}, {"target", targetName(target)}, {"opcodes", opcodeNames()}};
    json["lowerStats"] = toJson(report.stats);
    json["passes"] = toJson(sumPasses(report.stats));
    json["counters"] = report.counters;
    json["counterDescriptions"] = std::move(descriptions);
    json["remarks"] = toJson(report.remarks);
    json["instrumentation"] = toJson(report.instrumentation);
    return json;
}

std::string jsonReport(const JitReport& report, Target target) {
    return dump(jsonOf(report, target), 2) + "\n";
}

std::string recordedStats(const std::vector<FileRecord>& files, RecordLevel level) {
    Json json = Json::object();
    FileRecord total;
    total.stats.functionStatsFlags = FunctionStats_Enable;
    for (const FileRecord& file : files) {
        if (level != RecordLevel::Total) {
            json[file.path] = recordOf(file, level);
            continue;
        }
        total.lines += file.lines;
        total.bytecodeBytes += file.bytecodeBytes;
        total.readSeconds += file.readSeconds;
        total.compileSeconds += file.compileSeconds;
        total.codegenSeconds += file.codegenSeconds;
        total.stats += file.stats;
    }
    return dump(level == RecordLevel::Total ? recordOf(total, level) : json, 4) + "\n";
}

} // namespace kalua::cli
