#include "diff/Baseline.h"

#include "Files.h"
#include "report/Json.h"
#include "report/Text.h"

#include <fmt/core.h>

namespace kalua::cli {

namespace {

/// Any number of these can be summed.
constexpr int64_t kLargestFigure = int64_t{1} << 40;
constexpr std::array<std::string_view, 5> kCircumstances{"line", "loopLine", "version", "work",
                                                         "cost"};

[[noreturn]] void refuse(const std::string& cause) {
    throw std::invalid_argument(cause);
}

// The ordered kind copies a value, by recursion, whenever its object grows.
using Document = nlohmann::json;

Document parse(const std::string& text) {
    if (text.find_first_not_of(" \t\r\n") == std::string::npos)
        refuse("it is empty");
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
        refuse("it is UTF-16; save it as UTF-8, or write it with --stats-file");
    if (text.starts_with("Compiled "))
        refuse("it is a text report; write it with --codegen-stats=json");
    try {
        return Document::parse(text);
    } catch (const Document::parse_error& error) {
        const std::string_view message = error.what();
        refuse(fmt::format("it is {}: {}", error.byte > text.size() ? "cut short" : "not JSON",
                           message.substr(message.find("] ") + 2)));
    }
}

const Document& member(const Document& object, const char* name, Document::value_t type,
                       const char* owner) {
    const auto found = object.find(name);
    if (found == object.end())
        refuse(fmt::format("{} has no \"{}\"", owner, name));
    if (found->type() != type)
        refuse(fmt::format("\"{}\" is of type {}, not {}", name, found->type_name(),
                           Document(type).type_name()));
    return *found;
}

int64_t figure(const Document& object, const char* name) {
    const auto value = object.find(name);
    if (value == object.end() || !value->is_number_unsigned() ||
        value->get<uint64_t>() > kLargestFigure)
        refuse(fmt::format("\"{}\" is missing, or is not a count", name));
    return value->get<int64_t>();
}

void addFigures(Figures& figures, const Document& object) {
    for (const auto& [name, value] : object.items())
        if (value.is_number_unsigned() && isFigure(name))
            figures[name] = figure(object, name.c_str());
}

Baseline interpret(const Document& json) {
    using Type = Document::value_t;
    if (!json.contains("schema"))
        refuse("it has no \"schema\", so it is not a report of --codegen-stats=json");
    if (const int64_t schema = figure(json, "schema"); schema != kSchema)
        refuse(fmt::format("its schema is {}, and this release reads {}", schema, kSchema));

    Baseline baseline;
    baseline.target = member(json, "target", Type::string, "it");
    const Document& totals = member(json, "lowerStats", Type::object, "it");
    for (const char* name :
         {"totalFunctions", "skippedFunctions", "regAllocErrors", "loweringErrors"})
        baseline.counts[name] = totals.contains(name) ? figure(totals, name) : 0;
    if (json.contains("counters"))
        addFigures(baseline.counts, member(json, "counters", Type::object, "it"));

    for (const Document& row : member(totals, "functions", Type::array, "\"lowerStats\"")) {
        const std::string id = member(row, "id", Type::string, "a function");
        Baseline::Function function;
        function.figures["asmSize"] = figure(row, "asmSize");
        addFigures(function.figures, row);
        function.version = row.contains("version") ? figure(row, "version") : 0;
        if (row.contains("skipped"))
            function.skipped = member(row, "skipped", Type::string, "a function");
        Baseline::Function& known = baseline.functions[id];
        if (function.version >= known.version)
            known = std::move(function);
    }
    return baseline;
}

} // namespace

bool isFigure(std::string_view field) {
    return std::ranges::count(kCircumstances, field) == 0;
}

Baseline readBaseline(const Path& file) {
    const std::string text = readText(file);
    const auto unreadable = [&](const std::exception& error) {
        return std::runtime_error(
            printable(fmt::format("cannot read {}: {}", file.string(), error.what())));
    };
    try {
        return interpret(parse(text));
    } catch (const std::invalid_argument& error) {
        throw unreadable(error);
    } catch (const Document::exception& error) {
        throw unreadable(error);
    }
}

} // namespace kalua::cli
