// Textual IR, and through it the verifier.
#include "kalua/Backend.h"

#include <catch2/catch.hpp>

using namespace kalua::ir;

namespace {

/// The body starts on line 4.
std::string withBody(const std::string& body) {
    return "function \"f\"(i32) -> i32 {\nentry:\n  %x = parameter i32 index=0\n" + body + "}\n";
}

std::string faultOf(const std::string& text) {
    try {
        Function::parse(text);
    } catch (const Error& error) {
        return error.what();
    }
    return "no fault";
}

constexpr const char* kEverything = R"(kir 1
function "a \x22name\x22\x0a\xc3"(ref, i32) -> tagged managed reserved=16 outgoing=32 stackcheck=0 {
b0:
  %0 = parameter ref index=0 name="t"
  %1 = parameter i32 index=1
  jump -> b1
b1: from b1, b0
  %2 = phi i32 %4, i32:-2147483648
  %3 = load i32 %0, %2 offset=-16 access=u8 scale=2 alias=immutable volatile line=7
  %4 = add i32 %2, i32:1
  %5 = compare i32 f32:0x7fc00001, f32:1e-40 cond=notlt
  s0 = state %0, f64:-0, v128:0x1
  s1 = state parent=s0
  guard %3 id=4 state=s1
  branch %5 -> b1, b2
b2: cold from b1
  %6 = callc tagged address:i64:0x7f0012345678, context writes=0x6 runtime id=5
  return %6
}
)";

} // namespace

TEST_CASE("text survives parsing and printing") {
    CHECK(Function::parse(kEverything).print() == kEverything);
}

TEST_CASE("a syntax error gives its line and column") {
    const auto [text, fault] = GENERATE(table<std::string, std::string>({
        {"", "1:1: expected `function`, but found the end of the line"},
        {"kir 2\n", "1:5: this release reads version 1 of the format, not `2`"},
        {"function \"f", "1:10: the string does not end on its line"},
        {"function \"\\n\"", "1:10: the only escape in a string is \\xNN"},
        {"function \"f\"(i33)", "1:14: expected a type, but found `i33`"},
        {withBody("  %y = frob i32 %x\n"), "4:8: expected an operation, but found `frob`"},
        {withBody("  return i32:4294967296\n"),
         "4:10: expected a value, such as %x or i32:1, but found `i32:4294967296`"},
        {withBody("  return %x scale=1\n"),
         "4:13: expected an attribute of return, but found `scale`"},
        {withBody("  %y = load i32 frame scale=4\n"),
         "4:29: expected a number from 0 to 3, but found `4`"},
        {withBody("  return %y\n"), "4:10: `%y` is never defined"},
        {withBody("  %x = not i32 %x\n"), "4:3: `%x` is defined twice"},
        {withBody("  jump -> away\n"), "4:11: expected the label of a block, but found `away`"},
        {withBody("entry:\n"), "4:1: there is already a block `entry:`"},
        {withBody("  guard %x state=s\n"),
         "4:18: expected a state that is defined above, but found `s`"},
        {withBody("  jump -> next\nnext: from next\n  return %x\n"),
         "5:1: `from` must list each edge that leads here"},
        {withBody("  return %x\n") + "}", "6:1: expected the end of the text, but found `}`"},
    }));
    CHECK(faultOf(text) == fault);
}

TEST_CASE("the verifier rejects invalid IR at its instruction") {
    const auto [body, fault] = GENERATE(table<std::string, std::string>({
        {"  %y = add i32 %x, i64:1\n  return %y\n",
         "4:3: add: has the wrong number or types of operands or result"},
        {"  return f64:1\n", "4:3: return: has the wrong number or types of operands or result"},
        {"  branch %x -> a, b\na:\n  %y = not i32 %x\n  jump -> b\nb:\n  return %y\n",
         "9:3: return: `%y` is not defined on every path to this use"},
        {"  %y = not i32 %y\n  return %y\n",
         "4:3: not: `%y` is not defined on every path to this use"},
        {"  jump -> a\na:\n  %y = phi i32 %x, %x\n  return %y\n",
         "6:3: phi: needs one operand for each predecessor"},
        {"  %y = not i32 %x\n", "4:3: not: ends a block that has no terminator"},
        {"  jump -> a\na:\n", "5:1: the block has no terminator"},
        {"  return %x\n  return %x\n", "4:3: return: instructions follow the terminator"},
        {"  branch %x -> a\na:\n  return %x\n", "4:3: branch: has the wrong number of successors"},
        {"  jump -> entry\n", "1:1: the entry block has a predecessor"},
        {"  coldcall\n  return %x\n", "4:3: coldcall: needs a managed frame"},
        {"  %y = extractlane f64 v128:0 lanes=f64x2 index=2\n  return %x\n",
         "4:3: extractlane: there is no such lane"},
    }));
    CHECK(faultOf(withBody(body)) == fault);
}

TEST_CASE("damaged text is refused or compiles, and never crashes") {
    const std::string whole = kEverything;
    size_t refused = 0;
    size_t compiled = 0;
    for (size_t at = 0; at < whole.size(); ++at) {
        const auto with = [&](const char* letter) {
            return std::string(whole).replace(at, 1, letter);
        };
        for (const std::string& text :
             {whole.substr(0, at), with(""), with("1"), with("\n"), with(";")}) {
            if (faultOf(text) != "no fault") {
                ++refused;
                continue;
            }
            const Function function = Function::parse(text);
            REQUIRE(Function::parse(function.print()).print() == function.print());
            compiled += function.compile({.verify = true}).stats().totalFunctions;
        }
    }
    CHECK(refused > 1000);
    CHECK(compiled > 100);
}
