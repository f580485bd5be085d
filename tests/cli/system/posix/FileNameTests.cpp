// Links, and names with bytes that Windows allows in none.
#include "Project.h"

#include <nlohmann/json.hpp>

namespace kalua::test {

TEST_CASE_METHOD(Project, "odd bytes in a path break neither format") {
    write("a\nend_of_record\r,(\xff.luau", "return");
    outputOf("--coverage --counters 'a\nend_of_record\r,(\xff.luau'");
    const std::string path = "./a\\x0Aend_of_record\\x0D,(\xff.luau\n";
    CHECK_THAT(read("coverage.out"), StartsWith("TN:\nSF:" + path + "FN:"));
    CHECK_THAT(read("callgrind.out"), Contains("\nfl=" + path + "fn="));
}

TEST_CASE_METHOD(Project, "Any bytes in a file name leave the reports well formed") {
    write("odd/a\t\"\\\n{}é\xFF.luau", "return 1");
    const auto report = nlohmann::json::parse(outputOf("compile --codegen-stats=json odd"));
    CHECK(report.at("lowerStats").at("functions").at(0).at("source") ==
          "./odd/a\t\"\\\n{}é\xEF\xBF\xBD.luau");
    CHECK_THAT(outputOf("compile --codegen-stats odd"), Contains("./odd/a\\x09\"\\\\x0a{}é"));
}

TEST_CASE_METHOD(Project, "explain prints no terminal escape of a file's name") {
    write("a\x1b[2J.luau", "local x, t = 0, { one = '1' }\nfor i = 1, 1e6 do x += t.one end");
    CHECK_THAT(outputOf("explain a\x1b[2J.luau"),
               Contains("a\\x1b[2J.luau:2") && !Contains("\x1b"));
}

TEST_CASE_METHOD(Project, "A file's name is no markup in the HTML report") {
    write("<b>\xFF.luau", "return 1");
    CHECK_THAT(outputOf("compile --codegen-stats=html '<b>\xFF.luau'"),
               Contains("\\u003cb>\\ufffd.luau") && !Contains("<b>"));
}

TEST_CASE_METHOD(Project, "--stats-file writes through a link") {
    write("main.luau", "return function() end");
    write("real.txt", "old");
    create_symlink(folder / "real.txt", folder / "link.txt");
    outputOf("compile --stats-file=link.txt main.luau");
    CHECK_THAT(read("real.txt"), StartsWith("Compiled"));
}

} // namespace kalua::test
