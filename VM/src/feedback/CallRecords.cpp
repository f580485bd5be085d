#include "feedback/CallRecords.h"

#include <algorithm>

namespace kalua::vm {

// A newcomer takes the place of a callee with hardly any calls, so that the first few that a site
// happens to meet do not keep out those that matter.
void CallRecord::credit(Proto* proto, uint32_t calls) {
    constexpr uint32_t kNegligibleShare = 16;
    Callee* least = callees.data();
    for (Callee& callee : callees) {
        if (callee.proto == proto) {
            callee.calls += calls;
            return;
        }
        least = callee.calls < least->calls ? &callee : least;
    }
    if (least->calls > (others + uint64_t{calls}) / kNegligibleShare) {
        others += calls;
        return;
    }
    others += least->calls;
    *least = {proto, calls};
}

uint64_t CallRecord::total() const {
    uint64_t sum = others;
    for (const Callee& callee : callees)
        sum += callee.calls;
    return sum;
}

void CallRecords::noteChange(CallSite& site, Proto* callee) noexcept {
    Proto* const before = std::exchange(site.target, callee);
    if (before == nullptr) {
        site.record = 0;
        return;
    }
    const uint32_t calls = site.calls - 1;
    if (!site.metSeveral() || all[site.record].owner != &site) {
        lastLent = static_cast<uint8_t>(lastLent % UINT8_MAX + 1);
        all[lastLent] = {&site, site.metSeveral() ? calls - 1 : 0, 0, {}};
        site.record = lastLent;
    }
    CallRecord& record = all[site.record];
    record.credit(before, calls - std::exchange(record.credited, calls));
}

CallRecord CallRecords::read(const CallSite& site) const {
    if (all[site.record].owner != &site)
        return {&site, site.calls, site.calls, {}};
    CallRecord record = all[site.record];
    if (site.target != nullptr)
        record.credit(site.target, site.calls - std::exchange(record.credited, site.calls));
    std::ranges::stable_sort(record.callees, std::greater(), &Callee::calls);
    return record;
}

} // namespace kalua::vm
