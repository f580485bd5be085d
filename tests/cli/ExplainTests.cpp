// `kalua explain`, and the remarks of a run. No test depends on how long anything takes: a planted
// problem is the only thing in its program that has a remark and runs often.
#include "Project.h"

#include <nlohmann/json.hpp>

#include <regex>
#include <sstream>

namespace kalua::test {

namespace {

using Json = nlohmann::json;

struct Explain : Project {
    Json remarksOf(const std::string& arguments) const {
        outputOf("--codegen-stats=json --stats-file=s.json " + arguments);
        return Json::parse(read("s.json")).at("remarks");
    }

    /// The one remark of that kind on that line.
    Json remarkOn(const std::string& source, int line, const std::string& kind) const {
        write("main.luau", source);
        const Json all = remarksOf("main.luau");
        Json found = Json::array();
        std::copy_if(all.begin(), all.end(), std::back_inserter(found), [&](const Json& remark) {
            return remark.at("line") == line && remark.at("kind") == kind;
        });
        INFO(all.dump(1));
        REQUIRE(found.size() == 1);
        return found[0];
    }

    /// From the table of the time split.
    static double shareOf(const std::string& text, size_t column) {
        std::istringstream shares(text.substr(text.find("compiling\n") + 10));
        std::string share;
        for (size_t index = 0; index <= column; ++index)
            shares >> share;
        return std::stod(share);
    }
};

} // namespace

TEST_CASE_METHOD(Explain, "A planted problem comes first, and its advice removes the remark") {
    const std::string name = GENERATE("layouts", "type-change", "closure", "holes", "getfenv",
                                      "large-callee", "pressure", "dependence");
    const std::string path = KALUA_SOURCE_DIR "/tests/reports/planted/" + name;
    std::filesystem::copy_file(path + ".luau", folder / "slow.luau");
    std::filesystem::copy_file(path + ".fixed.luau", folder / "fixed.luau");

    const std::string source = read("slow.luau");
    std::smatch expected;
    REQUIRE(std::regex_search(source, expected, std::regex("-- expect ([a-z ]+): (.*)")));
    const auto line = 1 + std::count(source.begin(), expected[0].first, '\n');

    // With its wrapped lines joined.
    const std::string text =
        std::regex_replace(outputOf("explain slow.luau"), std::regex("\n {10}"), " ");
    INFO(name << text);
    std::smatch first;
    REQUIRE(std::regex_search(text, first,
                              std::regex("%  ./slow.luau:(\\d+) in .*\n +\\| .*\n +(.*)\n(.*)")));
    CHECK(first[1] == std::to_string(line));
    CHECK_THAT(first[2], StartsWith(expected[1].str() + ": ") && Contains(expected[2]));
    CHECK_THAT(first[3], Contains("to change: "));
    CHECK(std::count(text.begin(), text.end(), '\n') < 50);

    for (const Json& remark : remarksOf("fixed.luau"))
        CHECK_THAT(remark.at("message").get<std::string>(), !Contains(expected[2]));
}

TEST_CASE_METHOD(Explain, "Compiling that did not pay is named, and no other") {
    write("once.luau", "local s = ('x += y * 2 '):rep(400) "
                       "for i = 1, 30 do loadstring('local x, y = ... ' .. s, '=part')(1, 2) end");
    const std::string text = outputOf("explain --jit=eager once.luau");
    CHECK_THAT(text, Contains("Compiling did not pay for 3") && Contains("%  part:1 in "));
    CHECK_THAT(outputOf("explain -", "local x = 0 for i = 1, 1e8 do x = x * 0.5 + i end"),
               !Contains("did not pay"));
}

TEST_CASE_METHOD(Explain, "The time is split by what the VM was doing") {
    const auto [column, flags, program] = GENERATE(table<size_t, std::string, std::string>({
        {0, "--jit=off", "local x = 0 for i = 1, 1e7 do x = x * 0.5 + i end"},
        {1, "", "local x = 0 for i = 1, 3e7 do x = x * 0.5 + i end"},
        {2, "", "local x, s = 0, '1.5' for i = 1, 1e6 do x += s end"},
        {3, "", "local s = ('a'):rep(1e4) for i = 1, 200 do s:gsub('.', 'b') end"},
        {4, "",
         "local t = {} for i = 1, 2e4 do t[i] = {} end "
         "for i = 1, 200 do collectgarbage() end"},
        {5, "--jit=eager",
         "local s = ('x += y * 2 '):rep(200) "
         "for i = 1, 20 do loadstring('local x, y = ... ' .. s)(1, 2) end"},
    }));
    const std::string text = outputOf("explain - " + flags, program);
    INFO(text);
    CHECK(shareOf(text, column) > 50);
}

TEST_CASE_METHOD(Explain, "explain takes arguments, and fails as its program does") {
    CHECK_THAT(outputOf("explain - -a hello", "print(...)"), StartsWith("hello\n"));
    Outcome outcome = kalua("explain -", "local x = 0 for i = 1, 3e7 do x += i end error('late')");
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.errors, Contains("late"));
    CHECK_THAT(outcome.output, Contains("native code"));
    CHECK(kalua("explain missing.luau").output.empty());
    errorsOf("explain", 2);
}

