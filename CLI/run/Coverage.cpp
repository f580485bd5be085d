#include "run/Coverage.h"

#include "Files.h"
#include "report/LineCounts.h"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>

namespace kalua::cli {

namespace {

/// Counts expressions as well as statements, as upstream's command does.
constexpr int kCoverageLevel = 2;

/// The kinds of `lua_getcounters`.
enum Kind : uint8_t { Runs = 1, Fallbacks = 2, Exits = 3 };

void addFunction(void* context, const char* name, int line) {
    auto& functions = static_cast<FileCounts*>(context)->functions;
    functions.push_back({functions.empty()
                             ? "<main>"
                             : fmt::format("{}:{}", name != nullptr ? name : "<anonymous>", line),
                         line});
}

void addCount(void* context, int kind, int line, uint64_t count) {
    LineCounts& counts = static_cast<FileCounts*>(context)->functions.back().lines[line];
    if (kind == Runs)
        counts.runs = std::max(counts.runs.value_or(0), count);
    else if (kind == Fallbacks)
        counts.fallbacks += count;
    else if (kind == Exits)
        counts.exits += count;
}

bool writeOrComplain(const char* path, const std::string& content, const std::string& success) {
    try {
        writeWhole(path, content);
    } catch (const std::system_error& error) {
        printFailure(error);
        return false;
    }
    fmt::print("{}\n", success);
    return true;
}

} // namespace

lua_CompileOptions Coverage::compilerOptionsFor(const Chunk& chunk) const {
    lua_CompileOptions options = options_.compilerOptions();
    options.coverageLevel = covers(chunk) ? kCoverageLevel : 0;
    return options;
}

void Coverage::add(lua_State* L, const Chunk& chunk) {
    if (covers(chunk))
        files_.push_back({chunk.name.substr(1), lua_ref(L, -1)});
}

bool Coverage::writeFiles(lua_State* L) const {
    std::vector<FileCounts> files;
    for (const auto& [path, reference] : files_) {
        lua_getref(L, reference);
        // Unlike those of `lua_getcoverage`, these counts have no limit.
        lua_getcounters(L, -1, &files.emplace_back(FileCounts{path}), addFunction, addCount);
        lua_pop(L, 1);
    }

    // The messages are upstream's, which calls a file a function in one and a module in the other.
    bool succeeded = true;
    if (options_.writesCoverage)
        succeeded &= writeOrComplain(
            "coverage.out", lcovOf(files),
            fmt::format("Coverage dump written to coverage.out ({} functions)", files.size()));
    if (options_.jit.recordCounters)
        succeeded &= writeOrComplain(
            "callgrind.out", callgrindOf(files),
            fmt::format("Counters data written to callgrind.out ({} modules)", files.size()));
    return succeeded;
}

} // namespace kalua::cli
