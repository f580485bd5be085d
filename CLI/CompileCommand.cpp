#include "Commands.h"
#include "Files.h"
#include "SourceText.h"
#include "State.h"
#include "report/Reports.h"

#include "lualib.h"

#include <fmt/core.h>

namespace kalua::cli {

namespace fs = std::filesystem;

namespace {

std::vector<fs::path> sourcesNamedBy(const fs::path& argument) {
    std::error_code unreadable;
    if (!fs::is_directory(argument, unreadable))
        return {argument};
    std::vector<fs::path> sources = sourcesIn(argument);
    if (sources.empty())
        throw std::runtime_error("no .luau or .lua file in " + argument.string());
    return sources;
}

/// Adds the file's functions to `total`, or says why it cannot and returns false.
bool compileFile(const fs::path& file, const Options& options, JitReport& total) try {
    std::string source = readSource(file);

    // Each file gets the state that a script starts in, so it compiles as it would in a run.
    OwnedState state = newState();
    lua_State* L = state.get();
    luaL_sandbox(L);
    luaL_sandboxthread(L);
    if (!loadSource(L, source, chunkName(file), options.compiler)) {
        printError(toText(L, -1));
        return false;
    }

    SourceText sources(options);
    sources.add(chunkName(file), source);
    total += compileNow(L, -1, sources.jitOptions());
    return true;
} catch (const std::system_error& error) {
    printFailure(error);
    return false;
}

} // namespace

ExitStatus compileCommand(const Options& options) {
    JitReport total;
    total.stats.functionStatsFlags = options.jit.functionStatsFlags;

    bool succeeded = true;
    for (const std::string& argument : options.files) {
        try {
            for (const fs::path& file : sourcesNamedBy(argument))
                succeeded &= compileFile(file, options, total);
        } catch (const std::runtime_error& error) {
            printFailure(error);
            succeeded = false;
        }
    }

    if (options.wantsReports())
        writeReports(total, options, stdout);
    else if (total.stats.totalFunctions != 0)
        fmt::print("{}\n", summaryLine(total.stats, options.jit.target));
    return succeeded ? ExitStatus::Success : ExitStatus::Failure;
}

} // namespace kalua::cli