TEST_CASE_METHOD(Explain, "explain prints no terminal escape of the program's") {
    write("a\x1b[2J.luau", "local x, t = 0, { ['\x1b[1m\xc2\x9b'] = '1' }\n"
                           "for i = 1, 1e6 do x += t['\x1b[1m\xc2\x9b'] end");
    const std::string text = outputOf("explain a*.luau");
    CHECK_THAT(text, Contains("a\\x1b[2J.luau:2") && Contains("`t.\\x1b[1m\\xc2\\x9b` changed"));
    CHECK(text.find_first_of("\x1b\x9b") == std::string::npos);
}

TEST_CASE_METHOD(Explain, "A fallback is counted each time that it runs") {
    write("main.luau", "local function add(a, b)\n return a + b\n end\n"
                       "for i = 1, 1000 do add(i, if i % 10 == 0 then '1' else 1) end");
    const Json remarks = remarksOf("--jit=eager main.luau");
    REQUIRE(!remarks.empty());
    CHECK(remarks[0].at("kind") == "fallback");
    CHECK(remarks[0].at("function") == "add");
    CHECK(remarks[0].at("line") == 2);
    CHECK(remarks[0].at("count") == 100);
}

TEST_CASE_METHOD(Explain, "An exit has its line, reason and count, and leads to a new version") {
    const Json remark =
        remarkOn("local function double(x)\n return x * 2\n end\n"
                 "local function run(x) for _ = 1, 5000 do xpcall(double, print, x) end end\n"
                 "run(1) run('2')",
                 2, "exit");
    CHECK(remark.at("message") ==
          "`x` changed type: it was a string, where native code expects a number");

    std::vector<Json> versions;
    const Json report = Json::parse(read("s.json"));
    for (const Json& row : report.at("lowerStats").at("functions"))
        if (row.at("name") == "double")
            versions.push_back(row);
    REQUIRE(versions.size() == 2);
    CHECK(versions[0].at("mode") == "profile");
    CHECK(versions[1].at("version") == 1);
    CHECK(versions[0].at("exits") == Json::array({{{"source", "./main.luau"},
                                                   {"line", 2},
                                                   {"reason", "a value had another type"},
                                                   {"count", remark.at("count")}}}));
    CHECK_THAT(errorsOf("--codegen-stats main.luau", 0),
               Catch::Matches("[^]*recompilation[^]*\n./main.luau:2 +double version 0 +a value had "
                              "another type +" +
                              remark.at("count").dump() + "\n[^]*"));
}

TEST_CASE_METHOD(Explain, "Remarks name the program's own expressions") {
    const auto [kind, message, body] = GENERATE(table<std::string, std::string, std::string>({
        {"allocation",
         "a table is made in every iteration, and must be allocated because of the "
         "store to `world.last`",
         "world.last = { i }"},
        {"allocation", "a string is made each time", "world.last = 'n' .. i"},
        {"fallback", "`world.list[i]` grows the array", "world.list[i] = i"},
        {"fallback", "`world.proxy.x` goes through a `__newindex` function", "world.proxy.x = i"},
        {"polymorphic", "`world.steps[i % 9 + 1]` was several different functions",
         "world.steps[i % 9 + 1]()"},
    }));
    std::string steps;
    for (int step = 0; step < 9; ++step)
        steps += "function() return " + std::to_string(step) + " end, ";
    const Json remark = remarkOn(
        "local world = { last = 0, list = {}, proxy = setmetatable({}, { __newindex = type }), "
        "steps = { " +
            steps + "} }\nfor i = 1, 1e6 do\n" + body + "\nend",
        3, kind);
    CHECK_THAT(remark.at("message").get<std::string>(), StartsWith(message));
}

TEST_CASE_METHOD(Explain, "A function that gives no code has a remark with the reason") {
    std::string huge = "local x = ...\n";
    for (int line = 0; line < 200'001; ++line)
        huge += "x+=1 ";
    const Json report = Json::parse(outputOf("compile --codegen-stats=json -", huge));
    REQUIRE(report.at("remarks").size() == 1);
    CHECK(report.at("remarks")[0].at("kind") == "not compiled");
    CHECK_THAT(report.at("remarks")[0].at("message").get<std::string>(),
               EndsWith(report.at("lowerStats").at("functions")[0].at("skipped")));
}

} // namespace kalua::test
