#include "Tiers.h"

#include "kalua/CodeGen.h"
#include "luacodegen.h"
#include "objects/State.h"

namespace {

using Mode = Tier::Mode;

constexpr Tier kTiers[] = {
    {.flags = "--jit=off", .mode = Mode::Off},
    {.flags = "--jit=eager", .mode = Mode::Eager},
    {.flags = "--stress=steps", .mode = Mode::Auto, .takesSteps = true, .hasThread = true},
    {.flags = "--stress=steps,gc --compile-thread=off",
     .mode = Mode::Auto,
     .collectsOften = true,
     .takesSteps = true},
    {.flags = "--stress=hot", .mode = Mode::Auto, .isHot = true},
    {.flags = "--stress=hot,deopt", .mode = Mode::Auto, .isHot = true, .exitsOften = true},
    {.flags = "--stress=hot,gc,regs",
     .mode = Mode::Auto,
     .isHot = true,
     .collectsOften = true,
     .hasFewRegisters = true},
};

kalua::JitOptions optionsFor(const Tier& tier) {
    kalua::JitOptions options;
    options.mode = tier.mode == Mode::Off     ? kalua::JitMode::Off
                   : tier.mode == Mode::Eager ? kalua::JitMode::Eager
                                              : kalua::JitMode::Auto;
    options.stressTierUp = tier.isHot;
    options.stressSteps = tier.takesSteps;
    options.compileThread = tier.hasThread;
    options.stressExits = tier.exitsOften;
    options.stressCollector = tier.collectsOften;
    options.stressRegisters = tier.hasFewRegisters;
    options.functionStatsFlags = kalua::FunctionStats_Enable;
    options.verify = true;
    return options;
}

} // namespace

std::span<const Tier> allTiers() {
    return kTiers;
}

lua_State* openState(const Tier& tier, Memory& memory) {
    lua_State* L = lua_newstate(Memory::allocate, &memory);
    luaL_openlibs(L);
    kalua::configure(L, optionsFor(tier));
    return L;
}

void loadChunk(lua_State* L, std::string_view source, Report& report) {
    if (!loadSource(L, "=script", source))
        report.fail("a script does not compile", lua_tostring(L, -1));
    luau_codegen_compile(L, -1);
}

void checkHeap(lua_State* L, Report& report) {
    if (const char* fault = kalua::vm::verifyHeap(*L->global))
        report.fail(fault);
}

void closeState(lua_State* L, const Memory& memory, Report& report) {
    const kalua::LoweringStats stats = kalua::report(L).stats;
    for (const kalua::FunctionStats& function : stats.functions)
        if (!function.skipped.empty())
            report.fail("a function was skipped", function.skipped);
    if (stats.loweringErrors != 0)
        report.fail("a function could not be lowered");
    lua_close(L);
    if (memory.used != 0)
        report.fail("memory leaked", join(memory.used, " bytes"));
}
