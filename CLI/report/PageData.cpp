// The data is lines of `NAME JSON`. The page parses each only to show it, so the size of a program
// costs little more than reading the file.
//
//   overview   the JSON report less the long lists of its rows, and what is derived from it
//   lists N    those lists, for row N
//   code N     the code map of row N
//   wordings   what the rows of all those maps are made from
//   body N     the bytecode of a function, which all that compile or inline it share
//   file N     the lines of a source
//   time       the profile, if there is one
#include "report/PageData.h"

#include "kalua/Profiler.h"
#include "report/PagePacking.h"
#include "report/PageTime.h"
#include "report/PassTotals.h"

#include <fmt/core.h>

#include <set>

namespace kalua::cli {

namespace {

constexpr std::array kLongLists = {"bytecodeSummary", "spills", "remarks", "passes"};

template <typename Record, typename Field>
Json columnOf(const std::vector<Record>& records, Field Record::*field, Wordings& wordings) {
    if constexpr (std::is_same_v<Field, std::string>) {
        std::vector<std::string_view> texts;
        texts.reserve(records.size());
        for (const Record& record : records)
            texts.emplace_back(record.*field);
        return wordings.pack(texts);
    } else {
        std::vector<int> numbers;
        numbers.reserve(records.size());
        for (const Record& record : records)
            numbers.push_back(static_cast<int>(record.*field));
        return packNumbers(numbers);
    }
}

/// As `packRecords` would, but with each column packed too.
template <typename Record, typename... Fields>
Json packed(Wordings& wordings, const std::vector<Record>& records,
            std::initializer_list<const char*> names, Fields Record::*... fields) {
    Json json = Json::object();
    json["$fields"] = std::vector<std::string>(names.begin(), names.end());
    (json["$columns"].push_back(columnOf(records, fields, wordings)), ...);
    return json;
}

/// Each stage is runs of the rows of the stage before, and of those that are new, which follow
/// them.
Json stagesOf(const CodeMap& map) {
    Json stages = Json::array();
    std::vector<int> places(map.ir.size(), -1);
    int rowsBefore = 0;
    for (const CodeMap::Stage& stage : map.stages) {
        std::vector<int> starts;
        std::vector<int> lengths;
        for (const uint32_t row : stage.rows) {
            const int place = places[row] >= 0 ? places[row] : rowsBefore + static_cast<int>(row);
            if (starts.empty() || starts.back() + lengths.back() != place) {
                starts.push_back(place);
                lengths.push_back(0);
            }
            ++lengths.back();
        }
        stages.push_back({{"pass", stage.pass},
                          {"starts", packNumbers(starts)},
                          {"lengths", packNumbers(lengths)}});
        std::ranges::fill(places, -1);
        rowsBefore = 0;
        for (const uint32_t row : stage.rows)
            places[row] = rowsBefore++;
    }
    return stages;
}

Json codeOf(const FunctionCode& code, Wordings& wordings) {
    using Row = CodeMap::Row;
    using Site = CodeMap::Site;
    using Eviction = CodeMap::Eviction;
    using Point = RegisterPressure::Point;
    const CodeMap& map = code.map;
    Json json = {{"stages", stagesOf(map)}, {"pressureSites", packNumbers(map.pressureSites)}};
    json["sites"] = packed(wordings, map.sites, {"line", "function", "instruction", "caller"},
                           &Site::line, &Site::function, &Site::instruction, &Site::caller);
    for (const auto& [name, rows] : {std::pair{"ir", &map.ir}, {"assembly", &map.assembly}})
        json[name] = packed(wordings, *rows, {"kind", "id", "site", "text"}, &Row::kind, &Row::id,
                            &Row::site, &Row::text);
    json["evictions"] = packed(wordings, map.evictions, {"site", "value", "instruction"},
                               &Eviction::site, &Eviction::value, &Eviction::instruction);
    json["pressure"] = packed(wordings, code.pressure.points, {"general", "floating"},
                              &Point::general, &Point::floating);
    json["registers"] = {{"general", code.pressure.generalRegisters},
                         {"floating", code.pressure.floatingRegisters}};
    return json;
}

/// For each remark of the report, whether it was made while the code ran, by no compilation.
std::vector<bool> remarksOfTheRun(const JitReport& report) {
    const auto keyOf = [](const Remark& remark) {
        return std::tie(remark.source, remark.line, remark.kind, remark.message);
    };
    std::set<decltype(keyOf(Remark()))> compiled;
    for (const FunctionStats& row : report.stats.functions)
        for (const Remark& remark : row.remarks)
            compiled.insert(keyOf(remark));
    std::vector<bool> flags;
    flags.reserve(report.remarks.size());
    for (const Remark& remark : report.remarks)
        flags.push_back(!compiled.contains(keyOf(remark)));
    return flags;
}

class DataWriter {
public:
    DataWriter(std::string& page, const SourceText& sources) : page_(page), sources_(sources) {}

