#include "Support.h"
#include "bytecode/Serialize.h"
#include "support/system/Stacks.h"
#include "system/Stack.h"

using namespace kalua::vm;
using namespace kalua::vm::test;
using namespace std::string_view_literals;
using Catch::Contains;

namespace {

/// On a thread with the smallest stack that hosts are asked for, or with a multiple of that.
std::string outcomeOnSmallStack(const std::string& source, size_t multiple = 1) {
#if defined(NDEBUG) && !defined(__SANITIZE_ADDRESS__)
    constexpr size_t kStackBytes = size_t{1} << 20;
#else
    constexpr size_t kStackBytes = size_t{8} << 20;
#endif
    std::string text;
    kalua::test::runOnStack(kStackBytes * multiple, [&] {
        outcomeOf(source, {.coverageLevel = 2}); // which has walks of its own
        text = outcomeOf(source);
    });
    return text;
}

std::string numbered(std::string_view before, std::string_view after, int count) {
    std::string result;
    for (int i = 0; i < count; ++i)
        result.append(before).append(std::to_string(i)).append(after);
    return result;
}

} // namespace

TEST_CASE("an error has a line and a column") {
    CHECK(outcomeOf("local a\n  a = = 1") ==
          "2:7: Expected identifier when parsing expression, got '='");
    CHECK(outcomeOf("x = [[\n\n]] 1") ==
          "3:4: Expected identifier when parsing expression, got '1'");
    CHECK(outcomeOf("\n\tconst a = 1 a = 2") ==
          "2:14: Variable 'a' is constant and may not be reassigned");
    CHECK(outcomeOf("x = 1\0\0"sv) == "ok");
    CHECK(outcomeOf("x = 1\0 x = 2"sv) ==
          "1:6: Expected identifier when parsing expression, got a zero byte");
}

TEST_CASE("a byte order mark, a #! line and CRLF change nothing") {
    const auto bytesOf = [](const std::string& source) {
        return bytecode::serialize(compiled(source));
    };
    const std::string clean = "\nlocal a = [[\none\ntwo]] -- note\nreturn a, 'x\\\ny', f(a)\n";
    std::string windows;
    for (const char c : clean)
        windows.append(c == '\n' ? "\r" : "").append(1, c);
    CHECK(bytesOf("\xEF\xBB\xBF" + clean) == bytesOf(clean));
    CHECK(bytesOf("#!/usr/bin/env kalua" + clean) == bytesOf(clean));
    CHECK(bytesOf("\xEF\xBB\xBF#!kalua" + windows) == bytesOf(clean));
}

TEST_CASE("UTF-16 is named") {
    for (const auto source : {"\xFF\xFEx\0=\0"sv, "\xFE\xFF\0x\0="sv, "x\0=\0"sv, "\0x\0="sv})
        CHECK_THAT(outcomeOf(source), Contains("UTF-16"));
}

TEST_CASE("deep nesting is refused, and what is allowed fits a small stack") {
    struct Nest {
        std::string_view start, open, middle, close;
    };
    const Nest nests[] = {
        {"x = ", "(", "a", ")"},
        {"x = ", "{", "a", "}"},
        {"x = ", "{k = 1, [1] = ", "a", "}"},
        {"x = ", "f(", "a", ")"},
        {"x = ", "f{", "a", "}"},
        {"x = ", "a[", "a", "]"},
        {"x = ", "- ", "a", ""},
        {"x = ", "a ^ ", "a", ""},
        {"x = ", "'a' .. ", "'a'", ""},
        {"x = ", "`{", "a", "}`"},
        {"x = ", "", "a", " + a"},
        {"x = ", "", "a", " < a"},
        {"x = ", "", "a", " and a"},
        {"x = ", "", "a", ".a"},
        {"x = ", "", "a", "[a]"},
        {"x = ", "", "a", "()"},
        {"x = ", "", "a", ":a()"},
        {"x = ", "(", "a", " + a + a + a + a)"},
        {"x = ", "(", "a", " == a)"},
        {"x = ", "(", "a", ").a"},
        {"x = ", "(", "a", "):a()"},
        {"", "a.b:f(function() ", "", " end)"},
        {"x = ", "if a then a else ", "a", ""},
        {"x = ", "function() return ", "a", " end"},
        {"", "do ", "", " end"},
        {"", "if a then ", "", " end"},
        {"", "while a do ", "", " end"},
        {"", "repeat ", "", " until a"},
        {"", "local function f() ", "", " end"},
        {"", "function f() ", "", " end"},
        {"", "a, b = function() ", "", " end"},
        {"", "a.b += function() ", "", " end"},
        {"function a", ".a", "() end", ""},
        {"type T = ", "{", "a", "}"},
        {"type T = ", "() -> ", "a", ""},
        {"type T = ", "A<", "a", ">"},
        {"type T = ", "typeof(a :: ", "a", ")"},
    };
    for (const Nest& nest : nests) {
        CAPTURE(nest.start, nest.open, nest.close);
        const auto outcomeAt = [&](int depth) {
            return outcomeOnSmallStack(std::string(nest.start) + repeated(nest.open, depth) +
                                       std::string(nest.middle) + repeated(nest.close, depth));
        };
        CHECK(outcomeAt(60) == "ok");
        for (const int depth : {330, 495, 995})
            CHECK_THAT(outcomeAt(depth), Catch::Equals("ok") || Contains("Out of registers") ||
                                             Contains("recursion depth"));
        CHECK_THAT(outcomeAt(20000), Contains("Exceeded allowed recursion depth"));
    }
}

