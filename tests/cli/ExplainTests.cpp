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
                                      "large-callee", "pressure", "dependence", "late-fields",
                                      "keys-first", "pieces", "loadstring", "new-set");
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

TEST_CASE_METHOD(Explain, "A loop that nothing could vectorize gets no advice to that end") {
    const std::string loop =
        GENERATE("local node = list while node do node.x += 1 node = node.next end",
                 "for _, child in pairs(nodes) do child.x = child.x * 0.5 + 1 end",
                 "for i = 1, #nodes do sizes[i] = #tostring(nodes[i].x) * 2 end");
    write("main.luau", "local nodes, sizes, list = {}, {}, nil\n"
                       "for i = 1, 500 do list = { x = 0, next = list } nodes[i] = list end\n"
                       "local function pass() " +
                           loop + " end\nfor _ = 1, 4000 do pass() end");
    size_t scalar = 0;
    for (const Json& remark : remarksOf("main.luau")) {
        if (remark.at("kind") != "not vectorized")
            continue;
        ++scalar;
        CHECK(remark.at("advice").get<std::string>().empty());
    }
    CHECK(scalar > 0);
    CHECK_THAT(outputOf("explain main.luau"), !Contains("not vectorized"));
}

TEST_CASE_METHOD(Explain, "Advice that would break a program, or slow it, is not given") {
    const auto [kind, program] = GENERATE(table<std::string, std::string>({
        // The keys are sparse, or the holes are there for a metatable.
        {"fallback", "local memo = {} for i = 1, 1e6 do memo[i % 5000 * 7919] = i end"},
        {"fallback", "local view, n = setmetatable({}, { __index = table.create(99, 1) }), 0 "
                     "for _ = 1, 1e4 do for i = 1, 99 do n += view[i] end end"},
        // The closure is the object.
        {"allocation", "local function counter(n) return function() n += 1 return n end end "
                       "local all = {} for i = 1, 1e6 do all[i % 99 + 1] = counter(i) end"},
        // The string starts anew in each iteration.
        {"allocation", "for i = 1, 1e6 do local s = tostring(i % 9) s = s .. 'px' last = s end"},
        {"not vectorized", "local t = table.create(999, 1) for _ = 1, 999 do for i = 999, 2, -1 do "
                           "t[i] = t[math.random(i)] + 1 end end"},
    }));
    write("main.luau", program);
    size_t found = 0;
    for (const Json& remark : remarksOf("main.luau")) {
        INFO(program << remark.dump());
        found += remark.at("kind") == kind ? 1 : 0;
        CHECK(remark.at("advice").get<std::string>().empty());
    }
    INFO(program);
    CHECK(found > 0);
}

TEST_CASE_METHOD(Explain, "The demo's report has no line on vectorizing") {
    CHECK_THAT(
        kalua("--jit=eager --codegen-stats " KALUA_SOURCE_DIR "/examples/raytracer.luau").errors,
        Contains("totalFunctions") && !Contains("not vectorized"));
}

TEST_CASE_METHOD(Explain, "A spill has advice only if its loop can be split") {
    const bool isChained = GENERATE(false, true);
    std::string names = "v0";
    std::string body;
    for (int index = 1; index < 40; ++index) {
        const std::string name = "v" + std::to_string(index);
        names += ", " + name;
        body += name + " += " + (isChained ? "v" + std::to_string(index - 1) : "i * 0.5") + " ";
    }
    write("main.luau", "local function mix(" + names + ")\nfor i = 1, 1000 do " + body +
                           "end\nreturn " + names +
                           " end for _ = 1, 2000 do mix(unpack(table.create(40, 0.5))) end");
    size_t spills = 0;
    for (const Json& remark : remarksOf("main.luau")) {
        if (remark.at("kind") != "spill")
            continue;
        ++spills;
        CHECK(remark.at("line") == 2);
        CHECK(remark.at("advice").get<std::string>().empty() == isChained);
    }
    CHECK(spills > 0);
}

TEST_CASE_METHOD(Explain, "An allocation has its true reason, and the file of a line elsewhere") {
    write("each.luau", "return function(list, visit)\n"
                       "if #list == 0 then return end\n"
                       "for _, item in list do visit(item) visit = list.next or visit end\nend");
    const Json remark = remarkOn("local each, list, sum = require('./each'), { 1, 2, 3 }, 0\n"
                                 "for i = 1, 1e6 do\n"
                                 "each(list, function(item) sum += item * i end)\nend",
                                 3, "allocation");
    CHECK_THAT(remark.at("message").get<std::string>(),
               EndsWith("lasts through the loop at line 3 of ./each.luau") && !Contains("return"));
}

