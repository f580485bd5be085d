// The report for people: about a screen, whatever the size of the program.
#include "report/PassTotals.h"
#include "report/Reports.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <type_traits>

namespace kalua::cli {

namespace {

constexpr size_t kMaxFunctionRows = 15;
constexpr size_t kMaxListed = 10;
constexpr size_t kMaxCountsOfAKind = 20;

uint64_t sumOf(const LoweringStats& stats, unsigned FunctionStats::*field) {
    return std::accumulate(
        stats.functions.begin(), stats.functions.end(), uint64_t(0),
        [&](uint64_t sum, const FunctionStats& row) { return sum + row.*field; });
}

/// The first `limit` rows in order of `key`, the greatest first.
template <typename Record, typename Key>
std::vector<const Record*> greatest(const std::vector<Record>& records, size_t limit, Key key) {
    std::vector<const Record*> sorted;
    sorted.reserve(records.size());
    for (const Record& record : records)
        sorted.push_back(&record);
    std::ranges::stable_sort(sorted, std::greater(),
                             [&](const Record* record) { return std::invoke(key, *record); });
    sorted.resize(std::min(sorted.size(), limit));
    return sorted;
}

std::string andTheRest(size_t count, size_t shown, std::string_view what) {
    return count <= shown ? ""
                          : fmt::format("... and {} {}; --codegen-stats=json has them all\n",
                                        count - shown, what);
}

std::vector<const FunctionStats*> largestFunctions(const LoweringStats& stats) {
    auto largest = greatest(stats.functions, kMaxFunctionRows, &FunctionStats::asmSize);
    std::erase_if(largest, [](const FunctionStats* row) { return !row->skipped.empty(); });
    return largest;
}

std::string functionTable(const LoweringStats& stats) {
    using fmt::to_string;
    std::vector<Row> rows = {{"function", "at", "bytecode", "IR", "asm", "bytes", "blocks",
                              "spills", "reloads", "inlined", "mode", "version", "step", "why"}};
    for (const FunctionStats* row : largestFunctions(stats))
        rows.push_back({functionName(*row), functionPosition(*row), to_string(row->bcodeCount),
                        to_string(row->irCount), to_string(row->asmCount), to_string(row->asmSize),
                        fmt::format("{} > {}", row->blocksPreOpt, row->blocksPostOpt),
                        to_string(row->spillsToSlot + row->spillsToRestore),
                        to_string(row->reloads), to_string(row->inlinedFunctions), row->mode,
                        to_string(row->version), row->step, reasonFor(*row)});
    if (rows.size() == 1)
        return "";
    return "\n" + formatTable(rows, 2) +
           andTheRest(stats.totalFunctions - stats.skippedFunctions, kMaxFunctionRows, "smaller");
}

/// How often native code was left and compiled again, and where.
std::string exitTable(const LoweringStats& stats) {
    struct Taken {
        Exit exit;
        const FunctionStats* from;
    };
    std::vector<Taken> exits;
    uint64_t total = 0;
    for (const FunctionStats& function : stats.functions) {
        for (const Exit& exit : function.exits) {
            exits.push_back({exit, &function});
            total += exit.count;
        }
    }
    const auto recompilations = size_t(std::ranges::count_if(
        stats.functions, [](const FunctionStats& row) { return row.version > 0; }));
    if (exits.empty() && recompilations == 0)
        return "";

    std::string text = fmt::format("\n{} to the interpreter, and {}\n", countOf(total, "exit"),
                                   countOf(recompilations, "recompilation"));
    std::vector<Row> rows = {{"at", "from", "since", "exits"}};
    for (const Taken* row : greatest(exits, kMaxListed, [](auto& one) { return one.exit.count; }))
        rows.push_back({position(row->exit.source, row->exit.line),
                        fmt::format("{} version {}", functionName(*row->from), row->from->version),
                        row->exit.reason, fmt::to_string(row->exit.count)});
    return text + (exits.empty() ? "" : formatTable(rows, 3)) +
           andTheRest(exits.size(), kMaxListed, "rarer");
}

/// Those with something to change. Exits and skipped functions have their own parts of the report.
std::string remarkList(std::vector<Remark> remarks) {
    std::erase_if(remarks, [](const Remark& remark) {
        return remark.advice.empty() || remark.kind == Remark::Kind::Exit ||
               remark.kind == Remark::Kind::NotCompiled;
    });
    std::string text = remarks.empty() ? "" : "\n";
    for (const Remark* remark : greatest(remarks, kMaxListed, &Remark::count))
        text += fmt::format("{}: {}\n", position(remark->source, remark->line), describe(*remark));
    return text + andTheRest(remarks.size(), kMaxListed, "more remarks");
}

std::string passTable(const std::string& title, const std::vector<PassStats>& passes) {
    const auto change = [](unsigned before, unsigned after) {
        return before == after ? fmt::to_string(after) : fmt::format("{} > {}", before, after);
    };
    double total = 0;
    for (const PassStats& pass : passes)
        total += pass.microseconds;
    std::vector<Row> rows = {
        {"pass", "instructions", "blocks", "IR bytes", "scratch bytes", "microseconds", "share"}};
    for (const PassStats& pass : passes)
        rows.push_back({std::string(2 * size_t(pass.depth), ' ') + pass.name,
                        change(pass.instructionsBefore, pass.instructionsAfter),
                        change(pass.blocksBefore, pass.blocksAfter), fmt::to_string(pass.irBytes),
                        fmt::to_string(pass.scratchBytes), fmt::format("{:.1f}", pass.microseconds),
                        percent(total > 0 ? pass.microseconds / total : 0)});
    return fmt::format("\npasses of {}\n{}", title, formatTable(rows, 1));
}

std::string passTotalsTable(const std::vector<PassTotal>& totals) {
    const auto change = [](int64_t by) { return by == 0 ? "0" : fmt::format("{:+}", by); };
    std::vector<Row> rows = {{"pass", "runs", "instructions", "blocks", "IR bytes", "scratch bytes",
                              "microseconds", "share"}};
    for (const PassTotal& pass : totals)
        rows.push_back({(pass.isNested ? "(within passes) " : "") + pass.name,
                        fmt::to_string(pass.runs), change(pass.instructions), change(pass.blocks),
                        fmt::to_string(pass.irBytes), fmt::to_string(pass.scratchBytes),
                        fmt::format("{:.1f}", pass.microseconds), percent(pass.share)});
    return "\npasses of all functions\n" + formatTable(rows, 1);
}

std::string passTables(const JitReport& report) {
    const std::vector<PassTotal> summed = totalsByPass(report.stats);
    if (summed.empty())
        return "";
    std::string text;
    for (const FunctionStats* row : largestFunctions(report.stats))
        text += passTable(fmt::format("{} at {}: {} inlined, {} bytecode instructions in all",
                                      functionName(*row), functionPosition(*row),
                                      countOf(row->inlinedFunctions, "call"),
                                      row->bcodeCountWithInlined),
                          row->passes);
    text += passTotalsTable(summed);

    std::vector<Row> rows = {{"counter", "meaning", "count"}};
    for (const auto& [name, count] : report.counters)
        rows.push_back({name, std::string(describeCounter(name)), fmt::to_string(count)});
    return text + "\n" + formatTable(rows, 2);
}

std::string countTables(const std::vector<RunCount>& all) {
    std::map<RunCount::Kind, std::vector<RunCount>> byKind;
    for (const RunCount& count : all)
        byKind[count.kind].push_back(count);
    std::string text;
    for (const auto& [kind, counts] : byKind) {
        std::vector<Row> rows = {{toString(kind), "at", "count"}};
        for (const RunCount* row : greatest(counts, kMaxCountsOfAKind, &RunCount::count))
            rows.push_back({printable(row->what),
                            fmt::format("{}:{}", position(row->source, row->line), row->column),
                            fmt::to_string(row->count)});
        text +=
            "\n" + formatTable(rows, 2) + andTheRest(counts.size(), kMaxCountsOfAKind, "smaller");
    }
    return text;
}

std::string skippedFunctions(const LoweringStats& stats) {
    std::string text;
    for (const FunctionStats& function : stats.functions)
        if (!function.skipped.empty())
            text += fmt::format("skipped {} at {}: {}\n", functionName(function),
                                functionPosition(function), function.skipped);
    return text.empty() ? text : "\n" + text;
}

/// Every count of a record, by its name in the JSON. Times are left out, so the text repeats.
template <typename Record>
void addCounts(const Record& record, std::vector<Row>& rows) {
    Record::forEachField([&](std::string_view name, auto field, auto /*mergeRule*/) {
        using Field = std::remove_cvref_t<decltype(record.*field)>;
        if constexpr (std::is_same_v<Field, BlockLinearizationStats>) {
            addCounts(record.*field, rows);
        } else if constexpr (std::is_integral_v<Field>) {
            if (name != "functionStatsFlags")
                rows.push_back({std::string(name), fmt::to_string(record.*field)});
        }
    });
}

/// The totals, with the counters beside them.
std::string totalsTable(const JitReport& report) {
    std::vector<Row> rows;
    addCounts(report.stats, rows);
    std::string totals = formatTable(rows, 1);

    std::vector<Row> counters;
    for (const auto& [name, count] : report.counters)
        if (count != 0)
            counters.push_back({name, fmt::to_string(count)});
    if (counters.empty())
        return "\n" + totals;

    size_t nameWidth = 0;
    for (const Row& counter : counters)
        nameWidth = std::max(nameWidth, counter[0].size());
    rows.resize(std::max(rows.size(), counters.size()), Row(2));
    for (size_t index = 0; index < rows.size(); ++index) {
        Row counter = index < counters.size() ? counters[index] : Row(2);
        rows[index].push_back(fmt::format("    {:<{}}", counter[0], nameWidth));
        rows[index].push_back(counter[1]);
    }
    return "\n" + formatTable(rows, 1);
}

std::string bytecodeSummary(const FunctionStats& function) {
    std::vector<std::string_view> names = opcodeNames();
    std::string text =
        fmt::format("\nopcodes of {} at {}\n", functionName(function), functionPosition(function));
    for (size_t depth = 0; depth < function.bytecodeSummary.size(); ++depth) {
        const std::vector<unsigned>& counts = function.bytecodeSummary[depth];
        std::vector<std::string> used;
        for (size_t opcode = 0; opcode < counts.size(); ++opcode)
            if (counts[opcode] != 0)
                used.push_back(fmt::format("{} {}", names[opcode], counts[opcode]));
        text += fmt::format("  loop depth {}: {}\n", depth, fmt::join(used, ", "));
    }
    return text;
}

} // namespace

std::string summaryLine(const LoweringStats& stats, Target target) {
    return fmt::format(
        "Compiled {} of {} to {}: {} instructions in {} bytes, and {} bytes of data",
        stats.totalFunctions - stats.skippedFunctions, countOf(stats.totalFunctions, "function"),
        targetName(target), sumOf(stats, &FunctionStats::asmCount),
        sumOf(stats, &FunctionStats::asmSize), sumOf(stats, &FunctionStats::dataSize));
}

std::string textReport(const JitReport& report, Target target) {
    std::string text = summaryLine(report.stats, target) + "\n" + functionTable(report.stats) +
                       skippedFunctions(report.stats) + exitTable(report.stats) +
                       remarkList(report.remarks) + totalsTable(report) + passTables(report) +
                       countTables(report.instrumentation);
    for (const FunctionStats& function : report.stats.functions)
        if (!function.bytecodeSummary.empty())
            text += bytecodeSummary(function);
    return text;
}

} // namespace kalua::cli
