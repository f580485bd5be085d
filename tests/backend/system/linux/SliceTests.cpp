// The unwind entries that small pieces of code share, one for each 64 bytes.
#include "kalua/Backend.h"
#include "runtime/SharedCodeHeap.h"

#include <catch2/catch.hpp>

#include <unwind.h>

using namespace kalua::backend;

TEST_CASE("code whose frame changes too often for its slices gets an entry of its own") {
    static constexpr uint32_t kSize = 128;
    const auto [rowsApart, startOfEntry] =
        GENERATE(table<uint32_t, uint32_t>({{kSize, 64}, {1, 0}}));
    Frames frames{.size = kSize};
    for (uint32_t offset = 0; offset < kSize; offset += rowsApart)
        frames.rows.push_back({offset, {.depth = offset + 16, .returnDepth = 8, .base = 5}});

    std::string error;
    const InstalledCode code = installShared(std::vector<uint8_t>(kSize), error, {&frames, 1});
    REQUIRE(error.empty());
    auto* start = const_cast<uint8_t*>(code.start());
    CHECK(_Unwind_FindEnclosingFunction(start + 100) == start + startOfEntry);
}

TEST_CASE("a host can keep a function from the unwinder") {
    const bool isDescribed = GENERATE(false, true);
    // So large that it shares no slice with a function that was described.
    kalua::ir::Builder b("long", {kalua::ir::Type::I64}, kalua::ir::Type::I64);
    kalua::ir::Value sum = b.parameter(0);
    for (int step = 0; step < 20'000; ++step)
        sum = b.mul(sum, sum);
    b.ret(sum);
    const kalua::ir::Code code =
        b.finish().compile({.optimize = false, .describeToUnwinder = isDescribed});
    auto* inside = reinterpret_cast<void*>(code.address() + 1);
    CHECK((_Unwind_FindEnclosingFunction(inside) != nullptr) == isDescribed);
}
