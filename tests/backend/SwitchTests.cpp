// Switches of every density and size.
#include "Configurations.h"

#include <numeric>

using namespace kalua::ir;
using namespace kalua::ir::test;
using Catch::Contains;

namespace {

/// Gives the place of its argument among `values`, modulo `targetCount`, or else -1.
Function lookUp(const std::vector<int32_t>& values, size_t targetCount) {
    Builder b("lookUp", {Type::I32}, Type::I32);
    const Variable result = b.variable(b.i32(-1));
    const Block done = b.newBlock();
    std::vector<Block> targets(targetCount);
    std::ranges::generate(targets, [&] { return b.newBlock(); });
    std::vector<Case> cases;
    cases.reserve(values.size());
    for (const int32_t value : values)
        cases.push_back({value, targets[cases.size() % targetCount]});
    b.switchOn(b.parameter(0), cases, done);
    for (size_t index = 0; index < targetCount; ++index) {
        b.setBlock(targets[index]);
        b.set(result, b.i32(static_cast<int32_t>(index)));
        b.jump(done);
    }
    b.setBlock(done);
    b.ret(b.get(result));
    return b.finish();
}

/// Tries each value and both its neighbours.
void checkLookUp(const std::vector<int32_t>& values, size_t targetCount, const Options& options) {
    std::map<uint32_t, int32_t> places;
    for (const int32_t value : values)
        places.emplace(value, places.size() % targetCount);
    const Code code = lookUp(values, targetCount).compile(options);
    const auto run = code.entry<int32_t(uint32_t)>();
    std::vector<uint32_t> tried{0, INT32_MAX, 0x8000'0000, UINT32_MAX};
    for (const auto& [value, place] : places)
        tried.insert(tried.end(), {value - 1, value, value + 1});
    std::erase_if(tried, [&](uint32_t value) {
        return run(value) == (places.contains(value) ? places[value] : -1);
    });
    CAPTURE(tried);
    CHECK(tried.empty());
}

std::vector<int32_t> sequence(int32_t first, size_t count, uint32_t step) {
    std::vector<int32_t> values(count);
    for (uint32_t index = 0; index < count; ++index)
        values[index] = static_cast<int32_t>(static_cast<uint32_t>(first) + index * step);
    return values;
}

} // namespace

TEST_CASE("a switch finds sparse, negative and extreme values") {
    const Options options = eachConfiguration();
    for (const std::vector<int32_t>& values :
         {{},
          {0},
          {INT32_MIN, INT32_MAX},
          {-1, 0, INT32_MIN, INT32_MAX, 1},
          {1000, -7, 3, 4, 5, 6, 8, 70'000, 70'001, 70'003, 70'004, 1 << 30},
          sequence(-20, 41, 1),
          sequence(-40, 40, 1),
          sequence(INT32_MAX - 9, 20, 1),
          sequence(4090, 12, 1),
          sequence(0, 4097, 1),
          sequence(5, 50, 7),
          sequence(0, 300, 0x9e3779b9)}) {
        for (const size_t targetCount : {1, 3, 64}) {
            CAPTURE(values.size(), targetCount);
            checkLookUp(values, targetCount, options);
        }
    }
}

TEST_CASE("only dense cases get a table") {
    const auto tableBytes = [](uint32_t step) {
        return lookUp(sequence(1000, 100, step), 100).compile().stats().functions.at(0).dataSize;
    };
    CHECK(tableBytes(1) >= 100);
    CHECK(tableBytes(1000) < 100);
}

TEST_CASE("a switch may have 100,000 cases", "[long]") {
    const auto [step, targetCount] =
        GENERATE(table<uint32_t, size_t>({{1, 100'000}, {3, 7}, {0x9e3779b9, 100'000}}));
    checkLookUp(sequence(-50'000, 100'000, step), targetCount, {.fast = GENERATE(false, true)});
}

TEST_CASE("a branch table's index is unsigned, and its targets may repeat") {
    const Options options = eachConfiguration();
    for (const std::vector<int32_t>& table :
         {std::vector<int32_t>{}, {2, 2}, {1}, {0, 1, 2, 1, 0, 2, 2, 1, 0, 0, 2}}) {
        Builder b("table", {Type::I32}, Type::I32);
        const std::array blocks = {b.newBlock(), b.newColdBlock(), b.newBlock()};
        std::vector<Block> targets(table.size());
        std::ranges::transform(table, targets.begin(), [&](int32_t to) { return blocks[to]; });
        b.branchTable(b.parameter(0), targets, blocks[2]);
        CHECK(b.isTerminated());
        for (int32_t index = 0; index < 3; ++index) {
            b.setBlock(blocks[index]);
            b.ret(b.i32(index));
        }
        const Code code = b.finish().compile(options);
        for (uint32_t index = UINT32_MAX - 1; index != 13; ++index)
            CHECK(code.entry<int32_t(uint32_t)>()(index) ==
                  (index < table.size() ? table[index] : 2));
    }
}

TEST_CASE("mistakes in a switch are refused") {
    CHECK_THROWS_WITH(lookUp({1, 2, 1}, 2), Contains("two cases have the same value"));
    for (const size_t count : {0, 1, 8}) {
        const auto build = [&] {
            Builder b("wide", {Type::I64}, Type::Void);
            std::vector<Block> blocks(count + 1);
            std::ranges::generate(blocks, [&] { return b.newBlock(); });
            b.branchTable(b.parameter(0), {blocks.begin() + 1, blocks.end()}, blocks[0]);
        };
        CHECK_THROWS_WITH(build(), Contains("must be an I32"));
    }
}
