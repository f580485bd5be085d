#include "Project.h"

namespace kalua::test {

namespace {

struct Modules : Project {
    /// A module that returns the name of its file.
    void writeNamed(const std::string& file) const { write(file, "return debug.info(1, 's')"); }

    /// What `require(path)` returns or raises in the file `from`.
    std::string require(const std::string& path, const std::string& from = "main.luau") const {
        write(from, "print((select(2, pcall(require, [[" + path + "]]))))");
        std::string output = outputOf(from);
        return output.substr(0, output.size() - 1);
    }
};

} // namespace

TEST_CASE_METHOD(Modules, "require finds modules by relative path") {
    for (const char* file : {"a.luau", "b.lua", "pkg/init.luau", "pkg/part.luau", "old/init.lua",
                             "plain/deep/c.luau", "two.parts.luau"})
        writeNamed(file);
    CHECK(require("./a") == "./a.luau");
    CHECK(require("./b") == "./b.lua");
    CHECK(require("./pkg") == "./pkg/init.luau");
    CHECK(require("./old/") == "./old/init.lua");
    CHECK(require("./two.parts") == "./two.parts.luau");
    CHECK(require(".\\plain//deep/./../deep\\c") == "./plain/deep/c.luau");
    CHECK(require("../project/a") == "../project/a.luau");
    CHECK(require("../../pkg/part", "plain/deep/main.luau") == "./pkg/part.luau");
    CHECK(require("./a", nameOf(folder / "main.luau")) == nameOf(folder / "a.luau"));
}

TEST_CASE_METHOD(Modules, "init.luau stands for its folder") {
    writeNamed("x.luau");
    writeNamed("pkg/x.luau");
    CHECK(require("./x", "pkg/init.luau") == "./x.luau");
    CHECK(require("@self/x", "pkg/init.luau") == "./pkg/x.luau");
    writeNamed("pkg/init/init.luau");
    CHECK(require("@self/init", "pkg/init.luau") == "./pkg/init/init.luau");
    CHECK(require("@self/x", "init.luau") == "./x.luau");
    CHECK(require("./project/x", "init.luau") == "../project/x.luau");
}

TEST_CASE_METHOD(Modules, "require says why it finds no module") {
    for (const char* file : {"a.luau", "pkg/init.luau", "plain/c.luau", "twice.lua", "twice.luau",
                             "both.luau", "both/init.luau", "pkg/.config.luau"})
        writeNamed(file);
    auto [path, reason] = GENERATE(table<std::string, std::string>({
        {"a", "require path must start with a valid prefix: ./, ../, or @"},
        {"/a", "require path must start with a valid prefix: ./, ../, or @"},
        {"./nope", "could not resolve child component \"nope\""},
        {"./nope/../a", "could not resolve child component \"nope\""},
        {"./a.luau", "could not resolve child component \"a.luau\""},
        {"./pkg/init", "could not resolve child component \"init\""},
        {"./pkg/.config", "could not resolve child component \".config\""},
        {"./twice", "could not resolve child component \"twice\" (ambiguous)"},
        {"./both", "could not resolve child component \"both\" (ambiguous)"},
        {"./plain", "no module present at resolved path"},
        {"../../../../../../../../../../../../a", "could not get parent of component \"..\""},
        {"@nowhere/a", "@nowhere is not a valid alias"},
        {"@", "@ is not a valid alias"},
    }));
    CHECK(require(path) == "error requiring module \"" + path + "\": " + reason);
}

TEST_CASE_METHOD(Modules, "Aliases come from the nearest configuration that has them") {
    for (const char* file : {"lib/json.luau", "src/near.luau", "far.luau"})
        writeNamed(file);
    write(".luaurc", "\xEF\xBB\xBF// shared settings\r\n"
                     R"({ "languageMode": "strict", "lint": { "*": true }, "globals": ["a", "b",],
                          "aliases": { "Lib": "./lib", 'it': './far', "self": "./far",
                                       "absolute": ")" +
                         nameOf(folder / "lib") + R"(", }, })");
    write("src/.config.luau",
          "return { luau = { aliases = { it = './ne' .. 'ar', json = '@lib/json' } } }");

    CHECK(require("@it") == "./far.luau");
    CHECK(require("@it", "src/deep/main.luau") == "./src/near.luau");
    CHECK(require("@LIB/json", "src/main.luau") == "./lib/json.luau");
    CHECK(require("@json", "src/main.luau") == "./lib/json.luau");
    CHECK(require("@absolute/json") == nameOf(folder / "lib/json.luau"));
    CHECK(require("@it", "src/init.luau") == "./far.luau");
    CHECK(require("@self/near", "src/init.luau") == "./src/near.luau");
}

