// The report for people: about a screen, whatever the size of the program.
#include "report/Reports.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <type_traits>

namespace kalua::cli {

namespace {

constexpr size_t kMaxFunctionRows = 15;

using Row = std::vector<std::string>;

/// Aligns the first `textColumns` to the left, and the rest to the right.
std::string formatTable(const std::vector<Row>& rows, size_t textColumns) {
    std::vector<size_t> widths(rows.front().size());
    for (const Row& row : rows)
        for (size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], row[column].size());

    std::string text;
    for (const Row& row : rows) {
        for (size_t column = 0; column < row.size(); ++column)
            text += column < textColumns ? fmt::format("{:<{}}  ", row[column], widths[column])
                                         : fmt::format("{:>{}}  ", row[column], widths[column]);
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

std::string onOneLine(std::string_view text) {
    std::string result;
    for (unsigned char c : text)
        result += c < ' ' || c == 0x7f ? fmt::format("\\x{:02x}", c) : std::string(1, char(c));
    return result;
}

uint64_t sumOf(const LoweringStats& stats, unsigned FunctionStats::*field) {
    return std::accumulate(
        stats.functions.begin(), stats.functions.end(), uint64_t(0),
        [&](uint64_t sum, const FunctionStats& row) { return sum + row.*field; });
}

std::string functionTable(const LoweringStats& stats) {
    std::vector<const FunctionStats*> largest;
    for (const FunctionStats& function : stats.functions)
        if (function.skipped.empty())
            largest.push_back(&function);
    if (largest.empty())
        return "";
    std::stable_sort(largest.begin(), largest.end(),
                     [](auto* left, auto* right) { return left->asmSize > right->asmSize; });

    using fmt::to_string;
    std::vector<Row> rows = {
        {"function", "at", "bytecode", "IR", "asm", "bytes", "blocks", "spills", "reloads"}};
    size_t shown = std::min(largest.size(), kMaxFunctionRows);
    for (const FunctionStats* row : std::span(largest).first(shown))
        rows.push_back({functionName(*row), functionPosition(*row), to_string(row->bcodeCount),
                        to_string(row->irCount), to_string(row->asmCount), to_string(row->asmSize),
                        fmt::format("{} > {}", row->blocksPreOpt, row->blocksPostOpt),
                        to_string(row->spillsToSlot + row->spillsToRestore),
                        to_string(row->reloads)});

    std::string text = "\n" + formatTable(rows, 2);
    if (shown < largest.size())
        text += fmt::format("... and {} smaller; --codegen-stats=json has them all\n",
                            largest.size() - shown);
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

std::string functionName(const FunctionStats& function) {
    return function.name.empty() ? "(anonymous)" : onOneLine(function.name);
}

std::string functionPosition(const FunctionStats& function) {
    return onOneLine(function.source) +
           (function.line < 0 ? "" : fmt::format(":{}", function.line));
}

std::string countOf(size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string summaryLine(const LoweringStats& stats, Target target) {
    return fmt::format(
        "Compiled {} of {} to {}: {} instructions in {} bytes, and {} bytes of data",
        stats.totalFunctions - stats.skippedFunctions, countOf(stats.totalFunctions, "function"),
        targetName(target), sumOf(stats, &FunctionStats::asmCount),
        sumOf(stats, &FunctionStats::asmSize), sumOf(stats, &FunctionStats::dataSize));
}

std::string textReport(const JitReport& report, Target target) {
    std::string text = summaryLine(report.stats, target) + "\n" + functionTable(report.stats) +
                       skippedFunctions(report.stats) + totalsTable(report);
    for (const FunctionStats& function : report.stats.functions)
        if (!function.bytecodeSummary.empty())
            text += bytecodeSummary(function);
    return text;
}

} // namespace kalua::cli
