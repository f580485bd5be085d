// The headers under Luau/, used as a host of upstream's would.
#include "Luau/BytecodeBuilder.h"
#include "Luau/BytecodeSummary.h"
#include "Luau/CodeGen.h"
#include "Luau/Compiler.h"
#include "kalua/CodeGen.h"
#include "lualib.h"

#include <catch2/catch.hpp>

LUAU_FASTFLAGVARIABLE(HostFlag)

namespace {

namespace CodeGen = Luau::CodeGen;
using Catch::Contains;
using Result = CodeGen::CodeGenCompilationResult;

constexpr const char* kProgram = R"(local function sum(n)
    local total = 0
    for i = 1, n do for j = 1, i do total += j end end
    return total
end
return sum(...))";

struct Host {
    Host() { luaL_openlibs(L); }
    Host(const Host&) = delete;
    Host& operator=(const Host&) = delete;
    ~Host() { lua_close(L); }

    void load(const std::string& source) const {
        const std::string bytes = Luau::compile(source);
        REQUIRE(luau_load(L, "@host.luau", bytes.data(), bytes.size(), 0) == 0);
    }
    [[nodiscard]] int call(int argument) const {
        lua_pushvalue(L, -1);
        lua_pushinteger(L, argument);
        REQUIRE(lua_pcall(L, 1, 1, 0) == LUA_OK);
        const int result = lua_tointeger(L, -1);
        lua_pop(L, 1);
        return result;
    }
    void define(const char* name, lua_CFunction function) const {
        lua_pushcfunction(L, function, name);
        lua_setglobal(L, name);
    }

    lua_State* L = luaL_newstate();
};

} // namespace

TEST_CASE_METHOD(Host, "Luau::compile takes upstream's options, and reports errors its ways") {
    const std::array<const char*, 2> libraries{"game", nullptr};
    Luau::CompileOptions options;
    options.optimizationLevel = 2;
    options.librariesWithKnownMembers = libraries.data();
    options.libraryMemberConstantCb = [](const char*, const char*, Luau::CompileConstant* value) {
        Luau::setCompileConstantNumber(value, 42);
    };
    Luau::BytecodeBuilder builder;
    builder.setDumpFlags(Luau::BytecodeBuilder::Dump_Code);
    Luau::compileOrThrow(builder, "return game.answer", options);
    CHECK(builder.getBytecode() == Luau::compile("return game.answer", options));
    CHECK_THAT(builder.dumpEverything(), Contains("LoadK r0, 42"));

    CHECK(Luau::compile("\nx =").starts_with(Luau::BytecodeBuilder::getError(":2: Expected")));
    CHECK_THROWS_MATCHES(Luau::compileOrThrow(builder, "\n  )"), Luau::ParseErrors,
                         Catch::Predicate<Luau::ParseErrors>([](const Luau::ParseErrors& errors) {
                             const Luau::Position place =
                                 errors.getErrors().at(0).getLocation().begin;
                             return place.line == 1 && place.column == 2;
                         }));
    std::string locals;
    for (int count = 0; count < 201; ++count)
        locals += "local a = f() ";
    CHECK_THROWS_AS(Luau::compileOrThrow(builder, locals), Luau::CompileError);
    CHECK(Luau::FValue<bool>::list == &FFlag::HostFlag);
}

