#include "Project.h"

namespace kalua::test {

TEST_CASE_METHOD(Project, "The REPL prints expressions and keeps globals") {
    write("value.luau", "return 42");
    CHECK(outputOf("-i", "1 + 1\nx = 5\nx, 's', nil\n\nlocal y = 1\ny\nrequire('./value')\n") ==
          "2\n5\ts\tnil\nnil\n42\n");
    CHECK(outputOf("-i", "function f() return math.pi end\nf() > 3\nmath = { pi = 3 }\nf()\n") ==
          "true\n3\n");
    CHECK(outputOf("-i", "_PRETTYPRINT = function(...) print('=>', ...) end\n1, 2\n") ==
          "=>\t1\t2\n");
}

TEST_CASE_METHOD(Project, "The REPL waits for the rest of an unfinished entry") {
    CHECK(outputOf("-i", "for i = 1, 2 do -- twice\nprint(i)\nend\n3 +\n4\n--[[\n]] print(5)\n") ==
          "1\n2\n7\n5\n");
    CHECK_THAT(errorsOf("-i", 0, "if true then\n"), Contains("Expected 'end'"));
}

TEST_CASE_METHOD(Project, "The REPL goes on after an error") {
    Outcome outcome = kalua("-i --timeout=1", "x = = 1\nerror('boom')\nwhile true do end\n'on'\n");
    CHECK_THAT(outcome.errors, StartsWith("stdin:1: Expected identifier") &&
                                   Contains("stdin:1: boom\nstacktrace:") && Contains("timed out"));
    CHECK(outcome.output == "on\n");
    CHECK(outcome.status == 0);
}

TEST_CASE_METHOD(Project, "-i continues in the globals of the last file, even if it failed") {
    write("main.luau", "answer = 42 error('stop')");
    CHECK(kalua("-i main.luau", "answer\n").output == "42\n");
}

} // namespace kalua::test