TEST_CASE("nesting may be as deep as upstream allows") {
    const auto nest = [](std::string_view open, int depth, std::string_view close) {
        return repeated(open, depth) + repeated(close, depth);
    };
    const std::string element = "e('Frame', {" + numbered("k", " = x, ", 31) + "child = ";
    for (const std::string& source : {
             "return " + nest("f(", 255, ")"),
             "return " + nest("o:f(", 127, ")"),
             "return " + repeated(element, 63) + "1" + repeated("})", 63),
             "return " + nest("function() return ", 499, " end"),
             nest("local function f() ", 1000, " end"),
             nest("f(function() ", 499, " end)"),
             "return " + repeated("(", 997) + "x" + repeated(" :: any)", 997),
             numbered("a", ", ", 254) + "last = 1",
             "local t, v = ... " + numbered("t.k", ", ", 999) + "t.last = " + repeated("v, ", 999) +
                 "v",
         })
        CHECK(outcomeOnSmallStack(source, kalua::vm::system::stackRoom() == SIZE_MAX ? 1 : 2) ==
              "ok");
}

TEST_CASE("lists have no limit") {
    constexpr int kCount = 100000;
    for (const std::string& source : {
             "return {" + numbered("", ",", kCount) + "}",
             "local t = {" + numbered("k", " = a,", kCount) + "}",
             "local t = {} " + numbered("t.k", " = 1\n", kCount),
             "local a = ... if a then " + numbered("elseif a == ", " then f()\n", kCount) + "end",
             "function f(x: T) end local a = 1 " + repeated("local a = a + 1\n", kCount) +
                 "type T = typeof(a)",
         })
        CHECK(outcomeOnSmallStack(source) == "ok");
}

TEST_CASE("locals, upvalues and registers have limits") {
    CHECK(outcomeOf(numbered("local a", " = f() ", 200)) == "ok");
    CHECK_THAT(outcomeOf(numbered("local a", " = f() ", 201)),
               Contains("Out of local registers when trying to allocate a200: exceeded limit 200"));

    const auto capturing = [](int count) {
        return numbered("local a", " = f() ", 150) + "function g() " +
               numbered("local b", " = f() ", count - 150) + "return function() " +
               numbered("f(a", ") ", 150) + numbered("f(b", ") ", count - 150) + "end end";
    };
    CHECK(outcomeOf(capturing(200)) == "ok");
    CHECK_THAT(outcomeOf(capturing(201)), Contains("Out of upvalue registers"));

    compiled("f(" + repeated("1, ", 253) + "1)");
    CHECK_THAT(outcomeOf("f(" + repeated("1, ", 254) + "1)"), Contains("count limit"));
    compiled("o:f(" + repeated("1, ", 252) + "1)");
    CHECK_THAT(outcomeOf("o:f(" + repeated("1, ", 253) + "1)"), Contains("count limit"));
    CHECK_THAT(outcomeOf(repeated("f(", 350) + repeated(")", 350)), Contains("Out of registers"));
    compiled("return " + repeated("1, ", 253) + "1");
    CHECK_THAT(outcomeOf("return " + repeated("1, ", 254) + "1"), Contains("count limit"));
    compiled(numbered("local a", " = f() ", 200) + "return " +
             repeated("{" + repeated("a1, ", 40), 12) + repeated("}", 12));
}
