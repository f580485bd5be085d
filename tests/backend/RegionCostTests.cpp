// The work of the `regions` pass must follow the size of a function. Memory stands for work here:
// every instruction that the pass tries out takes some, whether it is kept or not.
#include "Compile.h"
#include "ir/Parser.h"

#include <catch2/catch.hpp>

using namespace kalua::backend;

namespace {

/// `count` copies of a text, with `#` for the number of each, and `$` for the next.
std::string repeat(int count, std::string_view text) {
    std::string all;
    for (int number = 0; number < count; ++number) {
        for (const char letter : text) {
            all += letter == '#'   ? std::to_string(number)
                   : letter == '$' ? std::to_string(number + 1)
                                   : std::string(1, letter);
        }
    }
    return all;
}

constexpr std::string_view kEntry = R"(function "f"(i64, i64, i64, i32) -> void {
entry:
  %p = parameter i64 index=0
  %q = parameter i64 index=1
  %n = parameter i64 index=2
  %k = parameter i32 index=3
)";

/// One counted loop over `%i`.
std::string loopAround(const std::string& body) {
    return std::string(kEntry) + "  jump -> head\nhead:\n  %i = phi i64 i64:0, %next\n" + body +
           R"(  %next = add i64 %i, i64:1
  %more = compare i32 %next, %n cond=lt
  branch %more -> head, done
done:
  return
})";
}

struct Outcome {
    /// For each instruction that the pass was given.
    uint64_t bytes = 0;
    size_t rows = 0;
    uint64_t vectorized = 0;
    std::string remarks;
};

Outcome runOn(const std::string& text) {
    CompileOptions options;
    options.verify = options.recordPasses = options.recordRemarks = true;
    options.exitHandler = [](void*, uint32_t, const uint64_t*, uint32_t) { return uint64_t{0}; };
    const CompileResult result = compile(*parse(text), options);
    INFO(result.stats.skipped);
    REQUIRE(result.ok());
    Outcome outcome;
    for (const auto& pass : result.stats.passes) {
        if (pass.name == "regions")
            outcome.bytes = (pass.irBytes + pass.scratchBytes) / pass.instructionsBefore;
        outcome.rows += pass.name == "vectorize" ? 1 : 0;
    }
    result.counters.forEach([&](const CounterInfo& counter, uint64_t count) {
        outcome.vectorized += counter.name == "regions.loopsVectorized" ? count : 0;
    });
    for (const auto& remark : result.stats.remarks)
        outcome.remarks += remark.message;
    return outcome;
}

constexpr std::string_view kCopyAndCheck = R"(  %at# = add i64 %i, i64:#
  %in# = compare i32 %at#, i64:99999 cond=ult
  s# = state %i
  guard %in# id=1 state=s#
  %v# = load i32 %p, %i access=u8 offset=#
  store %v#, %q, %i access=u8 offset=#
)";
constexpr std::string_view kCopy = R"(  %v# = load i32 %p, %i access=u8 offset=#
  store %v#, %q, %i access=u8 offset=#
)";

} // namespace

TEST_CASE("an unrolled loop is given up before its pairs of accesses are compared", "[regions]") {
    const Outcome outcome = runOn(loopAround(repeat(60, GENERATE(kCopy, kCopyAndCheck))));
    CHECK(outcome.remarks == "the loop has too many accesses that could overlap");
    CHECK(outcome.bytes < 1000);
}

TEST_CASE("a long block is given up at the limit, not at its end", "[regions]") {
    const Outcome outcome = runOn(loopAround(repeat(5000, kCopy)));
    CHECK(outcome.remarks == "the body of the loop is too long");
    CHECK(outcome.bytes < 60);
}

TEST_CASE("a condition that is used twice at each level is made a mask once", "[regions]") {
    const Outcome outcome = runOn(loopAround(R"(  %item = load i32 %p, %i scale=2
  %c0 = compare i32 %item, %k cond=lt
)" + repeat(16, R"(  %a# = compare i32 %item, i32:1# cond=ne
  %b# = compare i32 %item, i32:2# cond=gt
  %x# = and i32 %c#, %a#
  %y# = and i32 %c#, %b#
  %c$ = or i32 %x#, %y#
)") + "  %chosen = select i32 %c16, %item, %k\n  store %chosen, %q, %i scale=2\n"));
    CHECK(outcome.vectorized == 1);
    CHECK(outcome.bytes < 1500);
}

TEST_CASE("each of many small loops is vectorized at the same cost", "[regions]") {
    const auto runOnLoops = [](int count) {
        return runOn(std::string(kEntry) + "  jump -> after0\nafter0:\n" +
                     repeat(count, R"(  jump -> head#
head#:
  %i# = phi i64 i64:0, %next#
  %v# = load i32 %p, %i# scale=2
  store %v#, %q, %i# scale=2
  %next# = add i64 %i#, i64:1
  %more# = compare i32 %next#, %n cond=lt
  branch %more# -> head#, after$
after$:
)") + "  return\n}");
    };
    const Outcome few = runOnLoops(100);
    const Outcome many = runOnLoops(800);
    CHECK(few.vectorized == 100);
    CHECK(many.vectorized == 800);
    CHECK(many.bytes < 2 * few.bytes);
    // Each row measures the whole function.
    CHECK(many.rows == few.rows);
}
