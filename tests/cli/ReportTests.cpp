// `kalua compile`, and the reports that it shares with a run.
#include "Project.h"

#include <nlohmann/json.hpp>

#include <set>

namespace kalua::test {

namespace {

using Json = nlohmann::json;

constexpr const char* kProgram = R"(local function total(grid)
    local sum = 0
    for y = 1, #grid do
        for x = 1, #grid[y] do
            sum += grid[y][x]
        end
    end
    return sum
end
local function unused() return 2 * 3 + 4 end
print(total({ { 1, 2 }, { 3 } }), unused ~= nil)
)";

/// A function that keeps `count` numbers alive around a loop.
std::string withLiveNumbers(int count) {
    std::string declarations;
    std::string updates;
    std::string sum = "0";
    for (int index = 0; index < count; ++index) {
        std::string name = "v" + std::to_string(index);
        declarations.append("local ").append(name).append(" = ").append(name, 1).append("\n");
        updates.append(name).append(" = ").append(name).append(" * 0.5 + i\n");
        sum.append(" + ").append(name);
    }
    return "local function busy(n: number)\n" + declarations + "for i = 1, n do\n" + updates +
           "end\nreturn " + sum + "\nend\nprint(busy(1))";
}

struct Reports : Project {
    Reports() { write("main.luau", kProgram); }

    Json compile(const std::string& arguments) const {
        return Json::parse(outputOf("compile --codegen-stats=json " + arguments));
    }

    static Json& rows(Json& report) { return report.at("lowerStats").at("functions"); }

    static Json row(Json report, const std::string& name) {
        for (const Json& function : rows(report))
            if (function.at("name") == name)
                return function;
        FAIL("no row for " << name);
        return {};
    }
};

} // namespace

TEST_CASE_METHOD(Reports, "compile runs nothing, and says what it did") {
    CHECK_THAT(outputOf("compile --target=a64 main.luau"),
               Catch::Matches("Compiled 3 of 3 functions to a64: \\d+ instructions in .*\n"));
    CHECK_THAT(outputOf("compile -", "error('not run')"), StartsWith("Compiled 1 of 1 function "));
}

TEST_CASE_METHOD(Reports, "The JSON report keeps the layout of schema 1") {
    std::string target = GENERATE("x64", "a64");
    Json report = compile("main.luau --target=" + target);
    CHECK(report.at("schema") == 1);
    CHECK(report.at("target") == target);
    CHECK(report.at("counters").at("loops.total") == 2);
    for (const char* key : {"opcodes", "passes", "remarks", "instrumentation"})
        CHECK(report.at(key).is_array());

    const Json& totals = report.at("lowerStats");
    for (const char* key : {"spillsToSlot", "spillsToRestore", "maxSpillSlotsUsed", "blocksPreOpt",
                            "blocksPostOpt", "maxBlockInstructions", "functionStatsFlags"})
        CHECK(totals.at(key).is_number_integer());
    for (const char* key : {"skippedFunctions", "regAllocErrors", "loweringErrors"})
        CHECK(totals.at(key) == 0);
    CHECK(totals.at("totalFunctions") == 3);
    CHECK(totals.at("blockLinearizationStats").at("constPropInstructionCount").is_number());
    CHECK(totals.at("blockLinearizationStats").at("timeSeconds").is_number());

    Json total = row(report, "total");
    CHECK(total.at("source") == "./main.luau");
    CHECK(total.at("line") == 1);
    CHECK(total.at("mode") == "static");
    CHECK(total.at("bytecodeSummary").empty());
    for (const char* key : {"bcodeCount", "irCount", "asmCount", "asmSize", "blocksPreOpt"})
        CHECK(total.at(key) > 0);
}

TEST_CASE_METHOD(Reports, "A report is the same on every run, times aside") {
    auto withoutTimes = [&] {
        Json report = compile("main.luau");
        report["lowerStats"]["blockLinearizationStats"].erase("timeSeconds");
        return report;
    };
    Json first = withoutTimes();
    CHECK(first == withoutTimes());
}

