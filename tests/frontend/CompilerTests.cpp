// The shape of the bytecode. What programs do is tested by tests/scripts/language.
#include "Support.h"

#include <filesystem>
#include <fstream>

using namespace kalua::vm;
using namespace kalua::vm::test;
using Catch::Contains;

namespace {

/// The code of a function with the parameters a, b and c.
std::string bodyOf(const std::string& body, const CompileOptions& options = {}) {
    const bytecode::Module module = compiled("return function(a, b, c) " + body + " end", options);
    return codeOf(module.functions[module.functions.size() - 2]);
}

std::string mainOf(std::string_view source, const CompileOptions& options = {}) {
    return codeOf(compiled(source, options).functions.back());
}

size_t lastIndexOf(const bytecode::Function& function, Opcode op) {
    size_t at = function.code.size();
    while (function.code.at(--at).op != op) {
    }
    return at;
}

std::vector<int> heldAt(std::string_view source, Opcode op) {
    const bytecode::Function main = compiled(source).functions.back();
    std::vector<int> held;
    main.heldAt(lastIndexOf(main, op)).forEach([&](int reg) { held.push_back(reg); });
    return held;
}

TypeHint hintAt(std::string_view source, Opcode op) {
    const bytecode::Function main = compiled(source).functions.back();
    return main.notes[lastIndexOf(main, op)].result;
}

} // namespace

TEST_CASE("expressions go straight to their targets") {
    CHECK(bodyOf("a = b * 2 + c") == "MulK r3, r1, 2; Add r0, r3, r2; Return r0, 0");
    CHECK(bodyOf("return 1 - a['x'][3]") ==
          "GetField r3, r0, \"x\"; GetIndexN r3, r3, 3; KSub r3, r3, 1; Return r3, 1");
    CHECK(bodyOf("a, b = b, a + b") == "Move r3, r1; Add r1, r0, r1; Move r0, r3; Return r0, 0");
    CHECK(bodyOf("a = a or b return b, c") == "JumpIf r0, @2; Move r0, r1; Return r1, 2");
    CHECK(bodyOf("return {x = a, y = b}") ==
          "Move r3, r0; Move r4, r1; NewRecord r3, r3, 2, \"x\", \"y\"; Return r3, 1");
}

TEST_CASE("conditions are jumps") {
    CHECK(bodyOf("while 0 < a and not b do if c == nil then break end a -= 1 end") ==
          "JumpNotGtK r0, 0, @5; JumpIf r1, @5; JumpEqK r2, nil, @5; SubK r0, r0, 1; Loop @0; "
          "Return r0, 0");
    CHECK_THAT(bodyOf("return a == '" + repeated("x", 256) + "'"), Contains("JumpNotEq r0"));
}

TEST_CASE("constants fold, through upvalues too, unless that is turned off") {
    const char* source = "local n = 2 ^ 3 return function() if n > 9 then f() end return -n end";
    CHECK(codeOf(compiled(source).functions[0]) == "LoadK r0, -8; Return r0, 1");
    CHECK(compiled(source).functions[0].captures.empty());
    CHECK(compiled(source, {.optimizationLevel = 0}).functions[0].captures.size() == 1);
    CHECK(mainOf("return 0, -0") == "LoadK r0, 0; LoadK r1, -0; Return r0, 2");
    CHECK_THAT(mainOf("return 0 / 0"), Contains("KDiv"));
    CHECK_THAT(mainOf("return math.pi", {.optimizationLevel = 2}), Contains("LoadK r0, 3.14"));
}

TEST_CASE("only a variable that is both captured and assigned gets a cell") {
    const bytecode::Module module =
        compiled("local a, b, c = ... b, c = 1, 2 return function() return a, b end");
    std::vector<bool> cells;
    for (const bytecode::Local& local : module.functions[1].locals)
        cells.push_back(local.isCell);
    CHECK(cells == std::vector{false, true, false});
}

TEST_CASE("globals that may change are not imports") {
    CHECK(mainOf("return a.b") == "GetImport r0, a.b; Return r0, 1");
    CHECK_THAT(mainOf("a = 1 return a.b"), !Contains("GetImport"));
    CHECK_THAT(mainOf("a.b = 1 return a.b"), !Contains("a.b"));
    CHECK_THAT(mainOf("return _G.b"), !Contains("GetImport"));
    CHECK_THAT(mainOf("return a.b", {.mutableGlobals = {"a"}}), !Contains("GetImport"));
    CHECK_THAT(mainOf("return a.b", {.optimizationLevel = 0}), !Contains("GetImport"));
}

TEST_CASE("builtins are expected under other names") {
    CHECK(bodyOf("return math.max(b, 1)") ==
          "LoadK r7, 1; GetImport r3, math.max; Builtin r3, math.max, r1, r7; Call r3, 2, 1; "
          "Return r3, 1");
    for (const char* alias : {"local f = bit32.band", "local f = bit32 and bit32.band or slow",
                              "local bit = bit32 or require('bit') local f = bit.band"})
        CHECK_THAT(bodyOf(std::string(alias) + " return f(a, b)"), Contains("bit32.band, r0, r1"));
    CHECK_THAT(bodyOf("return (math.abs or b)(a)"), Contains("1, many"));
    CHECK_THAT(bodyOf("setfenv(1, b) return math.abs(a)"), Contains("1, many"));
    CHECK_THAT(bodyOf("a, b = math.abs(a)"), !Contains("Builtin"));
    CHECK_THAT(bodyOf("math.abs(a)", {.disabledBuiltins = {"math.abs"}}), !Contains("Builtin"));
}

