#include "Project.h"

namespace kalua::test {

TEST_CASE_METHOD(Project, "-e runs code in order, with files and arguments") {
    write("show.luau", "print('file', x, ...) x = 'own'");
    write("value.luau", "return x or 42");
    CHECK(outputOf("-e 'print(1)'", "print('input')") == "1\n");
    CHECK(outputOf("-e '' -e '-- comment' -e 'print(1, 2)'") == "1\t2\n");
    CHECK(outputOf("-e x=1 -e 'x += 1' show.luau -e 'print(x, ...)' - -a p -e", "print(x)") ==
          "file\t2\tp\t-e\n2\tp\t-e\n2\n");
    CHECK(outputOf("-e 'x = 1 print(require(\"./value\"))'") == "42\n");
    CHECK(outputOf("-e 'x = 5' -i", "x + 1\n") == "6\n");
    CHECK_THAT(errorsOf("-e", 2), Contains("-e"));
}

TEST_CASE_METHOD(Project, "Nothing runs after code that fails") {
    write("main.luau", "print('ran')");
    const Outcome outcome = kalua("-e 'print(1)' -e 'error(\"no\")' main.luau -i", "print(3)\n");
    CHECK(outcome.status == 1);
    CHECK(outcome.output == "1\n");
    CHECK_THAT(outcome.errors, StartsWith("(command line 2):1: no\n"));
    CHECK_THAT(errorsOf("-e 'x ='"), StartsWith("(command line):1: Expected"));
}

TEST_CASE_METHOD(Project, "Reports cover the code of -e") {
    CHECK_THAT(errorsOf("--jit=eager --emit=bytecode -e 'first = 1' -e 'second = 2'", 0),
               Contains("; 1: first = 1") && Contains("; 1: second = 2"));
    CHECK_THAT(outputOf("explain -e 'print(\"ran\")'"),
               StartsWith("ran\n") && Contains("processor time"));
}

TEST_CASE_METHOD(Project, "Options may come before the command") {
    write("x.luau", "print('ran')");
    const std::string options = GENERATE("--emit=bytecode", "--jobs 1 -O 0 --text", "-g2 --text");
    CHECK(outputOf(options + " compile x.luau") == outputOf("compile " + options + " x.luau"));
    CHECK_THAT(outputOf("--bytecode-summary compile x.luau"),
               Contains("Return") && !Contains("ran\n"));
    CHECK_THAT(errorsOf("--timeout 5 compile x.luau", 2), Contains("--timeout"));
}

TEST_CASE_METHOD(Project, "A file or a value may be named like a command") {
    write("compile", "print('ran')");
    for (const char* arguments : {"./compile", "-- compile", "-O2 compile", "-O2 compile -a x"})
        CHECK(outputOf(arguments) == "ran\n");
    CHECK(outputOf("./compile compile compile") == "ran\nran\nran\n");
    CHECK(outputOf("--stats-file diff ./compile") == "ran\n");
    CHECK(has("diff"));
}

TEST_CASE_METHOD(Project, "A run takes upstream's options") {
    CHECK(run("print(1)", "--jit-inliner --timetrace --fflags=true,A=false --fflags=B") == "1\n");
    for (const std::string flags : {"--codegen-cold --codegen", "--codegen --codegen-cold"})
        CHECK_THAT(errorsOf("--emit=bytecode main.luau " + flags, 0), Contains("print(1)"));
    CHECK(errorsOf("--emit=bytecode main.luau --codegen", 0).empty());
}

TEST_CASE_METHOD(Project, "compile takes upstream's options") {
    write("x.luau", "return function(v: Vec) return v + v end");
    auto [theirs, ours] = GENERATE(table<std::string, std::string>({
        {"--text", "--emit=bytecode"},
        {"--codegenir", "--emit=ir"},
        {"--codegenasm --target=a64_nf", "--emit=asm --target=a64"},
        {"--codegen --target=a64", "--emit=bytecode,ir,asm --target=a64"},
        {"--text --null --codegennull -t1 --dump-constants --dump-regspills --parse-cst "
         "--timetrace --fflags=A=true",
         "--emit=bytecode"},
    }));
    // Listings hold addresses, which differ from run to run.
    const auto lines = [this](const std::string& options) {
        return std::ranges::count(outputOf("compile " + options + " x.luau"), '\n');
    };
    CHECK(lines(theirs) == lines(ours));
}

TEST_CASE_METHOD(Project, "compile can stop at errors, remark, and learn a name for vector") {
    write("x.luau", "return function(v: Vec) return v + v end");
    write("bad.luau", "x = = 1");
    CHECK(outputOf("compile --only-parse x.luau").empty());
    CHECK_THAT(errorsOf("compile --only-parse bad.luau"), StartsWith("./bad.luau:1: "));
    CHECK_THAT(outputOf("compile --remarks x.luau"), Contains("x.luau:1"));
    CHECK(outputOf("compile --binary --vector-type=Vec x.luau") !=
          outputOf("compile --binary x.luau"));
    CHECK_THAT(errorsOf("compile --binary --text x.luau", 2), Contains("--binary"));
}

} // namespace kalua::test
