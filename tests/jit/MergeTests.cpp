// How statistics add up.
#include "kalua/LoweringStats.h"

#include <catch2/catch.hpp>

namespace {

/// Every field differs from every other, so that no two can be mistaken for each other.
kalua::LoweringStats sample(unsigned scale, unsigned flags, const char* function) {
    kalua::LoweringStats stats;
    stats.totalFunctions = 1 * scale;
    stats.skippedFunctions = 2 * scale;
    stats.spillsToSlot = static_cast<int>(3 * scale);
    stats.spillsToRestore = static_cast<int>(4 * scale);
    stats.maxSpillSlotsUsed = 5 * scale;
    stats.blocksPreOpt = 6 * scale;
    stats.blocksPostOpt = 7 * scale;
    stats.maxBlockInstructions = 8 * scale;
    stats.regAllocErrors = static_cast<int>(9 * scale);
    stats.loweringErrors = static_cast<int>(10 * scale);
    stats.blockLinearizationStats = {11 * scale, 0.25 * scale};
    stats.functionStatsFlags = flags;
    stats.functions.emplace_back().name = function;
    return stats;
}

std::string namesIn(const kalua::LoweringStats& stats) {
    std::string names;
    for (const kalua::FunctionStats& function : stats.functions)
        names += function.name;
    return names;
}

} // namespace

TEST_CASE("counts are summed and maxima kept, whichever side is larger") {
    const kalua::LoweringStats small = sample(1, 0, "a");
    const kalua::LoweringStats large = sample(100, 0, "b");
    for (const kalua::LoweringStats& sum : {small + large, large + small}) {
        CHECK(sum.totalFunctions == 101);
        CHECK(sum.skippedFunctions == 202);
        CHECK(sum.spillsToSlot == 303);
        CHECK(sum.spillsToRestore == 404);
        CHECK(sum.maxSpillSlotsUsed == 500);
        CHECK(sum.blocksPreOpt == 606);
        CHECK(sum.blocksPostOpt == 707);
        CHECK(sum.maxBlockInstructions == 800);
        CHECK(sum.regAllocErrors == 909);
        CHECK(sum.loweringErrors == 1010);
        CHECK(sum.blockLinearizationStats.constPropInstructionCount == 1111);
        CHECK(sum.blockLinearizationStats.timeSeconds == 25.25);
    }
}

TEST_CASE("the left side's flags stay, and decide whether rows are appended") {
    kalua::LoweringStats withRows = sample(1, kalua::FunctionStats_Enable, "a");
    const kalua::LoweringStats without = sample(1, kalua::FunctionStats_BytecodeSummary, "b");
    CHECK((withRows + without).functionStatsFlags == 1);
    CHECK(namesIn(withRows + without) == "ab");
    CHECK((without + withRows).functionStatsFlags == 2);
    CHECK(namesIn(without + withRows) == "b");

    withRows += withRows;
    CHECK(namesIn(withRows) == "aa");
    CHECK(withRows.loweringErrors == 20);
}

TEST_CASE("linearization statistics add by themselves") {
    kalua::BlockLinearizationStats stats{3, 0.5};
    CHECK((stats + stats).constPropInstructionCount == 6);
    stats += {4, 0.25};
    CHECK(stats.constPropInstructionCount == 7);
    CHECK(stats.timeSeconds == 0.75);
}
