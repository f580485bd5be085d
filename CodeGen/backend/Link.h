// Joins compiled functions into one position-independent piece, in which they call each other.
#pragma once

#include "Compile.h"

namespace kalua::backend {

struct LinkedCode {
    /// By symbol. Their own `code` has moved into the whole.
    std::vector<CompileResult> functions;
    /// Where each starts.
    std::vector<uint32_t> offsets{};
    std::vector<uint8_t> code{};
    /// These have moved here too.
    std::vector<Frames> frames{};

    struct Trap {
        uint32_t symbol;
        const TrapSite* site;
    };
    /// Neither allocates nor locks.
    std::optional<Trap> trapAt(uint32_t offset) const noexcept;
};

/// All must have compiled, and each Link must name one of them. Throws a LimitError for more code
/// than `kLargestModule`.
LinkedCode link(std::vector<CompileResult> functions, Target target);

} // namespace kalua::backend