TEST_CASE_METHOD(Reports, "The text report agrees with the JSON, and stays short") {
    Json total = row(compile("main.luau"), "total");
    std::string pattern = "[^]*\ntotal +./main.luau:1";
    for (const char* key : {"bcodeCount", "irCount", "asmCount", "asmSize"})
        pattern += " +" + total.at(key).dump();
    CHECK_THAT(outputOf("compile --codegen-stats main.luau"),
               Catch::Matches(pattern + " [^]*\ntotalFunctions +3[^]*"));

    std::string many;
    for (int index = 0; index < 99; ++index)
        many += "function f" + std::to_string(index) + "() end\n";
    std::string text = outputOf("compile --codegen-stats=text -", many);
    CHECK_THAT(text, Contains("and 85 smaller"));
    CHECK(std::count(text.begin(), text.end(), '\n') < 50);
}

TEST_CASE_METHOD(Reports, "compile searches folders, in order, past files that fail") {
    for (const char* file : {"src/b.lua", "src/a/z.luau", "src/.git/x.luau", "src/notes.txt"})
        write(file, "return 1");
    write("src/a/bad.luau", "\nreturn = 1");
    Outcome outcome = kalua("compile --codegen-stats=json nope.luau src");
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.errors,
               Contains("cannot open nope.luau") && Contains("./src/a/bad.luau:2:"));
    Json report = Json::parse(outcome.output);
    REQUIRE(rows(report).size() == 2);
    CHECK(rows(report)[0].at("source") == "./src/a/z.luau");
    CHECK(rows(report)[1].at("source") == "./src/b.lua");

    write("docs/notes.txt", "");
    CHECK(errorsOf("compile docs") == "kalua: no .luau or .lua file in docs\n");
}

TEST_CASE_METHOD(Reports, "--bytecode-summary counts opcodes by loop depth") {
    Json report = compile("--bytecode-summary main.luau");
    Json total = row(report, "total");
    REQUIRE(total.at("bytecodeSummary").size() == 3);
    unsigned instructions = 0;
    for (const Json& counts : total.at("bytecodeSummary")) {
        CHECK(counts.size() == report.at("opcodes").size());
        for (const Json& count : counts)
            instructions += count.get<unsigned>();
    }
    CHECK(total.at("bcodeCount") == instructions);
    CHECK_THAT(outputOf("compile --bytecode-summary main.luau"),
               Contains("opcodes of total at ./main.luau:1") && Contains("loop depth 2: "));
}

TEST_CASE_METHOD(Reports, "A run reports to standard error") {
    Outcome outcome = kalua("--jit=eager --codegen-stats=json main.luau");
    CHECK(outcome.output == "6\ttrue\n");
    CHECK(row(Json::parse(outcome.errors), "total").at("asmSize") > 0);
    CHECK_THAT(errorsOf("--jit=off --codegen-stats main.luau", 0), StartsWith("Compiled 0 of 0"));
}

TEST_CASE_METHOD(Reports, "Modules and loaded strings are compiled too") {
    write("m.luau", "local function inModule() end return inModule");
    Json report =
        Json::parse(errorsOf("--jit=eager --codegen-stats=json", 0,
                             "require('./m')() "
                             "loadstring('local function inText() end inText()', '=t')()"));
    CHECK(row(report, "inModule").at("source") == "./m.luau");
    CHECK(row(report, "inText").at("source") == "t");
}

TEST_CASE_METHOD(Reports, "--stats-file is written whole, also after an error") {
    write("out/s.json", "old");
    errorsOf("--jit=eager --codegen-stats=json --stats-file=out/s.json", 1, "error('x')");
    CHECK(Json::parse(read("out/s.json")).at("lowerStats").at("totalFunctions") == 1);

    CHECK(outputOf("compile --stats-file=out/s.txt main.luau").empty());
    CHECK_THAT(read("out/s.txt"), StartsWith("Compiled 3 of 3"));
    CHECK(errorsOf("compile --stats-file=no/s.txt main.luau") ==
          "kalua: cannot write no/s.txt: No such file or directory\n");
    CHECK_THAT(errorsOf("compile --stats-file=out main.luau"), Contains("Is a directory"));

    std::set<std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder))
        files.insert(nameOf(entry.path().filename()));
    CHECK(files == std::set<std::string>{"main.luau", "out", "s.json", "s.txt"});
}

