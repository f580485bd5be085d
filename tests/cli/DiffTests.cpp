#include "Project.h"

#include <nlohmann/json.hpp>

namespace kalua::test {

namespace {

using Json = nlohmann::json;

struct Diff : Project {
    static Json function(const std::string& id, int size, const std::string& skipped = "") {
        return {{"id", id}, {"asmSize", size}, {"version", 0}, {"skipped", skipped}};
    }

    void save(const std::string& name, const std::vector<Json>& functions, int loops = 0) const {
        write(name, Json{{"schema", 1},
                         {"target", "x64"},
                         {"lowerStats", {{"functions", functions}}},
                         {"counters", {{"loops.total", loops}}}}
                        .dump());
    }

    void compile(const std::string& name, const std::string& source,
                 const std::string& flags = "") const {
        write("main.luau", source);
        outputOf("compile --codegen-stats=json main.luau --stats-file=" + name + " " + flags);
    }

    int statusWith(const std::string& limit) const {
        return kalua("diff old.json new.json --fail-on " + limit).status;
    }
};

} // namespace

TEST_CASE_METHOD(Diff, "Functions are matched by id, wherever they have moved to") {
    const std::string steady = "local function steady(x) return x + 1 end\n";
    compile("old.json", steady + "local function grows(t) return t.a end return steady, grows");
    compile("new.json", "\n\nlocal function grows(t) return t.a + t.b * t.c end\n" + steady +
                            "return steady, grows, function() end");
    const std::string text = outputOf("diff old.json new.json");
    CHECK_THAT(text, Catch::Matches(R"((x64|x64_ms|a64): 3 functions in both[^]*)"));
    CHECK_THAT(text, Contains("1 added, 0 removed") && Contains("./main.luau/grows ") &&
                         !Contains("steady"));
    CHECK_THAT(outputOf("diff old.json old.json --fail-on asmSize=+0"), Contains("0 changed"));
}

TEST_CASE_METHOD(Diff, "Targets can be compared") {
    compile("old.json", "return ... * 2", "--target=x64");
    compile("new.json", "return ... * 2", "--target=a64");
    CHECK_THAT(outputOf("diff old.json new.json"),
               StartsWith("x64 against a64: 1 function in both reports, of which 1 changed"));
}

TEST_CASE_METHOD(Diff, "The largest changes come first, of each function's last version") {
    Json recompiled = function("c", 150);
    recompiled["version"] = 1;
    save("old.json", {function("a", 100), function("b", 100), function("c", 100)});
    save("new.json", {function("a", 101), function("b", 10), function("c", 9999), recompiled});
    CHECK_THAT(outputOf("diff old.json new.json"),
               Catch::Matches("[^]*\nasmSize +300 +261 +-39 \\(-13.0%\\)\n[^]*"
                              "\nb +100 +10 +-90 .*\nc +100 +150 .*\na +100 +101 .*\n"));
}

TEST_CASE_METHOD(Diff, "--fail-on holds totals, functions and counters to their limits") {
    save("old.json", {function("a", 100), function("b", 900)}, 4);
    save("new.json", {function("a", 150), function("b", 900)}, 3);
    for (const char* kept : {"asmSize=+5%", "asmSize=+50", "asmSize=-0", "each.asmSize=+50%",
                             "loops.total=+0", "loops.total=-25%", "spillsToSlot=+0"})
        CHECK(statusWith(kept) == 0);
    for (const char* broken : {"asmSize=+4.9%", "asmSize=49", "each.asmSize=+49%", "loops.total=-0",
                               "asmSize=+5% --fail-on asmSize=+1"})
        CHECK(statusWith(broken) == 1);
    for (const char* wrong : {"asmSize", "asmSize=big", "asmSize=+nan", "asmSize=+-1", "size=+1",
                              "each.loops.total=+1"})
        CHECK(statusWith(wrong) == 2);
    CHECK(errorsOf("diff old.json new.json --fail-on=asmSize=+1%") ==
          "kalua: asmSize went from 1000 to 1050, past asmSize=+1%\n");
}

TEST_CASE_METHOD(Diff, "A function that stopped compiling is a regression, not a gain") {
    save("old.json", {function("a", 100), function("b\x1b", 900)});
    save("new.json", {function("a", 100), function("b\x1b", 0, "its frame is too large")});
    CHECK_THAT(outputOf("diff old.json new.json"),
               Contains("stopped compiling: b\\x1b: its frame is too large\n") &&
                   Catch::Matches("[^]*\nasmSize +100 +100\n"));
    CHECK(errorsOf("diff old.json new.json --fail-on asmSize=+5%") ==
          "kalua: 1 function stopped compiling\n");
    CHECK_THAT(outputOf("diff new.json old.json --fail-on asmSize=+5%"),
               Contains("started compiling: b"));
}

TEST_CASE_METHOD(Diff, "An unreadable report gets a message that names the cause") {
    const std::string start = R"({"schema": 1, "target": "x64", "lowerStats": )";
    const auto [content, cause] = GENERATE_COPY(table<std::string, std::string>({
        {"", "it is empty"},
        {"\xFF\xFE{", "it is UTF-16"},
        {"Compiled 1 of 1", "it is a text report"},
        {start, "it is cut short"},
        {"hello\n{}", "it is not JSON: parse error at line 1"},
        {R"({"a.luau": {"lowerStats": {}}})", "it has no \"schema\""},
        {std::string(100'000, '[') + std::string(100'000, ']'), "it has no \"schema\""},
        {R"({"schema": 2})", "its schema is 2"},
        {start + "[]}", "\"lowerStats\" is of type array, not object"},
        {start + R"({"functions": [{"asmSize": 1}]}})", "a function has no \"id\""},
        {start + R"({"functions": [{"id": "f", "asmSize": "1"}]}})", "\"asmSize\" is missing, or"},
    }));
    save("old.json", {});
    write("new.json", content);
    CHECK_THAT(errorsOf("diff old.json new.json"),
               StartsWith("kalua: cannot read new.json: " + cause));
}

TEST_CASE_METHOD(Diff, "diff takes two files, with or without a byte order mark") {
    save("old.json", {function("a", 1)});
    write("new.json", "\xEF\xBB\xBF" + read("old.json") + "\r\n");
    CHECK(statusWith("asmSize=+0") == 0);
    CHECK_THAT(errorsOf("diff old.json gone.json"), Contains("cannot open gone.json"));
    errorsOf("diff old.json", 2);
}

// The saved report stands for users' baselines, and must never be regenerated.
TEST_CASE_METHOD(Diff, "A report of schema 1 stays readable, and its fields stay") {
    for (const std::string name : {"schema1.json", "schema1.luau"})
        std::filesystem::copy_file(KALUA_SOURCE_DIR "/tests/reports/" + name, folder / name);
    outputOf("--instrument --pass-stats --bytecode-summary --stress=regs --codegen-stats=json "
             "--optimize-after=400 --stats-file=now.json schema1.luau");
    CHECK_THAT(outputOf("diff schema1.json now.json"), Contains(" 0 removed"));

    const auto fieldsOf = [&](const std::string& file) {
        std::map<std::string, bool> isText;
        const Json leaves = Json::parse(read(file)).flatten();
        for (const auto& [pointer, value] : leaves.items()) {
            std::string path = pointer;
            std::erase_if(path, [](char c) { return c >= '0' && c <= '9'; });
            // An empty list has no fields to tell of, and counters come and go with passes.
            if (!value.is_null() && !path.starts_with("/counter"))
                isText[path] = value.is_string();
        }
        return isText;
    };
    const auto now = fieldsOf("now.json");
    for (const auto& [path, isText] : fieldsOf("schema1.json")) {
        INFO(path);
        REQUIRE(now.contains(path));
        CHECK(now.at(path) == isText);
    }
}

} // namespace kalua::test
