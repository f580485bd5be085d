// Textual IR, and through it the verifier.
#include "kalua/Backend.h"

#include <catch2/catch.hpp>

#include <fstream>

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

uint64_t giveId(void* /*data*/, uint32_t id, const uint64_t* /*values*/, uint32_t /*count*/) {
    return id;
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

constexpr const char* kModule = R"(kir 1
function "a"(i64, i32) -> void pinned=1 pins {
b0:
  %0 = parameter i64 index=0
  %1 = parameter i32 index=1
  %2 = call i32 @1.b, %1 writes=0x1
  %3 = result f64
  store %3, context traps line=1
  fill %0, %2, i64:1 writes=0x1
  return
}

function "b"(i32) -> (i32, f64) internal pinned=1 {
b0:
  %0 = parameter i32 index=0
  %1 = compare i32 stack, context cond=uge
  guard %1 traps id=1
  switch %0 -> b1, b2, b3, b2
b1: from b0
  return %0, f64:1
b2: from b0
  tailcall @1.b, i32:1
b3: from b0
  unreachable id=2
}
)";

} // namespace

TEST_CASE("text survives parsing and printing") {
    CHECK(Function::parse(kEverything).print() == kEverything);
    CHECK(Module::parse(kModule).print() == kModule);
}

TEST_CASE("every operation that version 1 began with still reads, prints and compiles") {
    const std::string kind = GENERATE("plain", "wide", "managed", "routine");
    std::ifstream file(KALUA_SOURCE_DIR "/tests/backend/version1/" + kind + ".kir");
    const std::string text(std::istreambuf_iterator<char>(file), {});
    const Function function = Function::parse(text);
    CHECK(function.print() == text);
    const Code code = function.compile({.target = kalua::Target::X64,
                                        .cpu = kalua::Cpu::Modern,
                                        .exitHandler = giveId,
                                        .verify = true});
    CHECK(!code.instructions().empty());
}

TEST_CASE("the functions of one text must agree") {
    const std::string first = withBody("  return %x\n");
    CHECK(faultOf(first + first) == "6:1: expected the end of the text, but found `function`");
    CHECK_THROWS_WITH(
        Module::parse(first + "function \"g\"() -> void pinned=1 {\ne:\n  return\n}\n"),
        "6:1: the functions of a module must pin the same registers");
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
        {withBody("  %y = call i32 @g\n"), "4:17: `@g` is no function of this text"},
        {withBody("  %y = call i32 @1\n"), "4:17: `@1` is no function of this text"},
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
        {"  switch %x -> a, a\na:\n  return %x\n",
         "4:3: switch: needs two successors or more, which all differ"},
        {"  %y = result i32\n  return %y\n",
         "4:3: result: must follow an internal call that has a result, and at most 1000"},
        {"  %y = callc i64 @f, %x\n  return %x\n", "4:3: callc: the results are not the callee's"},
        {"  tailcall i64:0\n",
         "4:3: tailcall: needs an internal function that does not pin its parameters"},
        {"  s = state %x\n  guard %x traps state=s\n  return %x\n",
         "5:3: guard: only an access, or an exit without a frame state, can trap"},
        {"  %y = load i32 i64:0 access=u32\n  return %y\n",
         "4:3: load: has the wrong number or types of operands or result"},
        {"  %y = load i32 context\n  return %y\n",
         "4:3: load: context needs a managed frame, or a pinned register"},
        {"  coldcall\n  return %x\n", "4:3: coldcall: needs a managed frame"},
        {"  %y = extractlane f64 v128:0 lanes=f64x2 index=2\n  return %x\n",
         "4:3: extractlane: there is no such lane"},
    }));
    CHECK(faultOf(withBody(body)) == fault);
}

TEST_CASE("damaged text is refused or compiles, and never crashes") {
    const std::string whole = GENERATE(kEverything, kModule);
    size_t refused = 0;
    size_t compiled = 0;
    for (size_t at = 0; at < whole.size(); ++at) {
        const auto with = [&](const char* letter) {
            return std::string(whole).replace(at, 1, letter);
        };
        for (const std::string& text :
             {whole.substr(0, at), with(""), with("1"), with("\n"), with(";")}) {
            std::optional<Module> module;
            try {
                module = Module::parse(text);
            } catch (const Error&) {
                ++refused;
                continue;
            }
            CAPTURE(text);
            REQUIRE(Module::parse(module->print()).print() == module->print());
            compiled +=
                module->compile({.exitHandler = giveId, .verify = true}).stats().totalFunctions;
        }
    }
    CHECK(refused > 1000);
    CHECK(compiled > 100);
}
