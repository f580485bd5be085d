// Each figure of the lowering statistics, got in another way.
#include "Compile.h"
#include "Native.h"
#include "ir/Builder.h"
#include "kalua/Backend.h"

#include <capstone/capstone.h>
#include <fstream>
#include <numeric>
#include <sstream>

namespace {

struct Disassembly {
    unsigned instructions = 0;
    unsigned bytes = 0;
};

/// Stops at the first bytes that are not an instruction.
Disassembly disassemble(kalua::Target target, const std::vector<uint8_t>& code) {
    csh handle = 0;
    REQUIRE((target == kalua::Target::X64
                 ? cs_open(CS_ARCH_X86, CS_MODE_64, &handle)
                 : cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &handle)) == CS_ERR_OK);
    cs_insn* instruction = cs_malloc(handle);
    const uint8_t* next = code.data();
    size_t left = code.size();
    uint64_t address = 0;
    Disassembly result;
    while (cs_disasm_iter(handle, &next, &left, &address, instruction)) {
        ++result.instructions;
        result.bytes += instruction->size;
    }
    cs_free(instruction, 1);
    cs_close(&handle);
    return result;
}

/// `count` numbers that all change in each round of a loop.
std::string liveNumbers(int count) {
    return "local function f(rounds: number) " + numbered("local v# = #.5 ", count) +
           "for i = 1, rounds do " + numbered("v# = v# * 0.5 + i * # ", count) + "end return 0 " +
           numbered("+ v# ", count) + "end return f(10)";
}

} // namespace

JIT_TEST("asmCount and asmSize are what a disassembler finds") {
    jit.keepCode = true;
    jit.target = GENERATE(kalua::Target::X64, kalua::Target::A64);
    jit.cpu = GENERATE(kalua::Cpu::Baseline, kalua::Cpu::Modern);
    for (const std::string name : {"raytracer", "sudoku", "queue"}) {
        const std::ifstream file(KALUA_SOURCE_DIR "/examples/" + name + ".luau");
        const kalua::JitReport report = compileOnly((std::ostringstream() << file.rdbuf()).str());
        REQUIRE(report.code.size() > 3);
        for (size_t place = 0; place < report.code.size(); ++place) {
            const kalua::FunctionStats& row = report.stats.functions.at(place);
            CAPTURE(name, row.id, row.skipped);
            const Disassembly found = disassemble(jit.target, report.code[place].instructions);
            CHECK(row.asmCount > 0);
            CHECK(row.asmCount == found.instructions);
            CHECK(row.asmSize == found.bytes);
        }
    }
}

JIT_TEST("40 live numbers spill, and still give the right answer") {
    double expected = 0;
    for (int number = 1; number <= 40; ++number) {
        double value = number + 0.5;
        for (int round = 1; round <= 10; ++round)
            value = value * 0.5 + round * number;
        expected += value;
    }
    CHECK(std::stod(runNative(liveNumbers(40))) == expected);

    // Neither target has more than 32 registers for numbers.
    const kalua::FunctionStats row = rowOf(report(), "f");
    CHECK(row.spillsToSlot >= 40 - 32);
    CHECK(row.maxSpillSlotsUsed >= 40 - 32);
    CHECK(row.reloads > 0);
    CHECK(std::ranges::count(row.spills, kalua::Spill::To::Slot, &kalua::Spill::to) ==
          row.spillsToSlot);
    CHECK(report().stats.maxSpillSlotsUsed == row.maxSpillSlotsUsed);
}

