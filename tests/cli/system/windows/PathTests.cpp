#include "Project.h"

namespace kalua::test {

namespace {

struct Paths : Project {
    Paths() {
        write("app/main.luau", "print(debug.info(1, 's'), require('../lib/name'))");
        write("lib/name.luau", "return debug.info(1, 's')");
    }

    static std::string withBackslashes(std::string path) {
        std::ranges::replace(path, '/', '\\');
        return path;
    }
};

} // namespace

TEST_CASE_METHOD(Paths, "A path may have backslashes, and is shown with slashes") {
    const std::string path =
        GENERATE(R"(app\main.luau)", R"(.\app\main)", R"(lib\..\app/main.luau)");
    CHECK(outputOf("'" + path + "'") == "./app/main.luau\t./lib/name.luau\n");
}

TEST_CASE_METHOD(Paths, "A path or an alias may start with a drive") {
    const std::string top = nameOf(folder);
    REQUIRE(folder.has_root_name());
    CHECK(outputOf("'" + withBackslashes(top + "/app/main.luau") + "'") ==
          top + "/app/main.luau\t" + top + "/lib/name.luau\n");
    write(".config.luau",
          "return { luau = { aliases = { lib = [[" + withBackslashes(top + "/lib") + "]] } } }");
    CHECK(run("print(require('@lib/name'))") == top + "/lib/name.luau\n");
}

TEST_CASE_METHOD(Paths, "compile searches and writes along paths with backslashes") {
    outputOf(R"(compile --codegen-stats=json '--stats-file=lib\s.json' '.\app\')");
    CHECK_THAT(read("lib/s.json"), Contains("\"./app/main.luau\"") && !Contains("name.luau"));
}

} // namespace kalua::test