TEST_CASE_METHOD(Modules, "A faulty configuration is explained") {
    auto [file, content, reason] = GENERATE(table<std::string, std::string, std::string>({
        {".luaurc", "{\n'aliases': {\n'a' './x'}}", "./.luaurc:3: Expected ':'"},
        {".luaurc", "{'aliases': {'a': 1}}", "./.luaurc:1: Expected a string"},
        {".luaurc", "{'aliases': {'a': './x", "./.luaurc:1: Unfinished string"},
        {".luaurc", "{'aliases': {'a/b': './x'}}", "./.luaurc:1: Invalid alias a/b"},
        {".luaurc", "{} {}", "./.luaurc:1: Expected the end of the file"},
        {".luaurc", "", "./.luaurc:1: Expected '{'"},
        {".luaurc", "{'x': " + std::string(100000, '['), "Values are nested too deeply"},
        {".luaurc", "{'aliases': {'a': 'x'}}", "could not jump to alias \"x\""},
        {".luaurc", "{'aliases': {'a': '@b', 'b': '@c', 'c': '@b'}}",
         "detected alias cycle (@b -> @c -> @b)"},
        {".config.luau", "return 1", "./.config.luau: configuration did not return a table"},
        {".config.luau", "return { luau = 1 }", "luau must be a table"},
        {".config.luau", "return { luau = { aliases = { 1 } } }", "must map strings to strings"},
        {".config.luau", "error('bad')", "./.config.luau:1: bad"},
        {".config.luau", "while true do end", "timed out after 2 seconds"},
    }));
    write(file, content);
    CHECK_THAT(require("@a"), StartsWith("error requiring module \"@a\": ") && EndsWith(reason));
}

TEST_CASE_METHOD(Modules, "A folder may have only one configuration") {
    write(".luaurc", "{}");
    write(".config.luau", "return {}");
    CHECK_THAT(require("@a"), EndsWith("(ambiguous configuration file)"));
}

TEST_CASE_METHOD(Modules, "A module runs once, in globals of its own") {
    write("lib/m.luau", "print('running', outer, ...) leaked = true return {}");
    write("no.luau", "print('once') return false");
    write(".luaurc", "{'aliases': {'m': './lib/m'}}");
    CHECK(run(R"(
        outer = 1
        local m = require("./lib/m")
        print(m == require("../project/lib/m"), m == coroutine.wrap(function()
            return require("@m")
        end)(), leaked)
        print(require("./no"), require("./no"))
    )") == "running\tnil\ntrue\ttrue\tnil\nonce\nfalse\tfalse\n");
}

TEST_CASE_METHOD(Modules, "A module that fails raises an error in its requirer") {
    auto [source, message] = GENERATE(table<std::string, std::string>({
        {"", "module must return a single value"},
        {"return 1, 2", "module must return a single value"},
        {"coroutine.yield() return 1", "module can not yield"},
        {"error({})", "unknown error while running module"},
        {"\nerror('no')", "error while running module: ./m.luau:2: no"},
        {"export local x = 1 error('no')", "error while running module: ./m.luau:1: no"},
        {"x = = 1", "error while running module: ./m.luau:1: Expected identifier when parsing "
                    "expression, got '='"},
    }));
    write("m.luau", source);
    write("main.luau", "pcall(require, './m')\nrequire('./m')");
    CHECK_THAT(errorsOf("main.luau"), StartsWith("./main.luau:2: " + message + "\n"));
}

TEST_CASE_METHOD(Modules, "A configuration script runs once") {
    write("m.luau", "return 1");
    write(".config.luau",
          "#!/bin/kalua\nprint('read') return { luau = { aliases = { m = './m' } } }");
    CHECK(run("print(require('@m'), require('@m'))") == "read\n1\t1\n");
}

TEST_CASE_METHOD(Modules, "A chunk without a file cannot require") {
    CHECK(run("print(pcall(loadstring('return require(\"./a\")')))") ==
          "false\trequire is not supported in this context\n");
}

TEST_CASE_METHOD(Modules, "Modules that export may require each other") {
    write("a.luau", "local b = require('./b') export local name = 'a' "
                    "export function other() return b end");
    write("b.luau", "local a = require('./a') export local name = 'b' "
                    "export function other() return a end "
                    "print(pcall(function() return a.name end)) "
                    "print(pcall(function() a.name = 1 end))");
    std::string reason = " the exported field 'name' because it has a cyclic dependency on its "
                         "requiring module\n";
    CHECK(run("local a = require('./a') "
              "print(a.other().name, a.other().other() == a, table.isfrozen(a), a.absent)") ==
          "false\t./b.luau:1: Cannot access" + reason + "false\t./b.luau:1: Cannot set" + reason +
              "b\ttrue\ttrue\tnil\n");
}

TEST_CASE_METHOD(Modules, "A cycle that cannot end is named") {
    write("a.luau", "return require('./b')");
    write("b.luau", "return require('./a')");
    CHECK_THAT(require("./a"), EndsWith("cyclic dependency: ./a.luau -> ./b.luau -> ./a.luau"));
}

TEST_CASE_METHOD(Modules, "A cycle through one module that exports does end") {
    write("plain.luau", "return { peer = require('./exporter') }");
    write("exporter.luau", "export local peer = require('./plain')");
    CHECK(run("local e = require('./plain').peer print(e.peer.peer == e)") == "true\n");
}

} // namespace kalua::test
