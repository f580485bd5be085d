// What statistics add to compile time, as a ratio to compiling with none in the same run.
#include "kalua/CodeGen.h"
#include "lua.h"
#include "luacode.h"
#include "lualib.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace {

/// Leaves a function on the stack for each sample program.
void loadPrograms(lua_State* L) {
    for (const char* folder : {KALUA_SOURCE_DIR "/bench/programs", KALUA_SOURCE_DIR "/examples"}) {
        for (const auto& file : std::filesystem::directory_iterator(folder)) {
            if (file.path().extension() != ".luau")
                continue;
            const std::string source =
                (std::ostringstream() << std::ifstream(file.path()).rdbuf()).str();
            size_t size = 0;
            char* bytecode = luau_compile(source.data(), source.size(), nullptr, &size);
            lua_checkstack(L, 1);
            luau_load(L, "=program", bytecode, size, 0);
            std::free(bytecode);
        }
    }
}

double processorSeconds() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

void statisticsOverhead(benchmark::State& state) {
    constexpr unsigned kRows = kalua::FunctionStats_Enable;
    const std::array<std::pair<const char*, kalua::JitOptions>, 4> settings{{
        {"none", {}},
        {"rows", {.functionStatsFlags = kRows}},
        {"rows+remarks", {.functionStatsFlags = kRows, .recordRemarks = true}},
        {"rows+passes", {.functionStatsFlags = kRows, .recordPasses = true}},
    }};
    lua_State* main = luaL_newstate();
    luaL_openlibs(main);
    luaL_sandbox(main);
    lua_State* L = lua_newthread(main);
    luaL_sandboxthread(L);
    loadPrograms(L);

    // Each ratio is of two compilations a moment apart, and noise cannot move their median.
    std::array<std::vector<double>, settings.size()> ratios;
    size_t first = 0;
    for ([[maybe_unused]] auto round : state) {
        std::array<double, settings.size()> seconds{};
        for (int program = 1; program <= lua_gettop(L); ++program) {
            ++first;
            for (size_t turn = 0; turn < settings.size(); ++turn) {
                const size_t setting = (first + turn) % settings.size();
                const double start = processorSeconds();
                benchmark::DoNotOptimize(kalua::compileNow(L, program, settings[setting].second));
                seconds[setting] += processorSeconds() - start;
            }
        }
        for (size_t setting = 0; setting < settings.size(); ++setting)
            ratios[setting].push_back(seconds[setting] / seconds[0]);
    }
    for (size_t setting = 1; setting < settings.size(); ++setting) {
        std::ranges::sort(ratios[setting]);
        state.counters[settings[setting].first] = ratios[setting][ratios[setting].size() / 2];
    }
    lua_close(main);
}

} // namespace

BENCHMARK(statisticsOverhead)->Iterations(60)->Unit(benchmark::kMillisecond);
