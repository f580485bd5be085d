// How a pass says why code is slower than it could be.
#pragma once

#include "Compilation.h"

namespace kalua::backend {

/// Ask first if a message takes work to write.
inline bool wantsRemarks(const Compilation& compilation) {
    return compilation.options.recordRemarks;
}

/// `line` is an instruction's. Name variables in `backticks`, and end neither text with a full
/// stop. The client adds the source and the function, and merges equal remarks.
inline void remark(Compilation& compilation, Remark::Kind kind, Origin origin, std::string message,
                   std::string advice = {}) {
    if (wantsRemarks(compilation)) {
        compilation.result.stats.remarks.push_back({.kind = kind,
                                                    .line = origin.reportedLine(),
                                                    .message = std::move(message),
                                                    .advice = std::move(advice)});
        compilation.result.remarkOrigins.push_back(origin);
    }
}

} // namespace kalua::backend
