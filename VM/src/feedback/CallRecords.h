// The callees of the sites that have met several. Few sites do, so they borrow records from their
// state in turn, and one whose record was taken starts another at its next change of callee.
//
// A site counts all its calls. Only a change of callee comes here, and credits the calls since the
// last change to the callee before.
#pragma once

#include "feedback/Sites.h"

namespace kalua::vm {

struct Callee {
    Proto* proto; ///< weak; null for an empty place
    uint32_t calls;
};

struct CallRecord {
    static constexpr size_t kMostCallees = 4;

    /// Only ever compared, since it may be gone.
    const CallSite* owner;
    /// The site's count of calls at its last change of callee.
    uint32_t credited;
    /// The calls of the callees that have no place.
    uint32_t others;
    std::array<Callee, kMostCallees> callees;

    void credit(Proto* proto, uint32_t calls);
    [[nodiscard]] uint64_t total() const;
};

struct CallRecords {
    /// The first is never used.
    std::array<CallRecord, UINT8_MAX + 1> all{};
    uint8_t lastLent = 0;

    /// For a call that `site` has just counted, of another function than its target.
    void noteChange(CallSite& site, Proto* callee) noexcept;
    /// That of a site that has met several callees, up to date and with the most called first.
    [[nodiscard]] CallRecord read(const CallSite& site) const;
};

} // namespace kalua::vm
