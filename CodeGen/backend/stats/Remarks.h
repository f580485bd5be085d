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
inline void remark(Compilation& compilation, Remark::Kind kind, uint32_t line, std::string message,
                   std::string advice = {}) {
    if (wantsRemarks(compilation)) {
        compilation.result.stats.remarks.push_back({.kind = kind,
                                                    .line = line == 0 ? -1 : static_cast<int>(line),
                                                    .message = std::move(message),
                                                    .advice = std::move(advice)});
    }
}

} // namespace kalua::backend
