#include "Assembler.h"
#include "kalua/CodeGen.h"
#include "luacodegen.h"
#include "support/Host.h"

#include <catch2/catch.hpp>
#include <memory>

namespace upstream_test {
namespace {

using Catch::Contains;
using State = std::unique_ptr<lua_State, decltype(&lua_close)>;

int listLocals(lua_State* L) {
    std::string list;
    for (int n = 1; const char* name = lua_getlocal(L, 1, n); ++n)
        list.append(n == 1 ? "" : ",")
            .append(name)
            .append("=")
            .append(luaL_tolstring(L, -1, nullptr));
    lua_pushstring(L, list.c_str());
    return 1;
}

State newState(const kalua::JitOptions& options = {.mode = kalua::JitMode::Off}) {
    State state(luaL_newstate(), lua_close);
    const luaL_Reg globals[] = {{"collect",
                                 [](lua_State* L) {
                                     lua_gc(L, LUA_GCCOLLECT, 0);
                                     return 0;
                                 }},
                                {"stop",
                                 [](lua_State* L) {
                                     lua_gc(L, LUA_GCSTOP, 0);
                                     return 0;
                                 }},
                                {"locals", listLocals},
                                {}};
    luaL_openlibs(state.get());
    luaL_register(state.get(), "_G", globals);
    kalua::configure(state.get(), options);
    lua_settop(state.get(), 0);
    return state;
}

bool load(lua_State* L, const std::string& bytes) {
    // In a block of its own size, where a sanitizer sees a read past its end.
    const std::vector<char> exact(bytes.begin(), bytes.end());
    return luau_load(L, "=case", exact.data(), exact.size(), 0) == 0;
}

/// What the last of some calls gives.
std::string outcomeOf(const std::string& bytes,
                      const kalua::JitOptions& options = {.mode = kalua::JitMode::Off}) {
    const State state = newState(options);
    lua_State* L = state.get();
    if (!load(L, bytes))
        return lua_tostring(L, -1);
    luau_codegen_compile(L, -1);
    for (int round = 0; round < 20; ++round) {
        lua_settop(L, 1);
        lua_pushvalue(L, 1);
        lua_pushinteger(L, 7);
        lua_pushinteger(L, 2);
        lua_pcall(L, 2, LUA_MULTRET, 0);
    }
    std::string results;
    for (int index = 2, top = lua_gettop(L); index <= top; ++index)
        results.append(index == 2 ? "" : " ").append(luaL_tolstring(L, index, nullptr));
    CHECK(kalua::report(L).counters.at("compile.faults") == 0);
    return results;
}

std::string textOf(std::string_view name) {
    const std::vector<Case> cases = readCases();
    return cases.at(std::ranges::find(cases, name, &Case::name) - cases.begin()).text;
}

} // namespace

TEST_CASE("each of upstream's opcodes does its work in every mode, or is refused") {
    const std::vector<kalua::JitOptions> modes{
        {.mode = kalua::JitMode::Off},
        {.mode = kalua::JitMode::Eager, .verify = true},
        {.stressCollector = true, .stressExits = true, .stressTierUp = true, .verify = true},
        {.instrument = {kalua::RunCount::Kind::Method, kalua::RunCount::Kind::Call,
                        kalua::RunCount::Kind::Alloc}},
    };
    for (const auto& [name, expected, text] : readCases()) {
        // Native code shows no variables.
        for (size_t mode = 0; mode < (name.starts_with("names") ? 1 : modes.size()); ++mode) {
            CAPTURE(name, mode);
            const std::string outcome = outcomeOf(assemble(text), modes[mode]);
            if (name.starts_with("refused") || expected.starts_with("case:"))
                CHECK_THAT(outcome, Contains(expected));
            else
                CHECK(outcome == expected);
        }
    }
    CHECK(unusedOpcodes().empty());
}

TEST_CASE("upstream's counters count in native code, and those in dead code are reported") {
    const State state = newState({.mode = kalua::JitMode::Eager, .verify = true});
    lua_State* L = state.get();
    REQUIRE(load(L, assemble("function frame=3\n"
                             "COVERAGE; LOADN 0 500; LOADN 1 1; LOADN 2 1; FORNPREP 0 end\n"
                             "body: COVERAGE; COVERAGE; FORNLOOP 0 body\n"
                             "end: RETURN 0 1\n"
                             "COVERAGE; RETURN 0 1")));
    luau_codegen_compile(L, -1);
    lua_pushvalue(L, -1);
    REQUIRE(lua_pcall(L, 0, 0, 0) == LUA_OK);
    CHECK(coverageOf(L) == "2=1 3=500 5=0 ");
    CHECK(kalua::report(L).stats.totalFunctions == 1);
    CHECK(kalua::report(L).stats.skippedFunctions == 0);
}

TEST_CASE("every version that is not experimental loads") {
    const std::string text = textOf("calls within calls");
    for (const int version : {3, 4, 5, 6, 7, 8, 9, 14})
        for (const int typesVersion : {1, 2, 3})
            for (const bool hasLines : {false, true})
                CHECK(outcomeOf(assemble(text, {version, typesVersion, hasLines})) == "3-2-7 3-2");
    for (const int version : {10, 11, 12, 13, 100})
        CHECK_THAT(outcomeOf(assemble(text, {version})), Contains("is experimental"));
    CHECK_THAT(outcomeOf(assemble(text, {2})), Contains("case: bytecode version 2 is too old"));
    CHECK_THAT(outcomeOf(assemble(text, {15})), Contains("case: bytecode version 15 is too new"));
    CHECK_THAT(outcomeOf(assemble(text, {14, 4})),
               Contains("types in this bytecode have version 4"));
    CHECK(outcomeOf("") == "case: bytecode is empty");
}

TEST_CASE("bytecode that is cut short or damaged is refused or loaded, and nothing worse") {
    const State state = newState();
    for (const Case& one : readCases()) {
        CAPTURE(one.name);
        const std::string whole = assemble(one.text, {9});
        for (size_t at = 1; at < whole.size(); ++at) {
            REQUIRE(!load(state.get(), whole.substr(0, at)));
            REQUIRE(lua_tostring(state.get(), -1) == std::string("case: bytecode is truncated"));
            std::string damaged = whole;
            damaged[at] = static_cast<char>(damaged[at] ^ 1 << at % 8);
            if (!load(state.get(), damaged))
                REQUIRE_THAT(lua_tostring(state.get(), -1), Contains("bytecode"));
            lua_settop(state.get(), 0);
        }
    }
}

TEST_CASE("calls may nest through all of upstream's registers") {
    std::string text = "function frame=255\n";
    for (int reg = 0; reg < 254; ++reg)
        text += "GETIMPORT " + std::to_string(reg) + " assert;";
    text += "LOADN 254 9";
    for (int reg = 254; reg-- > 0;)
        text += ";CALL " + std::to_string(reg) + " 2 2";
    for (const kalua::JitMode mode : {kalua::JitMode::Off, kalua::JitMode::Eager})
        CHECK(outcomeOf(assemble(text + ";RETURN 0 2"), {.mode = mode, .verify = true}) == "9");
}

TEST_CASE("functions that would multiply without end are refused") {
    std::string text = "function frame=1 upvalues=1\nRETURN 0 1\n";
    for (int child = 0; child < 40; ++child) {
        const std::string closure = "NEWCLOSURE 1 $" + std::to_string(child);
        text += "function frame=2 params=1 upvalues=" + std::to_string(child < 39 ? 1 : 0) + "\n";
        text.append(closure)
            .append("; CAPTURE 0 0; ")
            .append(closure)
            .append("; CAPTURE 1 0; RETURN 0 1\n");
    }
    CHECK_THAT(outcomeOf(assemble(text)), Contains("repeats its functions"));
}

TEST_CASE("what upstream's compiler leaves slow becomes what Kalua's would have made") {
    const State state = newState();
    REQUIRE(load(state.get(), assemble(R"(function frame=6 params=1
        DUPTABLE 1 {a,b}; LOADK 2 'a; LOADK 3 #1; SETTABLE 3 1 2
        LOADK 2 'b; GETGLOBAL 3 'math; GETTABLEKS 3 3 'floor; MOVE 4 0; CALL 3 2 2; SETTABLE 3 1 2
        NEWTABLE 2 0 1; LOADK 4 #2; MUL 3 4 0; SETLIST 2 3 2 1; RETURN 1 3)")));
    const kalua::JitReport report = kalua::compileNow(
        state.get(), -1, {.functionStatsFlags = kalua::FunctionStats_Enable, .listBytecode = true});
    const std::string& listing = report.code.at(0).bytecodeListing;
    CHECK_THAT(listing, Contains("math.floor, r0") && Contains("NewRecord r1, r2, 2") &&
                            Contains("KMul") && Contains("NewArray"));
    CHECK_THAT(listing, !Contains("SetIndex") && !Contains("SetList") && !Contains("GetField"));
}

TEST_CASE("vectors are guessed from their use") {
    const auto irWith = [](const std::string& library) {
        const State state = newState();
        REQUIRE(load(state.get(), assemble("function frame=3 params=2\nADD 2 0 1; RETURN 2 2\n"
                                           "function frame=3\nNEWCLOSURE 0 $0; GETIMPORT 1 " +
                                           library + ".one; MOVE 2 1; CALL 0 3 1; RETURN 0 1")));
        return kalua::compileNow(
                   state.get(), -1,
                   {.functionStatsFlags = kalua::FunctionStats_Enable, .listIr = true})
            .code.at(1)
            .irListing;
    };
    CHECK_THAT(irWith("vector"), Contains("f32x4"));
    CHECK_THAT(irWith("other"), !Contains("f32x4"));
}

} // namespace upstream_test
