// The HTML report: the page of report/page, with its data inside it as JSON.
//
// Each function and each source is one line of that data, which the page parses only to show
// it, so the size of a program costs little more than reading the file. A pass changes few lines of
// the IR, so all the listings of a function are runs of lines from one pool.
#include "report/Json.h"
#include "report/Reports.h"

#include <fmt/core.h>

#include <charconv>
#include <unordered_map>

namespace kalua::cli {

namespace {

constexpr std::string_view kPage =
#include "Page.html.inc"
    ;
constexpr std::string_view kStyle =
#include "Page.css.inc"
    ;
constexpr std::string_view kScript =
#include "Page.js.inc"
    ;

/// Adds a line of the page's data. With no `<` in it, nothing in the data can end its element.
void addData(std::string& page, const std::string& id, const Json& data) {
    page += id + ' ';
    for (const char c : dump(data))
        if (c == '<')
            page += "\\u003c";
        else
            page += c;
    page += '\n';
}

/// Addresses differ from run to run, so the page numbers them in their place.
class AddressNames {
public:
    /// The IR writes an address as `address:TYPE:0x...`.
    std::string inIr(std::string_view text) {
        constexpr std::string_view kPrefix = "address:";
        std::string result;
        for (size_t at = 0; (at = text.find(kPrefix)) != std::string_view::npos;) {
            const size_t type = at + kPrefix.size();
            const size_t digits = std::min(text.find_first_of(":\n", type), text.size()) + 3;
            if (digits > text.size() ||
                text.substr(digits - 3, 3) != ":0x") { // a program's own text
                result += text.substr(0, type);
                text.remove_prefix(type);
                continue;
            }
            uint64_t address = 0;
            const char* end = std::from_chars(text.begin() + digits, text.end(), address, 16).ptr;
            result += text.substr(0, digits - 2);
            result += fmt::format("#{}",
                                  numbers_.try_emplace(address, numbers_.size() + 1).first->second);
            text = {end, text.end()};
        }
        return result.append(text);
    }

    /// Call this after `inIr`: only the IR tells an address from any other operand.
    std::string inAssembly(std::string_view listing) {
        const std::string named = inIr(listing);
        std::string_view text = named;
        std::string result;
        for (size_t at = 0; (at = text.find(", ")) != std::string_view::npos;) {
            result += text.substr(0, at + 2);
            text.remove_prefix(at + 2);
            int64_t operand = 0;
            const char* end = std::from_chars(text.begin(), text.end(), operand).ptr;
            if (const auto known = numbers_.find(operand);
                operand != 0 && known != numbers_.end()) {
                result += fmt::format("address #{}", known->second);
                text = {end, text.end()};
            }
        }
        return result.append(text);
    }

private:
    std::unordered_map<uint64_t, size_t> numbers_;
};

class LinePool {
public:
    /// Pairs of a first line and a count. The listing must outlive the pool.
    std::vector<size_t> add(std::string_view listing) {
        std::vector<size_t> runs;
        for (size_t next = 0; !listing.empty();) {
            const std::string_view line = listing.substr(0, listing.find('\n'));
            listing.remove_prefix(std::min(line.size() + 1, listing.size()));
            if (runs.empty() || next == lines.size() || lines[next] != line) {
                const size_t place = places_.try_emplace(line, lines.size()).first->second;
                if (place == lines.size())
                    lines.push_back(line);
                if (runs.empty() || place != next)
                    runs.insert(runs.end(), {place, 0});
                next = place;
            }
            ++runs.back();
            ++next;
        }
        return runs;
    }

    std::vector<std::string_view> lines;

private:
    std::unordered_map<std::string_view, size_t> places_;
};

Json timesOf(const std::vector<PassStats>& passes) {
    Json rows = Json::array();
    for (const PassStats& pass : passes)
        rows.push_back({pass.name, pass.depth, pass.instructionsAfter, pass.microseconds});
    return rows;
}

Json detailsOf(const FunctionStats& row, const FunctionCode& code) {
    constexpr std::string_view kHeading = "; after ";
    AddressNames addresses;
    const std::string passListing = addresses.inIr(code.passListing);
    const std::string irListing = addresses.inIr(code.irListing);
    LinePool pool;
    Json stages = Json::array();
    for (std::string_view rest = passListing; rest.starts_with(kHeading);) {
        const size_t start = rest.find('\n');
        const size_t end = std::min(rest.find("\n; after ", start), rest.size() - 1) + 1;
        stages.push_back(
            {rest.substr(2, start - 2), pool.add(rest.substr(start + 1, end - start - 1))});
        rest.remove_prefix(end);
    }
    stages.push_back({"final", pool.add(irListing)});

    std::vector<int> pressure;
    for (const RegisterPressure::Point& point : code.pressure.points)
        pressure.insert(pressure.end(), {point.line, int(point.general), int(point.floating)});

    Json details = {{"bytecode", code.bytecodeListing},
                    {"assembly", addresses.inAssembly(code.assemblyListing)}};
    details["stages"] = std::move(stages);
    details["lines"] = pool.lines;
    details["spills"] = toJson(row.spills);
    details["passes"] = timesOf(row.passes);
    details["pressure"] = pressure;
    details["registers"] = {code.pressure.generalRegisters, code.pressure.floatingRegisters};
    return details;
}

Json summaryOf(const FunctionStats& row) {
    double microseconds = 0;
    for (const PassStats& pass : row.passes)
        microseconds += pass.microseconds;
    uint64_t exits = 0;
    for (const Exit& exit : row.exits)
        exits += exit.count;
    return {{"name", functionName(row)},
            {"source", row.source},
            {"line", row.line},
            {"mode", row.mode},
            {"version", row.version},
            {"step", row.step},
            {"why", reasonFor(row)},
            {"bytecode", row.bcodeCount},
            {"ir", row.irCount},
            {"asm", row.asmCount},
            {"bytes", row.asmSize},
            {"spills", row.spillsToSlot + row.spillsToRestore},
            {"exits", exits},
            {"inlined", row.inlinedFunctions},
            {"skipped", row.skipped},
            {"remarks", row.remarks.size()},
            {"time", microseconds}};
}

} // namespace

std::string htmlReport(const JitReport& report, Target target, const SourceText& sources) {
    std::string page(kPage.substr(0, kPage.find("</body>")));
    page.insert(page.find("</style>"), kStyle);

    page += "<script type=\"text/plain\" id=\"data\">\n";
    Json functions = Json::array();
    std::map<std::string, size_t> sourceNumbers;
    for (size_t index = 0; index < report.code.size(); ++index) {
        const FunctionStats& row = report.stats.functions[index];
        const auto [source, isNew] = sourceNumbers.try_emplace(row.source, sourceNumbers.size());
        if (isNew)
            addData(page, fmt::format("source{}", source->second), sources.linesOf(row.source));
        functions.push_back(summaryOf(row));
        functions.back()["text"] = source->second;
        addData(page, fmt::format("function{}", index), detailsOf(row, report.code[index]));
    }

    Json counters = Json::array();
    for (const auto& [name, count] : report.counters)
        counters.push_back({name, count, describeCounter(name)});
    Json overview = {{"summary", summaryLine(report.stats, target)}};
    overview["functions"] = std::move(functions);
    overview["passes"] = timesOf(sumPasses(report.stats));
    overview["counters"] = std::move(counters);
    overview["remarks"] = toJson(report.remarks);
    overview["counts"] = toJson(report.instrumentation);
    addData(page, "overview", overview);
    return page.append("</script>\n<script>\n")
        .append(kScript)
        .append("</script>\n</body>\n</html>\n");
}

} // namespace kalua::cli
