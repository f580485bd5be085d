#pragma once

#include "Chunk.h"
#include "Options.h"

#include <string>
#include <vector>

namespace kalua::cli {

/// The files of a run, for `--coverage` and `--counters`. Without those it does nothing.
class Coverage {
public:
    explicit Coverage(const Options& options) : options_(options) {}

    lua_CompileOptions compilerOptionsFor(const Chunk& chunk) const;
    /// The chunk has just been loaded, and its function is on top of the stack.
    void add(lua_State* L, const Chunk& chunk);

    /// Writes what was asked for. Gives false, having said why, if any of it could not be written.
    bool writeFiles(lua_State* L) const;

private:
    struct File {
        std::string path;
        int reference; ///< to its function, which so outlives the run
    };

    /// Other chunks have no file in which a reader of the counts could find their lines.
    bool covers(const Chunk& chunk) const { return isWanted() && chunk.isFile; }
    bool isWanted() const { return options_.writesCoverage || options_.jit.recordCounters; }

    const Options& options_;
    std::vector<File> files_;
};

} // namespace kalua::cli