TEST_CASE_METHOD(Host, "CodeGen::compile says what it did") {
    load(kProgram);
    CHECK(CodeGen::compile(L, -1, 0).result == Result::CodeGenNotInitialized);
    size_t logged = 0;
    CodeGen::setPerfLog(&logged, [](void* total, uintptr_t, unsigned size, const char*) {
        *static_cast<size_t*>(total) += size;
    });
    CodeGen::create(L);
    CHECK(CodeGen::compile(L, -1, CodeGen::CodeGen_OnlyNativeModules).result ==
          Result::NotNativeModule);
    CodeGen::CompilationStats stats;
    CHECK(!CodeGen::compile(L, -1, CodeGen::CompilationOptions{}, &stats).hasErrors());
    CHECK(stats.functionsCompiled == 2);
    CHECK(CodeGen::toString(CodeGen::compile(L, -1, 0).result) == "NothingToCompile");
    CHECK(call(2000) == 1335334000);
    CodeGen::setPerfLog(nullptr, nullptr);
    CHECK(logged > 0);

    for (const auto& [source, result] : {std::pair{"-- a\n--!native\nreturn", Result::Success},
                                         {"@native function f() end", Result::Success},
                                         {"--!natively\nreturn", Result::NotNativeModule},
                                         {"return '--!native '", Result::NotNativeModule}}) {
        load(source);
        CHECK(CodeGen::compile(L, -1, CodeGen::CodeGen_OnlyNativeModules).result == result);
    }
}

TEST_CASE_METHOD(Host, "CodeGen::compile records counters if it is asked to") {
    kalua::configure(L, {.mode = kalua::JitMode::Eager});
    Luau::CompileOptions covered;
    covered.coverageLevel = 1;
    const std::string bytes = Luau::compile("local a = tostring(...)\nreturn a + 1", covered);
    REQUIRE(luau_load(L, "@host.luau", bytes.data(), bytes.size(), 0) == 0);
    CodeGen::CompilationOptions options;
    options.recordCounters = GENERATE(false, true);
    CodeGen::compile(CodeGen::ModuleId{}, L, -1, options);
    for (int round = 0; round < 3; ++round)
        CHECK(call(round) == round + 1);
    uint64_t fallbacks = 0;
    lua_getcounters(
        L, -1, &fallbacks, [](void*, const char*, int) {},
        [](void* total, int kind, int line, uint64_t hits) {
            *static_cast<uint64_t*>(total) += kind == 2 && line == 2 ? hits : 0;
        });
    CHECK(fallbacks == (options.recordCounters ? 3 : 0));
}

TEST_CASE_METHOD(Host, "native code can be turned off and on, and for one function") {
    kalua::configure(L, {.mode = kalua::JitMode::Eager});
    define("isNative", [](lua_State* L) {
        if (lua_tointeger(L, 1) == 1)
            CodeGen::disableNativeExecutionForFunction(L, 1);
        lua_pushinteger(L, lua_incustomexecution(L, 1));
        return 1;
    });
    load("return (isNative(...))");
    CodeGen::compile(L, -1, 0);
    for (const bool enabled : {true, false, true}) {
        CodeGen::setNativeExecutionEnabled(L, enabled);
        CHECK(CodeGen::isNativeExecutionEnabled(L) == enabled);
        CHECK(call(0) == (enabled ? 1 : 0));
    }
    CHECK(call(1) == 1);
    CHECK(call(0) == 0);
}

TEST_CASE_METHOD(Host, "getAssembly fills upstream's statistics") {
    load(kProgram);
    CodeGen::AssemblyOptions options;
    options.target = CodeGen::AssemblyOptions::A64;
    options.includeAssembly = true;
    CodeGen::LoweringStats stats;
    CHECK_THAT(CodeGen::getAssembly(L, -1, options, &stats),
               Contains("function sum") && Contains("ldr "));
    CHECK((stats.totalFunctions == 2 && stats.blocksPostOpt > 0 && stats.functions.empty()));

    stats.functionStatsFlags =
        CodeGen::FunctionStats_Enable | CodeGen::FunctionStats_BytecodeSummary;
    options.outputBinary = true;
    const size_t bytes = CodeGen::getAssembly(L, -1, options, &stats).size();
    REQUIRE((stats.totalFunctions == 4 && stats.functions.size() == 2));
    CHECK(bytes == stats.functions[0].asmSize + stats.functions[1].asmSize);
    CHECK(stats.functions[1].bytecodeSummary.at(2).at(LOP_ADD) == 1);
}

