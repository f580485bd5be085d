#include "Project.h"

#include <map>
#include <regex>
#include <sstream>

namespace kalua::test {

namespace {

/// After each arrow is what upstream's `luau --coverage` gives that line, in each of its functions.
constexpr const char* kAnnotated = R"lua(local function id(...) --> 1
    return ... --> 21
end
local a, t = id(3, {}) --> 1
local K, Kind = 5, nil --> 1
local Color = { red = 1, hidden = false } --> 1
type Alias = number
type function Same(x) --> 1
    return x
end
do
    local unset --> 1
end
id( --> 1
    a, --> 1
    a --> 1
        + K,
    - --> 1
        a
)
id(t[ --> 1
    a
], t[ --> 1
    a + 1 --> 1
], t[ --> 1
    "key"
], t[ --> 1
    300 --> 1
])
assert(a, --> 1
    "a constant that fits in the instruction")
id(`{a} { --> 1
    a --> 1
}`, a .. --> 1
    "x" .. --> 1
    "y") --> 1
local record = { --> 1
    constant = K,
    folded = Color.red,
    read = a, --> 1
    call = id(), --> 1
}
local list = { --> 1
    1, --> 1
    name = 2, --> 1
}
for i = 1, 4 do --> 1
    if i == 1 then --> 4
        id() --> 1
    elseif i == 2 --> 3
        or i == 3
        or id(false) --> 1
    then
        id() --> 2
    else
        id(i > 9 and --> 1
            id() or --> 0
            a) --> 1
    end
    if i == 2 then --> 4
        continue
    end
    local captured = i --> 3
    id(function() captured += 1 end) --> 3 0
    if i == 4 then --> 3
        break --> 1
    end
end
while --> 1
    a < 6 --> 4
do
    a += 1 --> 3
end
repeat a -= 1 --> 6
until id(a) == 0 --> 6
id(if a then --> 1
    id() else --> 1
    id()) --> 0
if Color.hidden then --> 1
    id(function() end)
end
local function dead() --> 1
    while true do --> 0
        return --> 0
    end
    id() --> 0
end
local function cut() --> 1
    do return end --> 0
    id()
end
pcall(function() --> 1
    id(1, --> 1
        error(), --> 1
        2) --> 0
end)
@checked --> 1
function marked()
end
for i = 1, 2 do --> 1
    if i == 1 then --> 2
        type Skipped = number
        continue --> 1
    end
end
local one = 1, --> 1
    function()
        id()
    end
local Tested = { step = 1 } --> 1
if Tested == nil then --> 1
    id()
elseif Tested and a then --> 1
    a = if Tested == t then 0 else a + --> 1
        Tested.step
end
)lua";

/// The source with the counts of an LCOV file in place of its own.
std::string annotated(const std::string& source, const std::string& lcov) {
    std::map<int, std::string> counts;
    const std::regex record("\nDA:(\\d+),(\\d+)");
    for (std::sregex_iterator found(lcov.begin(), lcov.end(), record), end; found != end; ++found)
        counts[std::stoi(found->str(1))] += " " + found->str(2);
    std::istringstream lines(source);
    std::string result;
    int number = 1;
    for (std::string line; std::getline(lines, line); ++number)
        result += line.substr(0, line.find(" -->")) +
                  (counts.contains(number) ? " -->" + counts[number] : "") + "\n";
    return result;
}

} // namespace

TEST_CASE_METHOD(Project, "--coverage has upstream's lines and counts") {
    const std::string flags =
        GENERATE("--jit=off", "--jit=eager", "-O2", "--stress=hot,deopt", "--counters",
                 "--instrument --stats-file=report --jit=eager");
    run(kAnnotated, "--coverage --verify " + flags);
    CHECK(annotated(kAnnotated, read("coverage.out")) == kAnnotated);
}

TEST_CASE_METHOD(Project, "at -O0, --coverage has constants and the code that they rule out") {
    const std::string source = R"(local a = 1 --> 1
a = a + --> 1
    2 --> 1
if false then --> 1
    a = 0 --> 0
end
)";
    run(source, "--coverage -O0");
    CHECK(annotated(source, read("coverage.out")) == source);
}

TEST_CASE_METHOD(Project, "--coverage has upstream's lines of exported values") {
    const std::string source = R"(local a = tonumber("1") --> 1
export local changing = --> 1
    a --> 1
export const copied = --> 1
    a --> 1
export const folded = --> 1
    7
changing = a + --> 1
    copied + --> 1
    folded
export function kept() end --> 1
changing = a == --> 1
    kept
)";
    run(source, "--coverage");
    CHECK(annotated(source, read("coverage.out")) == source);
}