TEST_CASE_METHOD(Explain, "Only a table that is garbage soon is to be used again") {
    const bool isKept = GENERATE(false, true);
    write("main.luau", std::string("local all = {}\nlocal function see(t, n) ") +
                           (isKept ? "all[n % 200000 + 1] = t " : "") + "if n < 0 then print(" +
                           std::string(150, '#') +
                           "t) end end\n"
                           "for i = 1, 3e6 do\nsee({ a = i, b = i, c = i, d = i, e = i }, i)\nend");
    const std::string text = outputOf("explain main.luau");
    INFO(text);
    CHECK((text.find("make one table outside") == std::string::npos) == isKept);
}

TEST_CASE_METHOD(Explain, "One slow path over many lines is told as one cost") {
    std::string source = "local function run(n)\n";
    for (int line = 0; line < 200; ++line)
        source += "last = n .. '" + std::to_string(line) + "'\n";
    write("main.luau", source + "end for i = 1, 1e4 do run(i) end");
    const std::string text = outputOf("explain --optimize-after=10 main.luau");
    INFO(text);
    std::smatch found;
    REQUIRE(std::regex_search(text, found, std::regex(R"(Where (\d+)\.\d% of the time went)")));
    CHECK(std::stoi(found[1]) >= 85);
    CHECK(std::regex_search(text,
                            std::regex(R"(%  joining strings: .*\n[^%]*[^]*?\d+ (more )?lines)")));
}

TEST_CASE_METHOD(Explain, "--profile writes stacks in upstream's layout") {
    const std::string flags = GENERATE("--profile --jit=off", "--profile=5000 --jit=eager",
                                       "--profile=1000000", "explain --profile");
    write("a,b;c.luau", "local function inner(x) return (x * 0.5 + 1) / 3 end\n"
                        "local function outer(x) for _ = 1, 1e7 do x = inner(x) end end\n"
                        "for _ = 1, 100 do collectgarbage() end pcall(outer, 1) error('late')");
    CHECK_THAT(errorsOf(flags + " 'a,b;c.luau'"),
               Contains("late") && Contains("Wrote profile.out: "));
    const std::string file = R"(./a\x2cb\x3bc.luau)";
    const std::string stacks = read("profile.out");
    CHECK_THAT(stacks,
               Contains(' ' + file + ",inner,1;" + file + ",outer,2;[C],pcall,;" + file + ",,1\n"));
    std::istringstream lines(stacks);
    for (std::string line; std::getline(lines, line);)
        CHECK_THAT(line, Catch::Matches(R"(\d+ [^,;]*,[^,;]*,\d*(;[^,;]*,[^,;]*,\d*)*)"));
}

TEST_CASE_METHOD(Explain, "--profile refuses a wrong rate, and says if it cannot write") {
    for (const std::string rate : {"0", "-1", "fast", "2000000"})
        CHECK_THAT(errorsOf("--profile=" + rate + " -e ''", 2), Contains("--profile"));
    std::filesystem::create_directory(folder / "profile.out");
    CHECK_THAT(errorsOf("--profile -e 'local x'"), Contains("profile.out"));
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
    // A faster machine, or a slower timer, takes more rounds to get enough samples.
    std::string text = "too short";
    for (int rounds = 1; rounds <= 64 && text.find("too short") != std::string::npos; rounds *= 4)
        text = outputOf("explain - " + flags,
                        "for _ = 1, " + std::to_string(rounds) + " do " + program + " end");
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
    write("a\xc2\x9b.luau", "local x, t = 0, { ['\x1b[1m\xc2\x9b'] = '1' }\n"
                            "for i = 1, 1e6 do x += t['\x1b[1m\xc2\x9b'] end");
    const std::string text = outputOf("explain a\xc2\x9b.luau");
    CHECK_THAT(text, Contains("a\\xc2\\x9b.luau:2") && Contains("`t.\\x1b[1m\\xc2\\x9b` changed"));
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
         "a table is made in every iteration, and must be allocated because it is "
         "stored in `world.last`",
         "world.last = { i }"},
        {"allocation", "a string is made each time", "world.last = 'n' .. i"},
        {"fallback", "`world.list[i]` grows the array", "world.list[i] = i"},
        {"fallback",
         "`world.proxy.x` goes out of line, since the table has a `__newindex` function",
         "world.proxy.x = i"},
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
