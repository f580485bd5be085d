#pragma once

#include "machine/Isa.h"

namespace kalua::backend {

/// Puts moves that are meant to happen at once into an order in which they can run one by one.
class ParallelMove {
public:
    ParallelMove(const Isa& isa, Arena& arena) : isa_(isa), arena_(arena) {}

    /// No two moves may have the same destination.
    void add(const Move& move) {
        if (move.to != move.from)
            pending_.push(arena_, {move});
    }

    /// Appends the moves added so far to `out`, and forgets them.
    void flush(List<Move>& out);

private:
    static constexpr uint32_t kNone = UINT32_MAX;

    struct Pending {
        Move move;
        /// The move that overwrites this one's source.
        uint32_t overwriter = kNone;
        /// The moves that have yet to read this one's destination.
        uint32_t readers = 0;
        bool done = false;
    };

    void link();
    void runChain(uint32_t index, Register via, List<Move>& out);

    const Isa& isa_;
    Arena& arena_;
    List<Pending> pending_;
    List<std::pair<uint64_t, uint32_t>> byDestination_;
};

} // namespace kalua::backend
