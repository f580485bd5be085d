// Jumps that go forward can only skip writes, and jumps that go back can only repeat them. So where
// paths meet it is enough to forget what was written since the earliest jump to there, and at the
// head of a loop what the loop writes.
#include "upstream/Origins.h"

namespace kalua::vm::upstream {

Origins::Origins(const Body& body) : body_(body), arrivals_(body.code), origins_(body.frameSize) {
    std::vector<int> heads;
    for (int at = 0; at < std::ssize(body.code); ++at) {
        if (arrivals_.latch(at) >= 0)
            heads.push_back(at);
        if (heads.empty())
            continue;
        const bytecode::Effects effects = body.effectsAt(at);
        RegisterSet& changed = changedInLoops_[heads.back()];
        changed.add(effects.writes.view());
        changed.addRange(effects.destroysFrom, std::min<int>(effects.destroysTo, body.frameSize));
        if (arrivals_.latch(heads.back()) == at) {
            heads.pop_back();
            if (!heads.empty())
                changedInLoops_[heads.back()].add(changed.view());
        }
    }
}

int Origins::sourceOf(int reg) const {
    const Instruction* move = writerOf(reg);
    const bool isCopy = move != nullptr && move->op == Opcode::Move &&
                        origins_[move->b].since < origins_[reg].since;
    return isCopy ? move->b : reg;
}

void Origins::forget(int from, int to, int since) {
    for (int reg = from; reg < std::min<int>(to, body_.frameSize); ++reg)
        origins_[reg] = {since};
}

void Origins::enter(int at) {
    if (const int source = arrivals_.firstSource(at); source != at)
        for (Origin& origin : origins_)
            if (origin.since > source)
                origin = {at};
    if (arrivals_.latch(at) >= 0)
        changedInLoops_[at].forEach([&](int reg) { origins_[reg] = {at}; });
}

void Origins::leave(int at) {
    const bytecode::Effects effects = body_.effectsAt(at);
    forget(effects.destroysFrom, effects.destroysTo, at + 1);
    effects.writes.forEach([&](int reg) { origins_[reg] = {at + 1, true}; });
}

} // namespace kalua::vm::upstream