TEST_CASE_METHOD(Reports, "--dump-code writes the instructions of each row") {
    std::string command = GENERATE("compile --target=x64", "compile --target=a64", "--jit=eager");
    outputOf(command + " --dump-code=a/b --codegen-stats=json --stats-file=s.json main.luau");
    Json report = Json::parse(read("s.json"));
    REQUIRE(rows(report).size() >= 2);
    for (size_t index = 0; index < rows(report).size(); ++index)
        CHECK(read("a/b/" + std::to_string(index) + ".bin").size() ==
              rows(report)[index].at("asmSize"));
    CHECK_THAT(errorsOf(command + " --dump-code=main.luau main.luau"), Contains("cannot create"));
}

TEST_CASE_METHOD(Reports, "Listings are interleaved with the source") {
    std::string emit = GENERATE("--emit=bytecode", "--emit=ir", "--emit=asm");
    for (const std::string& listing :
         {outputOf("compile main.luau " + emit), errorsOf("--jit=eager main.luau " + emit, 0)})
        CHECK_THAT(listing,
                   Contains(": total at ./main.luau:1\n") && Contains("5: sum += grid[y][x]\n"));
}

TEST_CASE_METHOD(Reports, "--target and --cpu choose the instructions") {
    std::string listing = "compile --emit=asm main.luau ";
    CHECK_THAT(outputOf(listing + "--target=x64"), Contains("vaddsd"));
    CHECK_THAT(outputOf(listing + "--target=x64 --cpu=baseline"),
               Contains("addsd") && !Contains("vaddsd"));
    CHECK_THAT(outputOf(listing + "--target=a64"), Contains("fadd"));
}

TEST_CASE_METHOD(Reports, "Spills are reported, and marked in the listing") {
    write("busy.luau", withLiveNumbers(40));
    CHECK(outputOf("--jit=eager busy.luau") == "430\n");
    Json busy = row(compile("-g2 busy.luau"), "busy");
    CHECK(busy.at("spillsToSlot") > 0);
    CHECK(busy.at("spills").size() ==
          busy.at("spillsToSlot").get<size_t>() + busy.at("spillsToRestore").get<size_t>());
    CHECK_THAT(outputOf("compile --emit=asm busy.luau"), Contains("spill") && Contains("reload"));
}

TEST_CASE_METHOD(Reports, "--stress=regs takes registers away") {
    write("busy.luau", withLiveNumbers(10));
    CHECK(row(compile("--stress=regs busy.luau"), "busy").at("spillsToSlot") >
          row(compile("busy.luau"), "busy").at("spillsToSlot"));
}

TEST_CASE_METHOD(Reports, "-O0 turns folding off") {
    CHECK(row(compile("-O0 main.luau"), "unused").at("bcodeCount") >
          row(compile("-O1 main.luau"), "unused").at("bcodeCount"));
}

TEST_CASE_METHOD(Reports, "Every pass that the help names can be switched off") {
    std::string help = outputOf("compile --help");
    std::string_view introduction = "Switch off any of: ";
    size_t start = help.find(introduction) + introduction.size();
    std::string names = help.substr(start, help.find('\n', start) - start);
    std::erase(names, ' ');

    CHECK(outputOf("--jit=eager main.luau --disable-pass=" + names) == "6\ttrue\n");
    CHECK(row(compile("main.luau --disable-pass=" + names), "total").at("irCount") !=
          row(compile("main.luau"), "total").at("irCount"));
}

} // namespace kalua::test
