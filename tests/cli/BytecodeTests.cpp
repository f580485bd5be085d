#include "Project.h"

namespace kalua::test {

namespace {

struct Bytecode : Project {
    std::string compiled(const std::string& source) const {
        return outputOf("compile --binary -", source);
    }
};

} // namespace

TEST_CASE_METHOD(Bytecode, "A .luauc file runs, and requires as its source would") {
    write("app/main.luauc",
          compiled("print(require('./near'), require('@far'), ...)\nerror('no')"));
    write("app/near.luau", "return 1");
    write("far.luau", "return 2");
    write(".luaurc", "{'aliases': {'far': './far'}}");
    const Outcome outcome = kalua("app/main.luauc -a 3");
    CHECK(outcome.output == "1\t2\t3\n");
    CHECK_THAT(outcome.errors, StartsWith("./app/main.luauc:2: no\n"));
}

TEST_CASE_METHOD(Bytecode, "Reports on a .luauc file quote no source") {
    const std::string source = "local total = 0\nfor i = 1, 9 do total += i end\nprint(total)";
    write("sum.luau", source);
    write("sum.luauc", compiled(source));
    CHECK_THAT(outputOf("compile --emit=bytecode,asm sum.luau"), Contains("total += i"));
    CHECK_THAT(outputOf("compile --emit=bytecode,asm sum.luauc"),
               Contains("Return") && !Contains("total += i") && !Contains("Kalua"));
    CHECK_THAT(outputOf("compile --codegen-stats=html sum.luauc"), !Contains("total += i"));
    CHECK_THAT(outputOf("explain sum.luauc"), StartsWith("45\n"));
}

TEST_CASE_METHOD(Bytecode, "A file that is not what its name says is explained") {
    const std::string command = GENERATE("", "compile ", "explain ");
    const auto failure = [&](const std::string& name, const std::string& content) {
        write(name, content);
        return errorsOf(command + name);
    };
    const std::string bytecode = compiled("print(1)");
    CHECK_THAT(failure("a.luauc", ""), StartsWith("kalua: ./a.luauc is empty"));
    for (const char* source : {"print(1)", "\xEF\xBB\xBFprint(1)\r\n", "\t\nprint(1)", "\n"})
        CHECK_THAT(failure("a.luauc", source), StartsWith("kalua: ./a.luauc holds text"));
    CHECK_THAT(failure("a.luauc", bytecode.substr(0, 20)), Contains("truncated"));
    CHECK_THAT(failure("a.luauc", "\xEF\xBB\xBF" + bytecode), Contains("bytecode"));

    // Upstream's version 9 starts with a tab.
    for (const std::string& bytes : {bytecode, std::string("\t\3\1"), std::string("\0:1: no", 7)})
        CHECK_THAT(failure("a.luau", bytes), StartsWith("kalua: ./a.luau holds bytecode"));
}

} // namespace kalua::test