TEST_CASE_METHOD(Project, "--coverage keeps the code that a changed table of constants leads to") {
    const std::string change =
        GENERATE("flags.on = true", "local _ = other + flags", "local _ = flags .. other",
                 "local _ = other[flags]", "(flags or other).on = true");
    run(R"(local function set(a, b) (if getmetatable(a) then b else a).on = true end
local other = setmetatable({}, { __add = set, __concat = set, __index = set })
local flags = { on = false };
)" + change +
            "\nif flags.on then\nreturn\nend\nerror('it was folded')",
        "--coverage");
    CHECK_THAT(read("coverage.out"), Contains("DA:6,1\nDA:8,0\n"));
}

TEST_CASE_METHOD(Project, "--coverage and --counters have every file, also after a failure") {
    write("lib/twice.luau", "export function twice(x)\nreturn x * 2\nend\nlocal function no() end");
    write("first.luau", "local lib = require('./lib/twice')\nfor i = 1, 3 do\nlib.twice(i)\nend\n"
                        "loadstring('return', '@first.luau')()\nerror('boom')\nprint()");
    write("broken.luau", "x x");
    write("last.luau", "return function()\nreturn\nend");
    const Outcome outcome =
        kalua("--coverage --counters -e 'x = 1' first.luau broken.luau last.luau");
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.errors, Contains("first.luau:6: boom"));
    CHECK(outcome.output == "Coverage dump written to coverage.out (3 functions)\n"
                            "Counters data written to callgrind.out (3 modules)\n");
    CHECK(read("coverage.out") ==
          "TN:\nSF:./first.luau\nFN:1,<main>\nFNDA:1,<main>\n"
          "DA:1,1\nDA:2,1\nDA:3,3\nDA:5,1\nDA:6,1\nDA:7,0\nend_of_record\n"
          "SF:./lib/twice.luau\nFN:1,<main>\nFNDA:1,<main>\nDA:1,1\nDA:4,1\n"
          "FN:1,twice:1\nFNDA:3,twice:1\nDA:2,3\nFN:4,no:4\nend_of_record\n"
          "SF:./last.luau\nFN:1,<main>\nFNDA:1,<main>\nDA:1,1\n"
          "FN:1,<anonymous>:1\nFNDA:0,<anonymous>:1\nDA:2,0\nend_of_record\n");
    CHECK(read("callgrind.out") ==
          "version: 1\ncreator: Kalua\nevents: Regular Fallback VmExit\n"
          "fl=./first.luau\nfn=<main>\n1 1 0 0\n2 1 0 0\n3 3 0 0\n5 1 0 0\n6 1 0 0\n"
          "fl=./lib/twice.luau\nfn=<main>\n1 1 0 0\n4 1 0 0\nfn=twice:1\n2 3 0 0\nfn=no:4\n"
          "fl=./last.luau\nfn=<main>\n1 1 0 0\nfn=<anonymous>:1\n");
}

TEST_CASE_METHOD(Project, "--counters has the fallbacks and exits of each line") {
    const std::string source = R"(local function add(a, b)
    return a + b
end
local function half(x: number)
    return x / 2
end
for i = 1, 100 do add(if i > 70 then "1" else 1, i) end
for i = 1, 100 do half(if i > 97 then "1" else 1) end)";
    run(source, "--counters --jit=eager");
    CHECK_THAT(read("callgrind.out"), Contains("fn=add:1\n2 100 30 0\n"));
    CHECK_THAT(read("callgrind.out"), Contains("fn=half:4\n5 100 0 3\n"));
    CHECK(!has("coverage.out"));
    run(source, "--counters --jit=off");
    CHECK_THAT(read("callgrind.out"), Contains("fn=add:1\n2 100 0 0\nfn=half:4\n5 100 0 0\n"));
}

TEST_CASE_METHOD(Project, "a count goes past upstream's limit") {
    run("for i = 1, 9e6 do\nlocal _ = i\nend", "--coverage");
    CHECK_THAT(read("coverage.out"), Contains("DA:2,9000000\n"));
}

TEST_CASE_METHOD(Project,
                 "a file of counts that cannot be written fails the run, but not the other") {
    write("main.luau", "return");
    write("coverage.out/in-the-way", "");
    const Outcome outcome = kalua("--coverage --counters main.luau");
    CHECK(outcome.status == 1);
    CHECK(outcome.errors == "kalua: cannot write coverage.out: Is a directory\n");
    CHECK(outcome.output == "Counters data written to callgrind.out (1 modules)\n");
    CHECK(has("callgrind.out"));
}

} // namespace kalua::test
