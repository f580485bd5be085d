#include "code/FunctionData.h"

#include "bytecode/Effects.h"

#include <algorithm>

namespace kalua::jit {

namespace {

std::vector<LoopNest> findNests(const vm::Proto* proto) {
    std::vector<LoopNest> nests;
    for (int pc = 0; pc < std::ssize(proto->code); ++pc) {
        if (!vm::bytecode::hasJump(proto->opcodes[pc]) || proto->code[pc].d >= 0)
            continue;
        LoopNest nest{pc + 1 + proto->code[pc].d, pc};
        for (; !nests.empty() && nests.back().last >= nest.first; nests.pop_back())
            nest.first = std::min(nest.first, nests.back().first);
        nests.push_back(nest);
    }
    return nests;
}

} // namespace

int32_t fewestCallsLeft(const vm::Proto* proto) {
    constexpr int32_t kDeepestBulkyCall = 1000;
    const bool isBulky = dataOf(proto) != nullptr && dataOf(proto)->hasBulkyFrames;
    return std::max<int32_t>(vm::kMaxInlineDepth, isBulky ? LUAI_MAXCALLS - kDeepestBulkyCall : 0);
}

LoopNest* nestAround(const vm::Proto* proto, int instruction) {
    std::optional<std::vector<LoopNest>>& nests = dataOf(proto)->nests;
    if (!nests)
        nests = findNests(proto);
    const auto found = std::ranges::lower_bound(*nests, instruction, {}, &LoopNest::last);
    return found != nests->end() && found->contains(instruction) ? &*found : nullptr;
}

Account& accountOf(const vm::Proto* proto, int loopEntry) {
    return loopEntry < 0 ? dataOf(proto)->account : nestAround(proto, loopEntry)->account;
}

NativeCode* currentCode(const vm::Proto* proto, int loopEntry) {
    for (const std::unique_ptr<NativeCode>& code : dataOf(proto)->versions)
        if (code->isCurrent() && code->loopEntry == loopEntry)
            return code.get();
    return nullptr;
}

NativeCode* currentCodeIn(const vm::Proto* proto, const LoopNest& nest) {
    NativeCode* best = nullptr;
    for (const std::unique_ptr<NativeCode>& code : dataOf(proto)->versions)
        if (code->isCurrent() && nest.contains(code->loopEntry) &&
            (best == nullptr || code->step == Step::Full))
            best = code.get();
    return best;
}

} // namespace kalua::jit