JIT_TEST("a small numeric loop spills nothing") {
    CHECK(runNative(R"(
        local function f(n: number)
            local sum = 0
            for i = 1, n do sum += i * i end
            return sum
        end
        return f(100))") == "338350");
    const kalua::FunctionStats row = rowOf(report(), "f");
    CHECK(row.asmCount > 0);
    CHECK(row.spillsToSlot == 0);
    CHECK(row.maxSpillSlotsUsed == 0);
    CHECK(row.reloads == 0);
}

TEST_CASE("constants that lose their registers to a call are restored, not stored") {
    using namespace kalua::ir;
    const int usedAgain = GENERATE(0, 1, 3);
    constexpr std::array<int64_t, 3> kWide{0x1111222233334444, 0x5555666677778888, 0x123456789abc};
    Builder b("f", {Type::I64}, Type::Void);
    const auto storeConstants = [&](int count, int firstWord) {
        for (int index = 0; index < count; ++index)
            b.store({.base = b.parameter(0), .offset = 8 * (firstWord + index)},
                    b.i64(kWide[index]));
    };
    storeConstants(3, 0);
    b.call(Type::Void, b.pointer(+[] {}), {});
    storeConstants(usedAgain, 3);
    b.ret();

    const Code code = b.finish().compile();
    std::array<int64_t, 6> words{};
    code.entry<void(int64_t*)>()(words.data());
    CHECK(std::equal(kWide.begin(), kWide.begin() + usedAgain, words.begin() + 3));
    CHECK(code.stats().spillsToRestore == usedAgain);
    CHECK(code.stats().spillsToSlot == 0);
    CHECK(code.stats().maxSpillSlotsUsed == 0);
}

JIT_TEST("the summary counts each opcode at its loop depth") {
    jit.functionStatsFlags |= kalua::FunctionStats_BytecodeSummary;
    const kalua::FunctionStats row = rowOf(compileOnly(R"(
        local function f(a, b)
            a = a - b
            for i = 1, b do
                a = a / i
                for j = 1, b do a = a * i * j end
            end
            return a * b
        end)"),
                                           "f");
    const std::vector<std::string_view> opcodes = kalua::opcodeNames();
    const auto byDepth = [&](std::string_view opcode) {
        std::vector<unsigned> counts;
        for (const std::vector<unsigned>& level : row.bytecodeSummary)
            counts.push_back(level.at(std::ranges::find(opcodes, opcode) - opcodes.begin()));
        return counts;
    };
    CHECK(byDepth("Sub") == std::vector<unsigned>{1, 0, 0});
    CHECK(byDepth("Div") == std::vector<unsigned>{0, 1, 0});
    CHECK(byDepth("Mul") == std::vector<unsigned>{1, 0, 2});
    unsigned total = 0;
    for (const std::vector<unsigned>& level : row.bytecodeSummary)
        total = std::accumulate(level.begin(), level.end(), total);
    CHECK(total == row.bcodeCount);
}

TEST_CASE("a diamond whose condition is known becomes one block") {
    const kalua::ir::Function function = kalua::ir::Function::parse(R"(
        function "f"(i64) -> i64 {
        entry:
          %x = parameter i64 index=0
          %same = compare i32 %x, %x cond=eq
          branch %same -> yes, no
        yes:
          jump -> join
        no:
          %twice = add i64 %x, %x
          jump -> join
        join:
          %result = phi i64 %x, %twice
          return %result
        })");
    const kalua::LoweringStats stats = function.compile().stats();
    CHECK(stats.blocksPreOpt == 4);
    CHECK(stats.blocksPostOpt == 1);
    CHECK(stats.maxBlockInstructions == 3);
    CHECK(function.compile({.optimize = false}).stats().blocksPostOpt == 4);
}

JIT_TEST("the longest block is that of any function, not of the last") {
    const kalua::JitReport report = compileOnly(liveNumbers(40) + " + (function() return 1 end)()");
    CHECK(report.stats.maxBlockInstructions == rowOf(report, "f").maxBlockInstructions);
    CHECK(report.stats.maxBlockInstructions > report.stats.functions.back().maxBlockInstructions);
}

// tests/ir/cases/linearization.kir has the exact count for a function that is written as IR.
JIT_TEST("instructions fold thanks to linearization only where a check recurs") {
    const auto foldedIn = [&](const std::string& body) {
        return compileOnly("function f(a) " + body + " end")
            .stats.blockLinearizationStats.constPropInstructionCount;
    };
    const std::string recurring = "while a.go do a.w = a.x + a.y + a.z end";
    CHECK(foldedIn("while a.x do end") == 0);
    CHECK(foldedIn(recurring) > 0);
    jit.disabledPasses = {"block-linearization"};
    CHECK(foldedIn(recurring) == 0);
}

JIT_TEST("the passes keep a bounded number of values alive, however long the function") {
    const auto rowFor = [&](const std::string& body) {
        return rowOf(compileOnly("function f(g, x: number, s: number) " + body + " end"), "f");
    };
    const std::string calls = numbered("g(x * #.5) ", 1500);
    CHECK(rowFor(calls + calls).maxSpillSlotsUsed < 300);
    CHECK(rowFor("for _ = 1, g do " + numbered("s += x * #.5 ", 1500) + "end return s")
              .maxSpillSlotsUsed < 300);
}

JIT_TEST("a function that cannot be lowered is counted, explained and interpreted") {
    CHECK(runNative("local function huge(x) " + numbered("x += # ", 200'001) +
                    "return x end return huge(0)") == "20000300001");
    const kalua::LoweringStats stats = report().stats;
    CHECK(stats.totalFunctions == 2);
    CHECK(stats.skippedFunctions == 1);
    CHECK(stats.loweringErrors == 1);
    CHECK(stats.regAllocErrors == 0);
    CHECK_THAT(rowOf(report(), "huge").skipped, Catch::Contains("more than 200000"));
    CHECK(rowOf(report(), "huge").asmSize == 0);
}

// No Luau function has a frame as large as the limit, so this one is built by hand.
TEST_CASE("a frame past the limit is an error of register allocation") {
    namespace backend = kalua::backend;
    kalua::LoweringStats stats;
    stats.functionStatsFlags = kalua::FunctionStats_Enable;
    for (const uint32_t bytes : {1024U, 1U << 20}) {
        backend::Function function("f", backend::Convention::C, {}, backend::Type::I32);
        function.reservedBytes = bytes;
        backend::Builder ir(function);
        ir.ret(ir.i32(0));
        backend::compile(function, {}).addTo(stats);
    }
    CHECK(stats.totalFunctions == 2);
    CHECK(stats.skippedFunctions == 1);
    CHECK(stats.regAllocErrors == 1);
    CHECK(stats.loweringErrors == 0);
    CHECK_THAT(stats.functions.at(1).skipped, Catch::Contains("the limit is 262144"));
}
