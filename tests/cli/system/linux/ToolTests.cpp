// The command under the real GDB, and what it writes for `perf`.
#include "Project.h"
#include "support/JitDump.h"

#include <regex>

namespace kalua::test {

namespace {

/// `os.date` is what is stopped in, by way of `strftime`, once the rest is hot.
constexpr const char* kProgram = R"(local function leaf(round)
    if round % 100 == 0 then
        os.date(if round == 3000 then "%Y" else "")
    end
    return round + 1
end
local function hot(rounds, ...)
    local sum = 0
    for round = 1, rounds do
        sum += leaf(round)
    end
    return sum
end
local object = setmetatable({}, { __index = function(_, rounds)
    return hot(rounds, "more") + 1
end })
local function body()
    return object[3000] + 1
end
coroutine.wrap(function()
    assert(pcall(body))
end)()
)";

struct Debugged : Project {
    Debugged() { write("main.luau", kProgram); }

    /// All that GDB prints for a script of commands, which must succeed.
    std::string gdb(const std::string& commands, const std::string& arguments) const {
        write("commands", "set breakpoint pending on\nsource " KALUA_SOURCE_DIR
                          "/tools/debugger/kalua_gdb.py\n" +
                              commands);
        const int status =
            std::system(("cd '" + folder.string() +
                         "' && timeout 120 gdb -nx -batch -x commands >log 2>&1 " + arguments)
                            .c_str());
        INFO(read("log"));
        REQUIRE(status == 0);
        return read("log");
    }

    std::string debug(const std::string& commands, const std::string& flags) const {
        return gdb(commands, "--args " KALUA_COMMAND " " + flags + " main.luau");
    }
};

/// The lines of `luau-backtrace`, without their numbers and addresses.
std::string luauStack(const std::string& log) {
    static const std::regex row(R"(#\d+ +(.* \[\w+\])|(Resumed by) .*|(The next frame .*))");
    std::string stack;
    std::istringstream lines(log);
    std::smatch parts;
    for (std::string line; std::getline(lines, line);)
        if (std::regex_match(line, parts, row))
            stack += parts.format("$1$2$3\n");
    return stack;
}

std::string withoutTiers(const std::string& stack) {
    return std::regex_replace(stack, std::regex(R"( \[\w+\])"), "");
}

const std::string kStackOfLeaf = "leaf at ./main.luau:3\n"
                                 "hot at ./main.luau:10\n"
                                 "__index at ./main.luau:15\n"
                                 "body at ./main.luau:18\n"
                                 "pcall\n"
                                 "(anonymous) at ./main.luau:21\n"
                                 "Resumed by\n"
                                 "(anonymous)\n"
                                 "(main chunk) at ./main.luau:22\n";

} // namespace

TEST_CASE_METHOD(Debugged, "GDB names hot code, in a backtrace that reaches main", "[gdb]") {
    const std::string log = debug("break strftime\nrun\nbacktrace\n", "--gdb --optimize-after=400");
    CHECK_THAT(log, Catch::Matches(R"([^]* in kalua_stub_foreign \(\)\n)"
                                   R"(#\d+ .* leaf \(\) at \./main\.luau:3\n)"
                                   R"(#\d+ .* hot \(\) at \./main\.luau:10\n)"
                                   R"([^]* main \(.*\n)"));
    CHECK_THAT(log, !Contains("??"));
}

TEST_CASE_METHOD(Debugged, "A breakpoint on a line stops each time that it runs", "[gdb]") {
    // The loop's first iteration is peeled, so the line is in two places.
    write("main.luau", "local function fill(list)\n"
                       "    for index = 1, 10 do\n"
                       "        list[index] = index\n"
                       "    end\n"
                       "end\n"
                       "fill(table.create(10, 0))\n");
    const std::string log =
        debug("break main.luau:3\nrun\ncontinue 9\nbacktrace\n", "--gdb --jit=eager");
    CHECK_THAT(log, Contains("#0  fill () at ./main.luau:3\n") && Contains(" main ("));
    CHECK_THAT(log, Contains("3\t        list[index] = index\n"));
}

TEST_CASE_METHOD(Debugged, "The script prints the Luau stack in every tier", "[gdb]") {
    const auto [flags, leaf] = GENERATE(table<std::string, std::string>({
        {"--jit=off", "[interpreted]"},
        {"--jit=eager", "[native]"},
        {"--optimize-after=400", "[inlined]"},
    }));
    const std::string stack = luauStack(debug("break strftime\nrun\nluau-backtrace\n", flags));
    CHECK_THAT(stack, StartsWith("date [C]\nleaf at ./main.luau:3 " + leaf));
    CHECK(withoutTiers(stack) == "date\n" + kStackOfLeaf);
}

TEST_CASE_METHOD(Debugged, "A core file of native code has both stacks", "[gdb]") {
    debug("break main.luau:3\nrun\ngenerate-core-file core\n", "--gdb --optimize-after=400");
    const std::string log = gdb("backtrace\nluau-backtrace\n", KALUA_COMMAND " core");
    CHECK_THAT(log, Contains("leaf () at ./main.luau:3\n") && Contains(" main ("));
    CHECK(withoutTiers(luauStack(log)) == kStackOfLeaf);
}

TEST_CASE_METHOD(Project, "--perf describes functions, stubs and routines") {
    write("main.luau", "local function inner(box)\n    return box.size\nend\ninner({})\n"
                       "loadstring('return 1', '=two\\nlines \\255')()");
    // The command replaces the shell, and so has its process id.
    REQUIRE(std::system(("export TMPDIR='" + folder.string() + "'; echo $$ >\"$TMPDIR/id\"; " +
                         command("--perf --jit=eager main.luau"))
                            .c_str()) == 0);
    const PerfFiles files(folder, std::stoi(read("id")));
    CHECK(files.functions.at("./main.luau/inner").lines ==
          std::set<std::string>{"./main.luau:1", "./main.luau:2"});
    CHECK(files.functions.at("two\\x0alines \\xff").lines ==
          std::set<std::string>{"two\\x0alines \\xff:1"});
    for (const char* name : {"./main.luau", "kalua_stub_enter", "kalua_routine_GetField"})
        CHECK(files.functions.contains(name));
}

TEST_CASE_METHOD(Project, "--perf fails if it cannot make its files") {
    write("program", "");
    std::filesystem::permissions(folder / "program", std::filesystem::perms::owner_all);
    const int status = std::system(
        ("export TMPDIR=program; " + command("--perf -e 'print(1)' >output 2>errors")).c_str());
    CHECK(status != 0);
    CHECK(read("output").empty());
    CHECK_THAT(read("errors"), Contains("cannot create a folder in program"));
}

} // namespace kalua::test
