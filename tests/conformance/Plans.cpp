// Every script that is run, and what it needs. Left out: classes, native_userdata and udata_direct,
// which test what Kalua does not have, and types, which tests upstream's type checker.
#include "Host.h"

#include <array>
#include <stdexcept>

namespace conformance {
namespace {

/// Half of upstream's limit, since values are half the size.
constexpr size_t kSmallMemory = size_t{4} << 20;

void defineMemorySwitch(lua_State* L) {
    define(
        L, "setblockallocations",
        [](lua_State* caller) {
            Run::of(caller).refuseMemory = luaL_checkboolean(caller, 1) != 0;
            return 0;
        });
}

void defineErrorSources(lua_State* L) {
    define(L, "cxxthrow", [](lua_State*) -> int { throw std::runtime_error("oops"); });
    define(L, "resumeerror", [](lua_State* caller) {
        lua_State* coroutine = lua_tothread(caller, 1);
        lua_xpush(caller, coroutine, -1);
        lua_resumeerror(coroutine, caller);
        return 0;
    });
}

void defineLightUserdata(lua_State* L) {
    define(
        L, "makelud",
        [](lua_State* caller) {
            const uintptr_t address = lua_type(caller, 1) == LUA_TNUMBER
                                          ? lua_tounsigned(caller, 1)
                                          : reinterpret_cast<uintptr_t>(lua_topointer(caller, 1));
            lua_pushlightuserdata(caller, reinterpret_cast<void*>(address));
            return 1;
        });
}

constexpr Plan alone(std::string_view script) {
    return {.script = script, .standsAlone = true};
}

constexpr std::array kPlans{
    alone("assert"),
    alone("attrib"),
    alone("bitwise"),
    alone("calls"),
    alone("clear"),
    alone("constructs"),
    alone("datetime"),
    alone("errors"),
    alone("events"),
    alone("explicit_type_instantiations"),
    alone("ifelseexpr"),
    alone("iter_fenv"),
    alone("jit_inliner"),
    alone("literals"),
    alone("locals"),
    alone("math"),
    alone("move"),
    alone("native_integer_spills"),
    alone("safeenv"),
    alone("sort"),
    alone("strconv"),
    alone("stringinterp"),
    alone("strings"),
    alone("tmerror"),
    alone("tpack"),
    alone("utf8"),

    Plan{.script = "apicalls", .finish = callThroughApi, .largestBlock = kSmallMemory},
    Plan{.script = "basic"},
    Plan{.script = "basic", .prepare = breakAtSafepoints, .resume = inspectSafepoint},
    Plan{.script = "buffers"},
    Plan{.script = "closure"},
    Plan{.script = "coroutine"},
    Plan{.script = "coverage", .prepare = defineCoverage, .coverageLevel = 2},
    Plan{.script = "cyield", .prepare = defineYieldingFunctions},
    Plan{.script = "debug"},
    Plan{.script = "debugger",
         .prepare = attachDebugger,
         .resume = inspectBreakpoint,
         .finish = checkBreakpointCount,
         .debugLevel = 2,
         .interpretOnly = true},
    Plan{.script = "debugger",
         .prepare = attachSteppingDebugger,
         .resume = inspectBreakpoint,
         .finish = checkBreakpointCount,
         .debugLevel = 2,
         .interpretOnly = true},
    Plan{.script = "exceptions", .finish = catchExceptions, .largestBlock = kSmallMemory},
    Plan{.script = "gc", .prepare = defineMemorySwitch},
    Plan{.script = "integers"},
    Plan{.script = "integers_regspill"},
    // Upstream's own test keeps its compiler from unrolling these loops too.
    Plan{.script = "interrupt", .finish = interruptLoops, .highestLevel = 1},
    Plan{.script = "iter", .prepare = defineYieldingIterator},
    Plan{.script = "native"},
    Plan{.script = "native_types", .prepare = defineVectorMethods},
    Plan{.script = "ndebug_upvalues",
         .resume = inspectNamelessUpvalue,
         .debugLevel = 0,
         .highestLevel = 0},
    Plan{.script = "pcall", .prepare = defineErrorSources, .largestBlock = kSmallMemory},
    Plan{.script = "pm"},
    Plan{.script = "tables", .prepare = defineLightUserdata},
    Plan{.script = "tmerror",
         .prepare = breakAtProtectedErrors,
         .resume = [](lua_State* L) { return lua_resumeerror(L, nullptr); },
         .finish = checkProtectedErrorCount},
    Plan{.script = "userdata", .prepare = defineInt64},
    Plan{.script = "vararg"},
    Plan{.script = "vector", .prepare = defineVectorMethods},
    Plan{.script = "vector_library"},
};

} // namespace

std::span<const Plan> plans() {
    return kPlans;
}

} // namespace conformance
