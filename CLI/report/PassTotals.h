// The passes of all compilations with one row for each name, which is how people read them.
// `sumPasses` keeps the runs of a pass apart, but pipelines differ, so its neighbouring rows sum
// over different functions.
#pragma once

#include "kalua/LoweringStats.h"

namespace kalua::cli {

struct PassTotal {
    std::string name;
    /// Other passes asked for it. Their bytes include its own, but their times do not.
    bool isNested = false;
    uint64_t runs = 0;
    /// By how much it changed the IR. With all that are not nested, these sum to the final size.
    int64_t instructions = 0;
    int64_t blocks = 0;
    uint64_t irBytes = 0;
    uint64_t scratchBytes = 0;
    double microseconds = 0;
    /// Of the time of all.
    double share = 0;

    template <class Visitor>
    static void forEachField(Visitor&& visit) {
        visit("name", &PassTotal::name);
        visit("isNested", &PassTotal::isNested);
        visit("runs", &PassTotal::runs);
        visit("instructions", &PassTotal::instructions);
        visit("blocks", &PassTotal::blocks);
        visit("irBytes", &PassTotal::irBytes);
        visit("scratchBytes", &PassTotal::scratchBytes);
        visit("microseconds", &PassTotal::microseconds);
        visit("share", &PassTotal::share);
    }
};

/// In the order in which they first run, and the nested ones last.
std::vector<PassTotal> totalsByPass(const LoweringStats& stats);

} // namespace kalua::cli
