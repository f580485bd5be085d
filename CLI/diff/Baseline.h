// A JSON report, read back. Only the figures are kept, by name, so that the fields of an earlier or
// a later release need no code here.
#pragma once

#include "Path.h"

#include <cstdint>
#include <map>
#include <string>

namespace kalua::cli {

using Figures = std::map<std::string, int64_t>;

struct Baseline {
    struct Function {
        std::string skipped;
        int64_t version = 0;
        Figures figures;
    };

    std::string target;
    /// The last version of each, by id.
    std::map<std::string, Function> functions;
    /// The counters, and the totals that are no sum over functions.
    Figures counts;
};

/// Whether a number in a function's row measures its code, and not where or when that was made.
bool isFigure(std::string_view field);

/// Throws an exception that names the file and what is wrong with it.
Baseline readBaseline(const Path& file);

} // namespace kalua::cli