    void add(const std::string& name, Json data) {
        addFilesNamedIn(data);
        packRecords(data);
        page_.append(name).append(" ");
        for (const char c : dump(data))
            if (c == '<')
                page_ += "\\u003c";
            else
                page_ += c;
        page_ += '\n';
    }

    /// Writes the parts of a row that wait to be shown, and gives what stands for them until then.
    Json addRow(size_t index, const FunctionStats& row, const FunctionCode& code, Json& fields) {
        Json lists = Json::object();
        for (const char* name : kLongLists)
            lists[name] = std::exchange(fields.at(name), nullptr);
        add(fmt::format("lists{}", index), std::move(lists));
        add(fmt::format("code{}", index), codeOf(code, wordings_));

        double microseconds = 0;
        for (const PassStats& pass : row.passes)
            microseconds += pass.microseconds;
        std::vector<size_t> bodies;
        bodies.reserve(code.map.functions.size());
        for (const CodeMap::Function& function : code.map.functions)
            bodies.push_back(addBody(function));
        return {{"label", row.name.empty() ? functionName(row) : row.name},
                {"why", reasonFor(row)},
                {"remarkCount", row.remarks.size()},
                {"compileTime", std::lround(microseconds)},
                {"bodies", bodies}};
    }

    void finish(Json overview) {
        overview["bodies"] = std::move(bodies_);
        addFilesNamedIn(overview);
        overview["files"] = Json::array();
        for (const std::string& name : files_) {
            const std::span<const std::string> lines = sources_.linesOf(name);
            add(fmt::format("file{}", overview["files"].size()), lines);
            overview["files"].push_back({{"source", name}, {"lines", lines.size()}});
        }
        add("wordings", wordings_.all);
        add("overview", std::move(overview));
    }

private:
    size_t addBody(const CodeMap::Function& function) {
        using Instruction = CodeMap::Function::Instruction;
        int lastLine = function.line;
        for (const Instruction& instruction : function.bytecode)
            lastLine = std::max(lastLine, instruction.line);
        Json heading = {{"name", function.name},
                        {"source", function.source},
                        {"line", function.line},
                        {"lastLine", lastLine}};
        Json bytecode = packed(wordings_, function.bytecode, {"line", "text"}, &Instruction::line,
                               &Instruction::text);
        // A place is no name: minified code has many functions on a line.
        const auto [known, isNew] =
            bodyNumbers_.try_emplace(dump(heading) + dump(bytecode), bodies_.size());
        if (isNew) {
            add(fmt::format("body{}", known->second), std::move(bytecode));
            bodies_.push_back(std::move(heading));
        }
        return known->second;
    }

    /// Whatever has a `source` can be looked at, whichever record it is.
    void addFilesNamedIn(const Json& data) {
        if (const auto source = data.find("source"); source != data.end())
            files_.insert(source->get<std::string>());
        if (data.is_structured())
            for (const Json& part : data)
                addFilesNamedIn(part);
    }

    std::string& page_;
    const SourceText& sources_;
    Wordings wordings_;
    std::set<std::string> files_;
    Json bodies_ = Json::array();
    std::map<std::string, size_t> bodyNumbers_;
};

} // namespace

void appendPageData(std::string& page, const JitReport& report, Target target,
                    const SourceText& sources, const Circumstances& circumstances) {
    DataWriter writer(page, sources);
    Json whole = jsonOf(report, target);
    Json derived = Json::array();
    for (size_t index = 0; index < report.code.size(); ++index)
        derived.push_back(writer.addRow(index, report.stats.functions[index], report.code[index],
                                        whole["lowerStats"]["functions"][index]));
    if (circumstances.profile != nullptr)
        writer.add("time", pageTime(*circumstances.profile));

    Json overview = {{"summary", summaryLine(report.stats, target)}, {"failures", Json::array()}};
    for (const auto& [path, message, hasRun] : circumstances.failures)
        overview["failures"].push_back({{"path", path}, {"message", message}, {"hasRun", hasRun}});
    overview["report"] = std::move(whole);
    overview["derived"] = std::move(derived);
    overview["isOfTheRun"] = remarksOfTheRun(report);
    overview["passTotals"] = toJson(totalsByPass(report.stats));
    writer.finish(std::move(overview));
}

} // namespace kalua::cli
