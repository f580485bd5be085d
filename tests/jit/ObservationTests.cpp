// Asking for statistics changes no code.
#include "Native.h"

#include <fstream>
#include <sstream>

namespace {

using Bytes = std::vector<uint8_t>;

/// Two states have their objects in different places, so addresses are all that may differ.
Bytes withoutAddresses(Bytes code) {
    if (kalua::kHostTarget == kalua::Target::A64)
        return code; // its addresses lie after the instructions
    for (size_t at = 0; at + 10 <= code.size(); ++at)
        if ((code[at] & 0xFE) == 0x48 && (code[at + 1] & 0xF8) == 0xB8) // movabs
            std::fill_n(&code[at + 2], 6, 0);
    return code;
}

struct Recording : Native {
    void run(const std::string& source) {
        jit.onInstall = [this](const void* start, size_t size, const std::string& /*name*/) {
            const auto* bytes = static_cast<const uint8_t*>(start);
            installed.emplace_back(bytes, bytes + size);
        };
        CHECK(runNative("local print = type\n" + source).empty());
    }

    std::vector<Bytes> installed;
};

} // namespace

TEST_CASE("the code is the same with no statistics as with all of them") {
    const auto mode = GENERATE(kalua::JitMode::Auto, kalua::JitMode::Eager);
    const std::string name = GENERATE("examples/sudoku", "examples/queue", "tests/reports/schema1",
                                      "tests/reports/counted");
    const std::string source =
        (std::ostringstream() << std::ifstream(KALUA_SOURCE_DIR "/" + name + ".luau").rdbuf())
            .str();
    INFO(name);

    Recording plain;
    plain.jit = {.mode = mode, .compileThread = true, .stressSteps = true};
    plain.run(source);
    Recording observed;
    observed.jit = {.mode = mode,
                    .functionStatsFlags =
                        kalua::FunctionStats_Enable | kalua::FunctionStats_BytecodeSummary,
                    .listBytecode = true,
                    .listIr = true,
                    .listAssembly = true,
                    .keepCode = true,
                    .recordPasses = true,
                    .recordRemarks = true,
                    .listPasses = true,
                    .recordPressure = true,
                    .compileThread = true,
                    .stressSteps = true,
                    .mapCode = true};
    observed.run(source);

    const kalua::JitReport report = observed.report();
    REQUIRE(!plain.installed.empty());
    REQUIRE(plain.installed.size() == report.code.size());
    for (size_t index = 0; index < report.code.size(); ++index) {
        const Bytes& instructions = report.code[index].instructions;
        Bytes expected = plain.installed[index];
        CHECK(expected.size() == observed.installed[index].size());
        expected.resize(instructions.size());
        CHECK(withoutAddresses(expected) == withoutAddresses(instructions));
    }
}
