#include "emit/CodeLayout.h"

#include <cstring>

namespace kalua::backend {

Label CodeLayout::addConstant(uint64_t bits, bool isVector) {
    poolAlignment_ = std::max(poolAlignment_, isVector ? 16U : 8U);
    if (isVector && pool_.size() % 2 != 0)
        pool_.push(arena_, 0);
    labels_.push(arena_, {pool_.size() * 8, kInPool});
    pool_.push(arena_, bits);
    if (isVector)
        pool_.push(arena_, bits);
    return Label(labels_.size() - 1);
}

Label CodeLayout::addJumpTable(std::span<const Label> targets) {
    poolAlignment_ = std::max(poolAlignment_, 8U);
    labels_.push(arena_, {pool_.size() * 8, kInPool});
    for (const Label target : targets) {
        tableEntries_.push(arena_, pool_.size());
        pool_.push(arena_, target);
    }
    return Label(labels_.size() - 1);
}

void CodeLayout::place(uint32_t codeBytes) {
    for (uint32_t index = 0; index < gaps_.size(); ++index) {
        Gap& gap = gaps_[index];
        if (gap.kind == Gap::Kind::Align)
            gap.size = (0 - (gap.at + shifts_[index])) & (gap.code - 1U);
        shifts_[index + 1] = shifts_[index] + gap.size;
    }
    poolStart_ = (codeBytes + shifts_.back() + poolAlignment_ - 1) & ~(poolAlignment_ - 1);
}

int64_t CodeLayout::distance(uint32_t gap) const {
    return gaps_[gap].target.valid()
               ? int64_t{offsetOf(gaps_[gap].target)} - (gaps_[gap].at + shifts_[gap])
               : 0;
}

CodeLayout::Result CodeLayout::finish(std::span<const uint8_t> code, std::vector<uint8_t>& out,
                                      std::vector<Link>& links) {
    shifts_ = arena_.array<uint32_t>(gaps_.size() + 1);
    // Branches only grow, so this ends. One that grows can push the next out of range, a round at a
    // time; from the fourth round on, a margin that doubles cuts such chains short.
    constexpr int kExactRounds = 4;
    bool grew = true;
    for (int round = 0; grew; ++round) {
        place(static_cast<uint32_t>(code.size()));
        grew = false;
        const int64_t margin =
            round < kExactRounds ? 0 : int64_t{16} << std::min(round - kExactRounds, 24);
        for (uint32_t index = 0; index < gaps_.size(); ++index) {
            Gap& gap = gaps_[index];
            if (gap.kind != Gap::Kind::Align) {
                const int64_t reach = distance(index);
                grew |= encoding_.size(gap, reach) > gap.size;
                if (grew) {
                    gap.size = std::max(
                        gap.size, encoding_.size(gap, reach + (reach < 0 ? -margin : margin)));
                }
            }
        }
    }

    Result result{.bytes = static_cast<uint32_t>(code.size() + shifts_.back())};
    out.resize(poolStart_ + pool_.size() * sizeof(uint64_t));
    for (const uint32_t entry : tableEntries_) {
        const Label target(static_cast<uint32_t>(pool_[entry]));
        pool_[entry] = offsetOf(target) - (poolStart_ + entry * sizeof(uint64_t));
    }
    if (!pool_.empty())
        std::memcpy(&out[poolStart_], pool_.begin(), pool_.size() * sizeof(uint64_t));
    uint32_t copied = 0;
    uint8_t* next = out.data();
    for (uint32_t index = 0; index < gaps_.size(); ++index) {
        const Gap& gap = gaps_[index];
        next = std::copy(code.begin() + copied, code.begin() + gap.at, next);
        copied = gap.at;
        result.instructions += encoding_.write(gap, distance(index), next);
        if (gap.isLink()) {
            links.push_back({static_cast<uint32_t>(next - out.data()), gap.symbol,
                             gap.kind == Gap::Kind::Call   ? Link::Kind::Call
                             : gap.kind == Gap::Kind::Jump ? Link::Kind::Jump
                                                           : Link::Kind::Address,
                             gap.reg});
        } else if (gap.kind != Gap::Kind::Align && gap.size > encoding_.size(gap, 0)) {
            ++result.longBranches;
        }
        next += gap.size;
    }
    std::copy(code.begin() + copied, code.end(), next);
    return result;
}

} // namespace kalua::backend
