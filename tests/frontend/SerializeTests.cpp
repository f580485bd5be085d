#include "Support.h"
#include "bytecode/Serialize.h"
#include "luacode.h"

#include <cstdlib>

using namespace kalua::vm;
using namespace kalua::vm::test;
using Catch::Contains;

namespace {

constexpr std::string_view kProgram = "local n = ... n += 1 export function f(a: number) "
                                      "return {x = n, y = 2i}, math.abs(a) == true, 'a\\0b' end";

std::string hostCompile(std::string_view source, lua_CompileOptions* options = nullptr) {
    size_t size = 0;
    char* bytes = luau_compile(source.data(), source.size(), options, &size);
    std::string copy(bytes, size);
    std::free(bytes);
    return copy;
}

std::string refusalOf(std::string_view bytes) {
    const auto result = bytecode::deserialize(bytes);
    return std::holds_alternative<std::string>(result) ? std::get<std::string>(result) : "accepted";
}

} // namespace

TEST_CASE("a module survives the trip through bytes") {
    const bytecode::Module original = compiled(kProgram);
    const auto copy = std::get<bytecode::Module>(bytecode::deserialize(hostCompile(kProgram)));
    CHECK(bytecode::listing(copy, kProgram) == bytecode::listing(original, kProgram));
    CHECK(findBrokenInvariant(copy).empty());
    CHECK(copy.usesExport);
    CHECK(copy.functions[0].upvalueNames == std::vector<std::string>{"n"});
    CHECK(copy.functions[0].captures.at(0).isCell);
    CHECK(copy.functions[0].parameterHints == std::vector{TypeHint::Number});
}

TEST_CASE("truncated, damaged and foreign bytecode is refused") {
    const std::string bytes = hostCompile(kProgram);
    for (size_t at = 0; at < bytes.size(); ++at) {
        std::string damaged = bytes;
        damaged[at] ^= 0x40;
        REQUIRE_THAT(refusalOf(damaged), Contains("recompile"));
        REQUIRE_THAT(refusalOf(bytes.substr(0, at)), Contains("recompile"));
    }
    CHECK_THAT(refusalOf(bytes + '\0'), Contains("damaged"));
    CHECK_THAT(refusalOf("\x06\x03\x01\x05print"), Contains("not Kalua bytecode"));
}

TEST_CASE("a compile error travels as bytecode") {
    const std::string bytes = hostCompile("\nbreak");
    CHECK(bytes[0] == '\0');
    CHECK(refusalOf(bytes) == ":2: break statement must be inside a loop");
}

TEST_CASE("a host's options reach the compiler") {
    const char* const libraries[] = {"Game", nullptr};
    const char* const mutableGlobals[] = {"state", nullptr};
    lua_CompileOptions options{};
    options.optimizationLevel = 2;
    options.vectorLib = "Vector3";
    options.vectorCtor = "new";
    options.mutableGlobals = mutableGlobals;
    options.librariesWithKnownMembers = libraries;
    options.libraryMemberConstantCb = [](const char*, const char* member,
                                         lua_CompileConstant* constant) {
        if (member == std::string_view("up"))
            luau_set_compile_constant_vector(constant, 0, 1, 0, 0);
        else if (member == std::string_view("name"))
            luau_set_compile_constant_string(constant, "quest", 5);
    };
    const auto module = std::get<bytecode::Module>(bytecode::deserialize(hostCompile(
        "return Game.up, #Game.name, Game.other, Other.up, state, (Vector3.new())", &options)));
    CHECK(module.debugLevel == 0);
    CHECK(codeOf(module.functions[0]) ==
          "LoadK r0, vector(0, 1, 0); LoadK r1, 5; GetImport r2, Game.other; "
          "GetImport r3, Other.up; GetGlobal r4, \"state\"; GetImport r5, Vector3.new; "
          "Builtin r5, vector.create; Call r5, 0, 1; Return r0, 6");
}