TEST_CASE_METHOD(Host, "summarizeBytecode counts by depth") {
    load(kProgram);
    const std::vector<CodeGen::FunctionBytecodeSummary> all = CodeGen::summarizeBytecode(L, -1, 1);
    REQUIRE(all.size() == 2);
    CHECK(
        (all[0].getName() == "sum" && all[0].getSource() == "host.luau" && all[0].getLine() == 1));
    CHECK((all[0].getCount(0, LOP_FORNPREP) == 1 && all[0].getCount(1, LOP_FORNLOOP) == 2));
    CHECK(all[1].getCounts(1) == std::vector<unsigned>(LOP__COUNT));
}

TEST_CASE("upstream's names for opcodes lead to Kalua's columns") {
    const std::vector<std::string_view> names = kalua::opcodeNames();
    CHECK(names.size() == LOP__COUNT);
    // clang-format off
    for (const auto& [op, name] : std::vector<std::pair<LuauOpcode, std::string_view>>{
            {LOP_MOVE, "Move"}, {LOP_LOADNIL, "LoadNil"}, {LOP_LOADB, "LoadBool"},
            {LOP_LOADK, "LoadK"}, {LOP_GETGLOBAL, "GetGlobal"}, {LOP_SETGLOBAL, "SetGlobal"},
            {LOP_GETIMPORT, "GetImport"}, {LOP_GETUPVAL, "GetUpvalue"},
            {LOP_SETUPVAL, "SetUpvalueCell"}, {LOP_GETTABLEKS, "GetField"},
            {LOP_SETTABLEKS, "SetField"}, {LOP_GETTABLE, "GetIndex"}, {LOP_SETTABLE, "SetIndex"},
            {LOP_GETTABLEN, "GetIndexN"}, {LOP_SETTABLEN, "SetIndexN"},
            {LOP_NAMECALL, "GetMethod"}, {LOP_DUPTABLE, "NewRecord"}, {LOP_NEWTABLE, "NewArray"},
            {LOP_SETLIST, "SetList"}, {LOP_NEWCLOSURE, "Closure"},
            {LOP_DUPCLOSURE, "SharedClosure"}, {LOP_ADD, "Add"}, {LOP_SUB, "Sub"},
            {LOP_MUL, "Mul"}, {LOP_DIV, "Div"}, {LOP_IDIV, "FloorDiv"}, {LOP_MOD, "Mod"},
            {LOP_POW, "Pow"}, {LOP_ADDK, "AddK"}, {LOP_SUBK, "SubK"}, {LOP_MULK, "MulK"},
            {LOP_DIVK, "DivK"}, {LOP_IDIVK, "FloorDivK"}, {LOP_MODK, "ModK"}, {LOP_POWK, "PowK"},
            {LOP_SUBRK, "KSub"}, {LOP_DIVRK, "KDiv"}, {LOP_MINUS, "Negate"}, {LOP_NOT, "Not"},
            {LOP_LENGTH, "Length"}, {LOP_CONCAT, "Concat"}, {LOP_JUMP, "Jump"},
            {LOP_JUMPBACK, "Loop"}, {LOP_JUMPIF, "JumpIf"}, {LOP_JUMPIFNOT, "JumpIfNot"},
            {LOP_JUMPIFEQ, "JumpEq"}, {LOP_JUMPIFNOTEQ, "JumpNotEq"}, {LOP_JUMPIFLT, "JumpLt"},
            {LOP_JUMPIFNOTLT, "JumpNotLt"}, {LOP_JUMPIFLE, "JumpLe"},
            {LOP_JUMPIFNOTLE, "JumpNotLe"}, {LOP_FORNPREP, "ForPrepare"},
            {LOP_FORNLOOP, "ForLoop"}, {LOP_FORGPREP, "IterPrepare"}, {LOP_FORGLOOP, "IterNext"},
            {LOP_FASTCALL, "Builtin"}, {LOP_CALL, "Call"}, {LOP_RETURN, "Return"},
            {LOP_GETVARARGS, "Vararg"}, {LOP_COVERAGE, "Coverage"}})
        CHECK(names.at(op) == name);
    // clang-format on
}
