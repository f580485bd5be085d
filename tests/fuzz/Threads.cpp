// One state on each of several threads, all compiling and running at once. It is a program of its
// own so that a build with ThreadSanitizer needs nothing else.
#include "kalua/CodeGen.h"
#include "luacodegen.h"
#include "support/Host.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <thread>
#include <vector>

namespace {

constexpr std::string_view kWork = R"(
    local Point = {} Point.__index = Point
    function Point.new(x) return setmetatable({ x = x }, Point) end
    function Point:moved(step) return Point.new(self.x + step) end
    local count = coroutine.wrap(function() for i = 1, math.huge do coroutine.yield(i) end end)
    local point, names, items = Point.new(0), {}, table.create(500, 1)
    for i = 1, 3000 do
        point = point:moved(count())
        names[("%d"):format(i % 50):gsub("%d", "<%0>")] = math.random()
        pcall(error, i)
    end
    for i = 1, #items do items[i] *= 2 end
    table.sort(items, function(a, b) return a > b end)
    return `{point.x} {items[500]} {os.date("!%Y", 0)}`
)";

bool givesTheAnswer(kalua::JitMode mode) {
    lua_State* L = luaL_newstate();
    luaL_openlibs(L);
    kalua::configure(L, {.mode = mode,
                         .functionStatsFlags = kalua::FunctionStats_Enable,
                         .compileThread = true,
                         .stressSteps = true});
    bool isRight = loadSource(L, "=work", kWork);
    luau_codegen_compile(L, -1);
    isRight = isRight && lua_pcall(L, 0, 1, 0) == LUA_OK &&
              std::string_view(lua_tostring(L, -1)) == "4501500 2 1970" &&
              kalua::report(L).stats.functions.empty() == (mode == kalua::JitMode::Off);
    lua_close(L);
    return isRight;
}

} // namespace

int main() {
    using enum kalua::JitMode;
    constexpr std::array modes{Off, Off, Auto, Auto, Eager, Eager};
    std::array<bool, modes.size()> outcomes{};
    {
        std::vector<std::jthread> threads(modes.size());
        for (size_t index = 0; index < modes.size(); ++index)
            threads[index] =
                std::jthread([&, index] { outcomes[index] = givesTheAnswer(modes[index]); });
    }
    const auto failed = std::ranges::count(outcomes, false);
    std::printf("%td of %zu states went wrong\n", failed, outcomes.size());
    return failed == 0 ? 0 : 1;
}
