// The code map says what the listings do, and ties their rows to the bytecode.
#include "Native.h"

#include <fstream>
#include <regex>
#include <set>
#include <sstream>

namespace {

using kalua::CodeMap;

/// Less what a map leaves out, or writes in another way.
std::string plain(const std::string& listing) {
    static const std::regex kMarker(R"(\n *; \d+:.*| line=\d+)");
    static const std::regex kIndent("\n +");
    static const std::regex kAddress(R"((address:\w+:|movabs \w+, )[-:#\w]+)");
    const std::string unmarked = std::regex_replace("\n" + listing, kMarker, "");
    return std::regex_replace(std::regex_replace(unmarked, kIndent, "\n"), kAddress, "$1");
}

std::string textOf(const CodeMap& map, const CodeMap::Stage& stage) {
    std::string text;
    for (const uint32_t row : stage.rows)
        text += map.ir.at(row).text + "\n";
    return text;
}

} // namespace

TEST_CASE_METHOD(Native, "a code map has the rows of the listings") {
    jit = {.mode = GENERATE(kalua::JitMode::Auto, kalua::JitMode::Eager),
           .functionStatsFlags = kalua::FunctionStats_Enable,
           .listIr = true,
           .listAssembly = true,
           .listPasses = true,
           .recordPressure = true,
           .mapCode = true};
    std::ostringstream source;
    source << "local print = type "
           << std::ifstream(KALUA_SOURCE_DIR "/examples/sudoku.luau").rdbuf();
    CHECK(runNative(source.str()).empty());

    const kalua::JitReport all = report();
    REQUIRE(!all.code.empty());
    for (size_t index = 0; index < all.code.size(); ++index) {
        const kalua::FunctionCode& code = all.code[index];
        const CodeMap& map = code.map;
        std::string passes;
        for (size_t stage = 1; stage < map.stages.size(); ++stage)
            passes += "; after " + map.stages[stage].pass + "\n" + textOf(map, map.stages[stage]);
        std::string assembly;
        for (const CodeMap::Row& row : map.assembly)
            assembly += row.text + "\n";
        CHECK(map.stages.at(0).pass == "translate");
        CHECK(plain(passes) == plain(code.passListing));
        CHECK(plain(textOf(map, map.stages.back())) == plain(code.irListing));
        CHECK(plain(assembly) == plain(code.assemblyListing));
        CHECK(map.functions.at(0).bytecode.size() == all.stats.functions[index].bcodeCount);
        CHECK(map.evictions.size() == all.stats.functions[index].spills.size());
        CHECK(map.pressureSites.size() == code.pressure.points.size());
    }
}

TEST_CASE_METHOD(Native, "a site in a code map leads through the calls that were inlined") {
    jit = {.functionStatsFlags = kalua::FunctionStats_Enable, .optimizeAfter = 50, .mapCode = true};
    CHECK(runNative(R"(local function inner(x)
                           return x * 3
                       end
                       local function outer(x)
                           local ok, y = pcall(inner, x)
                           return y
                       end
                       local sum = 0
                       for i = 1, 100000 do
                           sum += outer(i)
                       end)")
              .empty());

    std::set<std::string> trails;
    for (const kalua::FunctionCode& code : report().code) {
        const CodeMap& map = code.map;
        for (const CodeMap::Row& row : map.assembly) {
            std::string trail;
            for (int index = row.site; index >= 0; index = map.sites.at(index).caller) {
                const CodeMap::Site& site = map.sites.at(index);
                const CodeMap::Function& function = map.functions.at(site.function);
                if (site.instruction >= 0)
                    CHECK(function.bytecode.at(site.instruction).line == site.line);
                trail += function.name + ":" + std::to_string(site.line) + " ";
            }
            trails.insert(trail);
        }
    }
    CHECK(trails.contains("inner:2 outer:5 (main chunk):10 "));
}
