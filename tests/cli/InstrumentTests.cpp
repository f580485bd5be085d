#include "Project.h"

#include <nlohmann/json.hpp>

#include <set>
#include <sstream>

namespace kalua::test {

namespace {

using Json = nlohmann::json;

struct Instrument : Project {
    Instrument() {
        std::filesystem::copy_file(KALUA_SOURCE_DIR "/tests/reports/counted.luau",
                                   folder / "main.luau");
    }

    Json countsOf(const std::string& arguments) const {
        outputOf("--codegen-stats=json --stats-file=s.json " + arguments);
        return Json::parse(read("s.json")).at("instrumentation");
    }
};

} // namespace

TEST_CASE_METHOD(Instrument, "Counts are exact, in every mode") {
    std::multiset<std::string> expected{"1: method (main chunk) 1"};
    std::istringstream source(read("main.luau"));
    int number = 0;
    for (std::string line; std::getline(source, line);) {
        ++number;
        const size_t marker = line.find("-- =>");
        std::istringstream counts(marker != std::string::npos ? line.substr(marker + 5) : "");
        for (std::string count; std::getline(counts, count, ';');)
            expected.insert(std::to_string(number) + ":" + count);
    }

    const std::string mode = GENERATE("--jit=off", "--jit=auto", "--jit=eager", "-O0", "-O2 -g2",
                                      "--stress=hot,deopt", "--jit=eager --stress=regs,gc");
    INFO(mode);
    std::multiset<std::string> actual;
    for (const Json& row : countsOf("--instrument main.luau " + mode))
        actual.insert(row.at("line").dump() + ": " + row.at("kind").get<std::string>() + " " +
                      row.at("what").get<std::string>() + " " + row.at("count").dump());
    CHECK(actual == expected);
}

TEST_CASE_METHOD(Instrument, "Whole programs give the same counts in every mode") {
    const std::string program =
        std::string("--instrument " KALUA_SOURCE_DIR "/examples/") + GENERATE("queue", "sudoku");
    const Json interpreted = countsOf(program + " --jit=off");
    CHECK(interpreted.size() > 10);
    for (const char* mode : {" --jit=auto", " --jit=eager", " --stress=hot"})
        CHECK(countsOf(program + mode) == interpreted);
}

TEST_CASE_METHOD(Instrument, "Two sites on a line differ in their columns") {
    write("two.luau", "local a, b = {}, {}");
    const Json counts = countsOf("--instrument=alloc two.luau");
    REQUIRE(counts.size() == 2);
    CHECK(counts[0].at("source") == "./two.luau");
    CHECK(counts[0].at("column") == 14);
    CHECK(counts[1].at("column") == 18);
}

TEST_CASE_METHOD(Instrument, "--instrument counts the kinds that it is given") {
    std::set<std::string> kinds;
    for (const Json& row : countsOf("--instrument=closure,totalSize main.luau"))
        kinds.insert(row.at("kind").get<std::string>());
    CHECK(kinds == std::set<std::string>{"closure", "totalSize"});
    CHECK_THAT(errorsOf("--instrument=calls main.luau", 2), Contains("'calls' is none of method"));

    CHECK_THAT(errorsOf("--instrument main.luau", 0),
               Catch::Matches("[^]*\ntable.sort\\(table\\) +./main.luau:37:\\d+ +30000\n[^]*"));
    CHECK_THAT(errorsOf("--instrument=method --codegen-stats=csv main.luau", 0),
               StartsWith("kind,what,source,line,column,count\n") &&
                   Contains("\n\"method\",\"two\",\"./main.luau\",10,"));
}

TEST_CASE_METHOD(Instrument, "Without --instrument there is nothing that counts") {
    CHECK(countsOf("main.luau").empty());
    const std::string listing = "--jit=eager --emit=bytecode main.luau";
    CHECK_THAT(errorsOf(listing, 0), !Contains(" Count "));
    CHECK_THAT(errorsOf(listing + " --instrument", 0), Contains(" Count "));
}

} // namespace kalua::test