TEST_CASE("a table expects what is stored into it afterwards") {
    const bytecode::TableTemplate site =
        compiled("local t = setmetatable({1, a = 1, [k] = 2}, mt) t.a, t.b, t[2] = 1, 2, 3 "
                 "function t:c() end")
            .functions.back()
            .tableTemplates.at(0);
    CHECK(site.expectedFields == 3);
    CHECK(site.expectedItems == 2);
    CHECK(site.expectedPairs == 1);
}

TEST_CASE("types give hints") {
    using enum TypeHint;
    const std::string types =
        "type Point = {at: vector, next: Point?} local p: Point, ps: {Point} = ... ";
    CHECK(hintAt(types + "return p.next.at", Opcode::GetField) == Vector);
    CHECK(hintAt(types + "return p.next", Opcode::GetField) == Any);
    CHECK(hintAt(types + "return ps[i].at.x", Opcode::GetField) == Number);
    CHECK(hintAt(types + "for _, q in ipairs(ps) do f(q.at * k) end", Opcode::Mul) == Vector);
    CHECK(hintAt("function T.new(): vector end local v = T.new()", Opcode::Call) == Vector);
    CHECK(hintAt("return (a :: vector) / b", Opcode::Div) == Vector);
    CHECK(hintAt("return vector.one + a", Opcode::Add) == Vector);
    CHECK(hintAt("return 2 * a", Opcode::KMul) == Any);
    CHECK(hintAt("type A = B type B = A local a: A = f()", Opcode::Call) == Any);
    CHECK(compiled("return function(a: number, b: buffer?, c: V3) end", {.vectorType = "V3"})
              .functions[0]
              .parameterHints == std::vector{Number, Any, Vector});
}

TEST_CASE("an instruction holds the locals in scope and the live temporaries") {
    using Registers = std::vector<int>;
    CHECK(heldAt("local unused = ... f(a, {})", Opcode::NewRecord) == Registers{0, 1, 4});
    CHECK(heldAt("do local a = ... end f(a, b)", Opcode::Call) == Registers{0, 3, 4});
    CHECK(heldAt("f(a, ...)", Opcode::Call) == Registers{0, 3});
    CHECK(heldAt("local a = ... math.max(a, b)", Opcode::Builtin) == Registers{0, 1, 5});
    CHECK(heldAt("local a = ... math.max(a, b)", Opcode::Call) == Registers{0, 1, 4, 5});
    CHECK(heldAt("for k, v in t do end", Opcode::IterNext) == Registers{0, 1, 2});
    CHECK(heldAt("for k, v in t do f() end", Opcode::IterCheck) == Registers{0, 1, 3, 4});
    CHECK(heldAt("repeat if a then continue end local b = {} until c()", Opcode::Call) ==
          Registers{0});
}

TEST_CASE("the check of held registers notices one too many and one too few") {
    for (const int reg : {0, 1}) {
        bytecode::Module module = compiled("f({})");
        bytecode::Function& main = module.functions[0];
        main.heldWords[main.notes[1].held] ^= 1U << reg;
        CHECK_THAT(findBrokenInvariant(module), Contains("may have no value"));
    }
}

TEST_CASE("every script of the test suite compiles to sound bytecode") {
    int scripts = 0;
    for (const auto& entry :
         std::filesystem::directory_iterator(KALUA_SOURCE_DIR "/tests/scripts/language")) {
        if (entry.path().extension() != ".luau")
            continue;
        CAPTURE(entry.path());
        std::ifstream file(entry.path());
        const std::string source(std::istreambuf_iterator<char>(file), {});
        for (const int level : {0, 1, 2})
            compiled(source, {level, level, level});
        ++scripts;
    }
    CHECK(scripts > 0);
}

TEST_CASE("loops have depths, and coverage has levels") {
    const bytecode::Function main =
        compiled("for i = 1, 2 do while a do b = {} end end").functions[0];
    CHECK(main.notes[lastIndexOf(main, Opcode::ForPrepare)].loopDepth == 0);
    CHECK(main.notes[lastIndexOf(main, Opcode::ForLoop)].loopDepth == 1);
    CHECK(main.notes[lastIndexOf(main, Opcode::NewRecord)].loopDepth == 2);

    CHECK(mainOf("a = 1", {.coverageLevel = 1}) ==
          "Coverage 0; LoadK r0, 1; SetGlobal r0, \"a\"; Return r0, 0");
    CHECK_THAT(mainOf("a =\n1", {.coverageLevel = 1}), Catch::StartsWith("Coverage 0; LoadK"));
    CHECK_THAT(mainOf("a =\n1", {.coverageLevel = 2}), Contains("Coverage 0; Coverage 0; LoadK"));
    // One counter is enough for a line that has no loop.
    CHECK(mainOf("a = 1", {.coverageLevel = 2}) == mainOf("a = 1", {.coverageLevel = 1}));
}

TEST_CASE("a listing shows the source") {
    const char* source = "local a = f()\r\n  return a .. '\\n'";
    CHECK(bytecode::listing(compiled(source).functions[0], source) ==
          "function (anonymous), line 1, parameters: 0 and ..., registers: 3\n"
          "    1 | local a = f()\n"
          "          @0  GetImport r0, f\n"
          "          @1  Call r0, 0, 1\n"
          "    2 | return a .. '\\n'\n"
          "          @2  Move r1, r0\n"
          "          @3  LoadK r2, \"\\010\"  ; string\n"
          "          @4  Concat r1, r1, 2  ; string\n"
          "          @5  Return r1, 1\n");
}
