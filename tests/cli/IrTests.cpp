#include "Project.h"

namespace kalua::test {

namespace {

struct TextualIr : Project {
    TextualIr() {
        write("scale.kir", R"(function "scale"(i32, f64) -> f64 {
b0:
  %0 = parameter i32 index=0
  %1 = parameter f64 index=1
  %2 = compare i32 %0, i32:0 cond=ne
  s0 = state %1
  guard %2 id=7 state=s0
  %3 = fadd f64 f64:40, f64:2
  %4 = fmul f64 %1, %3
  return %4
}
)");
    }
};

} // namespace

TEST_CASE_METHOD(TextualIr, "ir prints the optimized function, which it can read back") {
    std::string optimized = outputOf("ir scale.kir");
    CHECK_THAT(optimized, Contains("f64:42") && !Contains("add"));
    CHECK(outputOf("ir -", optimized) == optimized);
    CHECK_THAT(outputOf("ir --no-optimize scale.kir"), Contains("add f64 f64:40, f64:2"));
}

TEST_CASE_METHOD(TextualIr, "ir runs a function, natively or in the reference interpreter") {
    std::string ir = GENERATE("ir --run", "ir --interpret", "ir --run --no-optimize --stress=regs");
    CHECK(outputOf(ir + " scale.kir -a -1 0.25") == "10.5\n");
    CHECK(outputOf(ir + " scale.kir -a 0 1") == "guard 7 failed with [0x3ff0000000000000]\n");

    auto [type, value] = GENERATE(table<std::string, std::string>(
        {{"i32", "-2147483648"}, {"i64", "-9007199254740993"}, {"f32", "0.1"}, {"f64", "-inf"}}));
    CHECK(outputOf(ir + " - -a " + value, "function \"same\"(" + type + ") -> " + type +
                                              " {\nb0:\n%0 = parameter " + type +
                                              " index=0\nreturn %0\n}\n") == value + "\n");
}

TEST_CASE_METHOD(TextualIr, "ir reads several functions, and calls the one that it is told to") {
    write("halves.kir", R"(function "halves"(i32) -> (i32, i32) internal {
b0:
  %0 = parameter i32 index=0
  %1 = shr i32 %0, i32:1
  %2 = sub i32 %0, %1
  return %1, %2
}
function "product"(i32) -> i32 {
b0:
  %0 = parameter i32 index=0
  %1 = call i32 @halves, %0
  %2 = result i32
  %3 = mul i32 %1, %2
  return %3
}
)");
    std::string ir = GENERATE("ir --run", "ir --interpret", "ir --run --fast");
    CHECK(outputOf(ir + " --entry=product halves.kir -a 7") == "12\n");
    CHECK(outputOf("ir --interpret halves.kir -a 7") == "3\n4\n");
    CHECK(outputOf("ir -", outputOf("ir halves.kir")) == outputOf("ir halves.kir"));
    CHECK_THAT(outputOf("ir --codegen-stats halves.kir"), StartsWith("Compiled 2 of 2 functions"));
    CHECK_THAT(errorsOf("ir --run halves.kir -a 7"), Contains("internal function"));
    CHECK_THAT(errorsOf("ir --run --entry=sum halves.kir", 2), Contains("no function 'sum'"));
}

TEST_CASE_METHOD(TextualIr, "ir lists, dumps and reports like compile") {
    CHECK_THAT(outputOf("ir --emit=asm --target=x64 scale.kir"), Contains("vmulsd"));
    CHECK_THAT(outputOf("ir --emit=passes scale.kir"), Contains("f64:42"));
    CHECK_THAT(outputOf("ir --emit=ir,asm --target=a64 scale.kir"),
               Contains("mul f64") && Contains("fmul"));

    std::string json = outputOf("ir --codegen-stats=json --dump-code=code scale.kir");
    CHECK_THAT(json, Contains("\"asmSize\": " + std::to_string(read("code/0.bin").size()) + ","));
    CHECK_THAT(errorsOf("ir --run --codegen-stats scale.kir -a 1 1", 0),
               StartsWith("Compiled 1 of 1 function "));
}

TEST_CASE_METHOD(TextualIr, "ir explains a wrong file or call") {
    CHECK_THAT(errorsOf("ir -", 1, "function \"f\"() -> i32 {\nb0:\n  %0 = frob i32\n}\n"),
               StartsWith("stdin:3:"));
    CHECK_THAT(errorsOf("ir nope.kir"), Contains("cannot open nope.kir"));
    CHECK(errorsOf("ir --run scale.kir -a 1", 2) ==
          "kalua: scale takes 2 arguments after -a, not 1\n");
    CHECK(errorsOf("ir --run scale.kir -a 1.5 1", 2) ==
          "kalua: the argument '1.5' is not an i32\n");
    CHECK_THAT(errorsOf("ir scale.kir -a 1 1", 2), Contains("--run"));
    CHECK_THAT(errorsOf("ir --run --interpret scale.kir", 2), Contains("excludes"));
}

} // namespace kalua::test
