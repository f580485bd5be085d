// Rows for passes, CSV, the HTML page, upstream's layout and threads.
#include "Project.h"

#include <nlohmann/json.hpp>

#include <regex>
#include <sstream>

namespace kalua::test {

namespace {

using Json = nlohmann::json;

struct Formats : Project {
    Formats() {
        for (const std::string name : {"queue.luau", "sudoku.luau"})
            std::filesystem::copy_file(KALUA_SOURCE_DIR "/examples/" + name, folder / name);
    }

    Json compile(const std::string& arguments) const {
        return Json::parse(outputOf("compile --codegen-stats=json " + arguments));
    }

    static Json withoutTimes(Json json) {
        if (json.is_object())
            for (const char* key : {"microseconds", "timeSeconds"})
                json.erase(key);
        if (json.is_structured())
            for (Json& part : json)
                part = withoutTimes(part);
        return json;
    }

    static size_t linesIn(const std::string& text) {
        return std::count(text.begin(), text.end(), '\n');
    }
};

} // namespace

TEST_CASE_METHOD(Formats, "Rows for passes chain from the translation to the code, and sum up") {
    const Json report = compile("--pass-stats sudoku.luau");
    std::map<std::string, int64_t> instructions;
    for (const Json& function : report.at("lowerStats").at("functions")) {
        const Json& passes = function.at("passes");
        CHECK(passes.at(0).at("name") == "translate");
        CHECK(passes.at(0).at("blocksAfter") == function.at("blocksPreOpt"));
        Json size = 0;
        for (size_t index = 0; index < passes.size(); ++index) {
            const Json& pass = passes[index];
            CHECK(pass.at("index") == index);
            CHECK(pass.at("microseconds") >= 0);
            instructions[pass.at("name")] += pass.at("instructionsAfter").get<int64_t>();
            if (pass.at("depth") == 0)
                CHECK(pass.at("instructionsBefore") ==
                      std::exchange(size, pass.at("instructionsAfter")));
        }
        CHECK(size == function.at("irCount"));
    }

    bool nests = false;
    for (const Json& pass : report.at("passes")) {
        instructions[pass.at("name")] -= pass.at("instructionsAfter").get<int64_t>();
        nests |= pass.at("depth") > 0;
    }
    CHECK(nests);
    for (const auto& [name, rest] : instructions)
        CHECK(rest == 0);
    CHECK(compile("sudoku.luau").at("passes").empty());
    CHECK_THAT(outputOf("compile --pass-stats sudoku.luau"),
               Contains("\npasses of all functions\n") && Contains("\n  control-flow ") &&
                   Contains(report.at("counterDescriptions").at("loops.total")));
}

TEST_CASE_METHOD(Formats, "CSV has the rows of functions, or of passes") {
    const Json report = compile("--pass-stats queue.luau");
    const Json& functions = report.at("lowerStats").at("functions");
    const std::string rows = outputOf("compile --codegen-stats=csv queue.luau");
    CHECK_THAT(rows, StartsWith("name,line,source,id,mode,version,bcodeCount,"));
    CHECK(linesIn(rows) == 1 + functions.size());

    size_t passes = report.at("passes").size();
    for (const Json& function : functions)
        passes += function.at("passes").size();
    const std::string text =
        outputOf("compile --codegen-stats=csv --pass-stats '--csv-separator=;' queue.luau");
    CHECK_THAT(text, StartsWith("function;version;index;name;depth;") &&
                         Contains("\n\"(all)\";;0;\"translate\";0;"));
    CHECK(linesIn(text) == 1 + passes);
    for (const char* wrong : {"ab", "'\"'", "1", "."})
        errorsOf(std::string("compile --codegen-stats=csv queue.luau --csv-separator=") + wrong, 2);
}

TEST_CASE_METHOD(Formats, "A spreadsheet evaluates nothing in the CSV") {
    const std::string text =
        errorsOf("--jit=eager --codegen-stats=csv -", 0, R"(loadstring('', '==1+2,"x"\n\27')())");
    CHECK_THAT(text, Contains(R"(,"'=1+2,""x""\x0a\x1b",)"));
    CHECK(linesIn(text) == 3);
}

TEST_CASE_METHOD(Formats, "The HTML report is one file, in which the program's text is no markup") {
    write("main.luau", "return '</script><img src=x onerror=alert(1)><!--'");
    const std::string page = outputOf("compile --codegen-stats=html main.luau");
    CHECK_THAT(page, StartsWith("<!DOCTYPE html>") && EndsWith("</html>\n"));
    CHECK_THAT(page, Contains("\\u003c/script>\\u003cimg"));
    CHECK_THAT(page,
               !Contains("<img") && !Contains("<!--") && !Contains("src=\"") && !Contains("href="));
}

TEST_CASE_METHOD(Formats, "The text report sums each pass in one row, whatever the pipelines") {
    const std::string run = "--pass-stats --stress=steps sudoku.luau";
    const Json report = Json::parse(errorsOf("--codegen-stats=json " + run, 0));
    REQUIRE(report.at("counters").at("compile.quick") > 0);
    REQUIRE(report.at("counters").at("compile.full") > 0);
    std::map<std::string, std::pair<int, int>> expected;
    for (const Json& function : report.at("lowerStats").at("functions")) {
        for (const Json& pass : function.at("passes")) {
            const std::string prefix = pass.at("depth") > 0 ? "(within passes) " : "";
            auto& [runs, change] = expected[prefix + pass.at("name").get<std::string>()];
            ++runs;
            change +=
                pass.at("instructionsAfter").get<int>() - pass.at("instructionsBefore").get<int>();
        }
    }

    const std::string text = errorsOf(run, 0);
    const size_t start = text.find("\npasses of all functions\n");
    const std::string table = text.substr(start, text.find("\n\n", start) - start);
    const std::regex row(R"(\n([a-z() -]+?) +(\d+) +([-+]?\d+) )");
    std::map<std::string, std::pair<int, int>> shown;
    for (std::sregex_iterator match(table.begin(), table.end(), row), end; match != end; ++match)
        CHECK(shown.try_emplace(match->str(1), std::stoi(match->str(2)), std::stoi(match->str(3)))
                  .second);
    CHECK(shown == expected);
}

TEST_CASE_METHOD(Formats, "--record-stats writes upstream's layout") {
    const std::string files = " queue.luau sudoku.luau";
    const auto recorded = [&](const std::string& level) {
        outputOf("compile --record-stats=" + level + files);
        return Json::parse(read("stats.json"));
    };
    const Json total = recorded("total");
    const Json byFile = recorded("file");
    const Json& queue = byFile.at("./queue.luau");
    const Json& sudoku = byFile.at("./sudoku.luau");
    for (const char* key : {"lines", "bytecode", "bytecodeInstructionCount", "codegen"})
        CHECK(total.at(key) == queue.at(key).get<int>() + sudoku.at(key).get<int>());
    CHECK(queue.at("lines") == linesIn(read("queue.luau")));
    CHECK(queue.at("bytecode") > 0);
    CHECK(queue.at("lowerStats").at("functions").empty());

    const Json own = compile("queue.luau").at("lowerStats");
    for (const char* key : {"totalFunctions", "skippedFunctions", "blocksPreOpt", "blocksPostOpt",
                            "maxBlockInstructions"})
        CHECK(queue.at("lowerStats").at(key) == own.at(key));
    CHECK(recorded("function").at("./queue.luau").at("lowerStats").at("functions").size() ==
          own.at("totalFunctions"));
    errorsOf("compile --record-stats=file --codegen-stats" + files, 2);
}

TEST_CASE_METHOD(Formats, "Any number of threads gives the same report and the same errors") {
    for (int file = 0; file < 12; ++file)
        write("src/" + std::to_string(file) + ".luau",
              file % 4 == 1 ? "return = 1" : read(file % 3 == 0 ? "sudoku.luau" : "queue.luau"));
    const Outcome one = kalua("compile --codegen-stats=json --pass-stats --jobs=1 src");
    const Outcome many = kalua("compile --codegen-stats=json --pass-stats --jobs=5 src");
    CHECK(withoutTimes(Json::parse(one.output)) == withoutTimes(Json::parse(many.output)));
    CHECK(one.errors == many.errors);
    CHECK(linesIn(many.errors) == 3);
    errorsOf("compile --jobs=0 src", 2);
}

TEST_CASE_METHOD(Formats, "Two runs give the same report, times aside") {
    const std::string program = GENERATE("queue.luau", "sudoku.luau");
    const auto reportOfRun = [&] {
        outputOf("--pass-stats --bytecode-summary --codegen-stats=json --stats-file=s.json " +
                 program);
        return withoutTimes(Json::parse(read("s.json")));
    };
    const Json first = reportOfRun();
    CHECK(first.at("lowerStats").at("totalFunctions") > 0);
    CHECK(Json::diff(first, reportOfRun()) == Json::array());

    const auto listings = [&] {
        std::istringstream page(errorsOf("--codegen-stats=html " + program, 0));
        std::string code;
        for (std::string line; std::getline(page, line);)
            if (line.starts_with("code") || line.starts_with("wordings"))
                code += line;
        const bool hasAddresses = code.find("address:") != std::string::npos;
        CHECK(hasAddresses);
        return code;
    };
    const bool isSame = listings() == listings(); // NOLINT(misc-redundant-expression)
    CHECK(isSame);
}

TEST_CASE_METHOD(Formats, "The manual lists every counter") {
    std::string rows;
    const Json report = compile("queue.luau");
    const std::string manual = readFile(pathOf(KALUA_SOURCE_DIR "/docs/statistics.md"));
    for (const auto& [name, meaning] : report.at("counterDescriptions").items())
        if (manual.find("\n| `" + name + "` | ") == std::string::npos)
            rows += "| `" + name + "` | " + meaning.get<std::string>() + " |\n";
    CHECK(rows == ""); // NOLINT(readability-container-size-empty): a failure shows what to add
    CHECK(report.at("counterDescriptions").size() == report.at("counters").size());
}

} // namespace kalua::test
