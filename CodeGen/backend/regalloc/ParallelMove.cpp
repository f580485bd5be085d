// A move can run once nothing else reads its destination, and running it may free the move that
// overwrites its source. What is left after all such chains is cycles; each is cut by parking one
// source in a scratch register, while copies within memory use the scratch of the other class.
#include "regalloc/ParallelMove.h"

#include <utility>

namespace kalua::backend {

void ParallelMove::link() {
    constexpr uint32_t kWorthSorting = 8;
    if (pending_.size() < kWorthSorting) {
        for (Pending& reader : pending_) {
            for (uint32_t index = 0; index < pending_.size(); ++index) {
                if (pending_[index].move.to == reader.move.from) {
                    reader.overwriter = index;
                    ++pending_[index].readers;
                }
            }
        }
        return;
    }
    byDestination_.clear();
    for (uint32_t index = 0; index < pending_.size(); ++index)
        byDestination_.push(arena_, {pending_[index].move.to.key(), index});
    std::ranges::sort(byDestination_);
    for (Pending& reader : pending_) {
        const uint64_t key = reader.move.from.key();
        const auto found = std::ranges::lower_bound(byDestination_, std::pair(key, 0U));
        if (found != byDestination_.end() && found->first == key) {
            reader.overwriter = found->second;
            ++pending_[found->second].readers;
        }
    }
}

/// `via` is none if both scratch registers are free.
void ParallelMove::runChain(uint32_t index, Register via, List<Move>& out) {
    while (index != kNone && !pending_[index].done && pending_[index].readers == 0) {
        Pending& next = pending_[index];
        next.done = true;
        if (next.move.to.isMemory() && !next.move.from.isRegister()) {
            const Register natural =
                hasLanes(next.move.type) ? isa_.vectorScratch : isa_.generalScratch;
            next.move.via = via != kNoRegister ? via : natural;
        }
        out.push(arena_, next.move);
        index = next.overwriter;
        if (index != kNone)
            --pending_[index].readers;
    }
}

void ParallelMove::flush(List<Move>& out) {
    if (pending_.size() > 1)
        link();
    for (uint32_t index = 0; index < pending_.size(); ++index)
        runChain(index, kNoRegister, out);
    for (Pending& cut : pending_) {
        if (cut.done)
            continue;
        const bool general = isInteger(cut.move.type);
        Move park = cut.move;
        park.to = cut.move.from = Location::in(general ? isa_.generalScratch : isa_.vectorScratch);
        park.purpose = Move::Purpose::Copy;
        out.push(arena_, park);
        const uint32_t freed = std::exchange(cut.overwriter, kNone);
        --pending_[freed].readers;
        runChain(freed, general ? isa_.vectorScratch : isa_.generalScratch, out);
    }
    pending_.clear();
}

} // namespace kalua::backend
