// Names and arguments that no single code page of Windows has, and its ends of lines.
#include "Project.h"

#include <nlohmann/json.hpp>

namespace kalua::test {

TEST_CASE_METHOD(Project, "Arguments reach the program as they were given, in UTF-8") {
    write("main.luau", "for _, word in {...} do print(#word, word) end");
    CHECK(outputOf(R"(main.luau -a é 日本 🌙 '*.luau' 'say "so"' 'end\' '%PATH%')") ==
          "2\té\n6\t日本\n4\t🌙\n6\t*.luau\n8\tsay \"so\"\n4\tend\\\n6\t%PATH%\n");
    CHECK(outputOf("-e 'print(utf8.codepoint(\"Ж🌙\", 1, -1))'") == "1046\t127769\n");
}

TEST_CASE_METHOD(Project, "Files with names in UTF-8 are run, required, compiled and written") {
    write("日本/🌙.luau", "print(require('./модуль'), require('@near/модуль')) error('é')");
    write("日本/модуль.luau", "return debug.info(1, 's')");
    write(".luaurc", "{'aliases': {'near': './日本'}}");
    const Outcome outcome = kalua("日本/🌙.luau");
    CHECK(outcome.output == "./日本/модуль.luau\t./日本/модуль.luau\n");
    CHECK_THAT(outcome.errors, StartsWith("./日本/🌙.luau:1: é\n"));
    CHECK(errorsOf("なし.luau") == "kalua: cannot open なし.luau: No such file or directory\n");

    outputOf("compile --codegen-stats=json --stats-file=統計.json --dump-code=κώδικας 日本");
    CHECK_THAT(nlohmann::json::parse(read("統計.json")).dump(),
               Contains("./日本/🌙.luau") && Contains("./日本/модуль.luau"));
    CHECK_FALSE(is_empty(folder / pathOf("κώδικας")));
}

TEST_CASE_METHOD(Project, "The current folder may have a name in UTF-8") {
    write("папка/main.luau", "print(require('./part'), require('../папка/part'))");
    write("папка/part.luau", "print('once') return 7");
    Surroundings inside = surroundings();
    inside.folder /= pathOf("папка");
    CHECK(kalua("main.luau", "", inside).output == "once\n7\t7\n");
}

TEST_CASE_METHOD(Project, "explain and --timeout name a file in UTF-8, and its lines with CRLF") {
    write("遅い.luau", "local x, t = 0, { one = '1' }\r\nfor i = 1, 3e6 do x += t.one end\r\n");
    CHECK_THAT(outputOf("explain 遅い.luau"), Contains("遅い.luau:2") && !Contains("\r"));
    write("無限.luau", "\r\nwhile true do end\r\n");
    CHECK_THAT(errorsOf("--timeout=0.05 無限.luau"),
               Contains("timed out") && Contains("無限.luau:2"));
}

TEST_CASE_METHOD(Project, "The streams carry each byte as it is") {
    CHECK(outputOf(R"(-e 'print("a\nb\r\n\26\0\255")')") == std::string("a\nb\r\n\x1a\0\xff\n", 9));
    // In text mode, Ctrl-Z would end the input.
    CHECK(outputOf("-", "print(#'\x1a', 'é')\r\nprint(2)\r\n") == "1\té\n2\n");
}

TEST_CASE_METHOD(Project, "The REPL takes lines with CRLF and UTF-8") {
    CHECK(outputOf("-i", "x = '日本'\r\nif x then\r\nprint(#x)\r\nend\r\n\r\nx\r\n") ==
          "6\n日本\n");
}

} // namespace kalua::test
