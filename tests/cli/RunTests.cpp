#include "Project.h"

namespace kalua::test {

namespace {

/// With its drive where there are any, since the command may run on another.
std::string inSources(const std::string& name) {
    return nameOf(absolute(pathOf(KALUA_SOURCE_DIR))) + '/' + name;
}

} // namespace

TEST_CASE_METHOD(Project, "A program runs in every mode and at every level") {
    const char* flags = GENERATE("", "--jit=off", "--jit=auto", "--jit=eager", "--codegen", "-O0",
                                 "-O2 -g2", "-g0", "--cpu=baseline", "--cpu=native",
                                 "--jit=eager --stress=regs,gc", "--jit=off --stress=gc");
    CHECK(run("local sum = 0 for i = 1, 100 do sum += i end print(sum, 1 + 2)", flags) ==
          "5050\t3\n");
}

TEST_CASE_METHOD(Project, "Options that take a list leave the file alone") {
    write("main.luau", "print('ran')");
    CHECK(outputOf("--stress=regs main.luau") == "ran\n");
    CHECK(outputOf("--stress regs,gc main.luau") == "ran\n");
    CHECK(kalua("--codegen-stats main.luau").output == "ran\n");
}

TEST_CASE_METHOD(Project, "Everything after -a goes to the program") {
    const char* echo = "print(select('#', ...), ...)";
    CHECK(run(echo) == "0\n");
    CHECK(run(echo, "-a one '' --jit=x -a 'é z' --x=") == "6\tone\t\t--jit=x\t-a\té z\t--x=\n");
    CHECK(run(echo, "--program-args 1") == "1\t1\n");
}

TEST_CASE_METHOD(Project, "Files run in turn, with their own globals, past one that fails") {
    write("count.luau", "count = (count or 0) + 1 print(count, ...)");
    write("bad.luau", "error('no')");
    Outcome outcome = kalua("count.luau bad.luau missing.luau count.luau -a x");
    CHECK(outcome.output == "1\tx\n1\tx\n");
    CHECK(outcome.status == 1);
}

TEST_CASE_METHOD(Project, "A script may be named like a module") {
    write("tool.luau", "print('file')");
    write("app/init.luau", "print('folder')");
    CHECK(outputOf("tool app") == "file\nfolder\n");
}

TEST_CASE_METHOD(Project, "The program may come from standard input") {
    write("value.luau", "return 42");
    CHECK(outputOf("", "local x = require('./value')\nprint(x)") == "42\n");
    CHECK(outputOf("- -a y", "print(...)") == "y\n");
    CHECK(outputOf("", "").empty());
    CHECK_THAT(errorsOf("", 1, "\nerror('x')"), StartsWith("stdin:2: x\n"));
}

TEST_CASE_METHOD(Project, "Sources run as editors save them") {
    const char* source =
        GENERATE("\n\nerror('é')", "\r\n\r\nerror('é')\r\n", "\xEF\xBB\xBF\n\nerror('é')",
                 "-- caf\xE9\n\n\terror('é')  \n\n", "#!/usr/bin/env kalua\r\n\nerror('é')");
    write("my script.lua", source);
    CHECK_THAT(errorsOf("'my script.lua'"), StartsWith("./my script.lua:3: é\n"));
}

TEST_CASE_METHOD(Project, "An error has its position and a traceback") {
    write("main.luau", "local function inner() error('boom') end\n"
                       "local function outer() inner() end\n"
                       "print('before') outer()\n");
    std::string mode = GENERATE("--jit=off", "--jit=eager");
    Surroundings merged = surroundings();
    merged.errors = merged.output;
    Outcome outcome = kalua(mode + " main.luau", "", merged);
    CHECK(outcome.status == 1);
    CHECK(outcome.output == "before\n./main.luau:1: boom\nstacktrace:\n[C] function error\n"
                            "./main.luau:1 function inner\n./main.luau:2 function outer\n"
                            "./main.luau:3\n");
}

TEST_CASE_METHOD(Project, "Every way for a program to fail is explained") {
    auto [source, message] = GENERATE(table<std::string, std::string>({
        {"\nlocal x = = 1", "stdin:2: Expected identifier when parsing expression, got '='\n"},
        {"local t\nreturn t.x", "stdin:2: attempt to index nil with 'x'\n"},
        {"coroutine.yield()", "thread yielded unexpectedly\n"},
        {"error({})", "table: 0x"},
        {"error()", "nil\n"},
        {"error('a\\0b', 0)", std::string("a\0b\n", 4)},
        {"error(setmetatable({}, {__tostring = function() return 'mine' end}))", "mine\n"},
        {"error(setmetatable({}, {__tostring = error}))", "the error is a table\n"},
        {"local function f() return 1 + f() end f()", "stdin:1: stack overflow\n"},
    }));
    CHECK_THAT(errorsOf("", 1, source), StartsWith(message));
}

TEST_CASE_METHOD(Project, "Files that cannot be read or written are named") {
    write("folder/x.txt", "");
    CHECK(errorsOf("nope.luau") == "kalua: cannot open nope.luau: No such file or directory\n");
    CHECK(errorsOf("folder") == "kalua: cannot read folder: Is a directory\n");

    Surroundings refusing = surroundings();
    refusing.refusesOutput = true;
    const Outcome outcome = kalua("", "print(1)", refusing);
    CHECK(outcome.status == 1);
    CHECK(outcome.errors == "kalua: cannot write to standard output\n");
}

TEST_CASE_METHOD(Project, "A wrong call runs nothing and ends with status 2") {
    write("main.luau", "print('ran')");
    auto [arguments, culprit] = GENERATE(table<std::string, std::string>({
        {"--fast", "--fast"}, {"--jit=sometimes", "sometimes"},
            {"--jit=off --codegen", "--codegen"}, {"-O3", "-O"}, {"-gx", "-g"},
            {"--stress=regs,nerves", "nerves"}, {"--emit=c", "--emit"}, {"--cpu=fast", "--cpu"},
            {"--target=mips", "mips"}, {"--disable-pass=nothing", "nothing"},
            {"--codegen-stats=xml", "xml"}, {"--codegen-stats=json --emit=asm", "--stats-file"},
            {"--stats-file=", "--stats-file= needs a value"}, {"--max-memory=lots", "--max-memory"},
            {"--max-memory=0", "--max-memory"}, {"--max-memory=-5M", "--max-memory"},
            {"--timeout=0", "--timeout"}, {"--timeout=nan", "--timeout"},
            {"--timeout=1e300", "--timeout"}, {"compile --jit=off", "--jit"}, {"ir -O2", "-O2"},
#if defined(__aarch64__)
            {"--target=x64", "kalua compile"},
#else
            {"--target=a64", "kalua compile"},
#endif
    }));
    Outcome outcome = kalua(arguments + " main.luau");
    INFO(arguments);
    CHECK(outcome.status == 2);
    CHECK(outcome.output.empty());
    CHECK_THAT(outcome.errors, StartsWith("kalua: ") && Contains(culprit));
    CHECK(read("main.luau") == "print('ran')");
}

TEST_CASE_METHOD(Project, "Each command has help") {
    CHECK_THAT(outputOf("--help"), Contains("--max-memory") && Contains("kalua compile"));
    CHECK_THAT(outputOf("compile --help"), Contains("--dump-code") && !Contains("--timeout"));
    CHECK_THAT(outputOf("ir -h"), Contains("kalua ir"));
    CHECK_THAT(outputOf("--version"), Catch::Matches("kalua \\d+\\.\\d+\\.\\d+\n"));
    CHECK_THAT(errorsOf("compile", 2), Contains("FILE"));
}

TEST_CASE_METHOD(Project, "-g0 leaves lines out") {
    CHECK(run("\nprint(debug.info(1, 'l'))", "-g1") == "2\n");
    CHECK(run("\nprint(debug.info(1, 'l'))", "-g0") != "2\n");
}

TEST_CASE_METHOD(Project, "Scripts are sandboxed") {
    CHECK(run(R"(
        local names = {}
        for name in _G do table.insert(names, name) end
        table.sort(names)
        print(table.concat(names, " "))
    )") == "_G _VERSION assert bit32 buffer collectgarbage coroutine debug error gcinfo getfenv "
           "getmetatable integer ipairs loadstring math newproxy next os pairs pcall print "
           "rawequal rawget rawlen rawset require select setfenv setmetatable string table "
           "tonumber tostring type typeof unpack utf8 vector xpcall\n");
    CHECK(run("mine = 1 print(table.isfrozen(_G), table.isfrozen(math), _G.mine, mine)") ==
          "true\ttrue\tnil\t1\n");
}

TEST_CASE_METHOD(Project, "loadstring compiles in the caller's globals") {
    CHECK(run("x = 1 local f = loadstring('return x, ...') print(f(5))") == "1\t5\n");
    CHECK(run("print(pcall(loadstring('error(\"e\")', '=name')))") == "false\tname:1: e\n");
    CHECK_THAT(run("print(loadstring('x ='))"), StartsWith("nil\t[string \"x =\"]:1: Expected"));
}

TEST_CASE_METHOD(Project, "collectgarbage collects and counts") {
    CHECK(run(R"(
        local weak = setmetatable({}, { __mode = "v" })
        local function fill() weak[1] = buffer.create(4e6) return collectgarbage("count") end
        local before = fill()
        collectgarbage()
        print(weak[1], before - collectgarbage("count") > 3000, pcall(collectgarbage, "stop"))
    )") == "nil\ttrue\tfalse\tcollectgarbage must be called with 'count' or 'collect'\n");
}

TEST_CASE_METHOD(Project, "--timeout stops a program, whatever it catches") {
    std::string mode = GENERATE("--jit=off", "--jit=eager");
    const char* source =
        GENERATE("while true do end", "local function spin() repeat until false end pcall(spin)",
                 "while true do pcall(function() while true do end end) end",
                 "coroutine.wrap(function() for _ = 1, math.huge do end end)()");
    CHECK_THAT(errorsOf(mode + " --timeout=0.05", 1, source),
               Contains("timed out after 0.05 seconds"));
}

TEST_CASE_METHOD(Project, "A program within its limits is not disturbed") {
    CHECK(run("for i = 1, 400 do assert(#string.rep('x', 1e6 + i) > 0) end print('done')",
              "--timeout=1e6 --max-memory=64M") == "done\n");
}

TEST_CASE_METHOD(Project, "--max-memory stops a program that keeps allocating") {
    std::string mode = GENERATE("--jit=off", "--jit=eager");
    const char* source =
        GENERATE("local list for i = 1, 1e8 do list = { list } end",
                 "local t = {} for i = 1, 1e8 do t[i] = i end", "print(#string.rep('x', 1e8))");
    CHECK_THAT(errorsOf(mode + " --max-memory=16M", 1, source),
               StartsWith("not enough memory (--max-memory is 16777216 bytes)\n"));
}

TEST_CASE_METHOD(Project, "A program may catch running out of memory") {
    CHECK(run("print(pcall(buffer.create, 1e9))", "--max-memory=32MB") ==
          "false\tnot enough memory\n");
    CHECK_THAT(errorsOf("--max-memory=1", 1, "buffer.create(1e7)"), Contains("not enough memory"));
}

TEST_CASE_METHOD(Project, "A report says at which step each function was compiled, and why") {
    write("main.luau", "local x = 0\nfor i = 1, 5e6 do x += i end");
    for (const std::string thread : {"on", "off"}) {
        const Outcome run =
            kalua("--codegen-stats --pause-stats --compile-thread=" + thread + " main.luau");
        CHECK_THAT(run.errors, Contains("full  loop at 2") && Contains("pauses, in ms") &&
                                   !Contains("compiling          0"));
    }
}

TEST_CASE_METHOD(Project, "The examples run") {
    auto [name, expected] = GENERATE(table<std::string, std::string>({
        {"raytracer.luau' -a 20", "4320 rays"},
        {"sudoku.luau'", "8 1 2 7 5 3 6 4 9\n"},
        {"queue.luau'", "7 tellers: a wait of 0."},
    }));
    CHECK_THAT(outputOf("'" + inSources("examples/") + name), Contains(expected));
}

TEST_CASE_METHOD(Project, "The benchmark programs pass their own checks") {
    write(".luaurc", R"({"aliases": {"bench": ")" + inSources("bench/programs") + R"("}})");
    for (const auto& file : std::filesystem::directory_iterator(KALUA_SOURCE_DIR "/bench/programs"))
        CHECK(run("require('@bench/" + file.path().stem().string() + "')() print('ok')") == "ok\n");
}

} // namespace kalua::test
