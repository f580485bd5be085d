// One table of a report, for a spreadsheet. Its columns are the fields of a record, lists apart.
#include "report/Reports.h"

#include <fmt/format.h>

#include <type_traits>

namespace kalua::cli {

namespace {

/// A spreadsheet evaluates a cell that starts like a formula, even in quotes.
std::string textCell(std::string_view text) {
    const size_t start = text.find_first_not_of(' ');
    const bool isFormula = start != std::string_view::npos &&
                           std::string_view("=+-@").find(text[start]) != std::string_view::npos;
    std::string cell = isFormula ? "\"'" : "\"";
    for (const char c : printable(text))
        cell.append(c == '"' ? 2 : 1, c);
    return cell + '"';
}

class Table {
public:
    explicit Table(char between) : separator_(1, between) {}

    template <typename Record>
    void addHeader(Row cells = {}) {
        forEachColumn(Record(),
                      [&](const char* name, auto&& /*cell*/) { cells.emplace_back(name); });
        add(cells);
    }

    template <typename Record>
    void addRows(const std::vector<Record>& records, const Row& leading = {}) {
        for (const Record& record : records) {
            Row cells = leading;
            forEachColumn(record, [&](const char* /*name*/, std::string cell) {
                cells.push_back(std::move(cell));
            });
            add(cells);
        }
    }

    std::string text;

private:
    template <typename Record, typename Visit>
    static void forEachColumn(const Record& record, Visit visit) {
        Record::forEachField([&]<typename Field>(const char* name, Field Record::*field) {
            if constexpr (std::is_enum_v<Field>)
                visit(name, textCell(toString(record.*field)));
            else if constexpr (std::is_floating_point_v<Field>)
                visit(name, fmt::format("{:.3f}", record.*field));
            else if constexpr (std::is_integral_v<Field>)
                visit(name, fmt::to_string(record.*field));
            else if constexpr (std::is_same_v<Field, std::string>)
                visit(name, textCell(record.*field));
        });
    }

    void add(const Row& cells) { text += fmt::format("{}\n", fmt::join(cells, separator_)); }

    std::string separator_;
};

} // namespace

std::string csvReport(const JitReport& report, const Options& options) {
    Table table(options.csvSeparator);
    if (options.jit.recordPasses) {
        table.addHeader<PassStats>({"function", "version"});
        for (const FunctionStats& row : report.stats.functions)
            table.addRows(row.passes, {textCell(row.id), fmt::to_string(row.version)});
        table.addRows(sumPasses(report.stats), {textCell("(all)"), ""});
    } else if (!options.jit.instrument.empty()) {
        table.addHeader<RunCount>();
        table.addRows(report.instrumentation);
    } else {
        table.addHeader<FunctionStats>();
        table.addRows(report.stats.functions);
    }
    return std::move(table.text);
}

} // namespace kalua::cli
