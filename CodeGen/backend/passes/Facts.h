// What the branches and guards above a point have established, and which comparisons that decides.
//
// Facts are about numbered values, not about Compare instructions, so it does not matter how a
// check is spelled. An integer has a Range; a pair of values has the set of ways in which they may
// still compare. A range passes through a shift by a constant in both directions, so a check of a
// tag also settles later comparisons of the whole word. Every query takes constant time.
#pragma once

#include "passes/DominatorWalk.h"
#include "passes/Numbering.h"
#include "passes/Range.h"

namespace kalua::backend {

class Facts {
public:
    Facts(const Function& function, const ControlFlow& flow, const Numbering& numbering,
          Arena& scratch);

    /// Blocks must come in dominator preorder.
    void enter(BlockId block) { block_ = block; }

    /// From here on, the I32 `condition` is not 0 if `truth`, else 0.
    void assume(Value condition, bool truth);

    /// Whether an I32 is known to be other than 0.
    std::optional<bool> decide(Value condition);
    std::optional<bool> decide(Condition condition, Value a, Value b);

    /// Of an integer, or of the bits of a float.
    Range rangeOf(Value value, int depth = 0);

private:
    /// Bits for the ways in which two values can compare.
    using Outcomes = uint8_t;

    enum class Domain : uint8_t { Integers, Floats, BitTest };
    struct Relation {
        Value a;
        Value b;
        Domain domain;
        Outcomes outcomes;
    };
    struct Bound {
        Value value;
        Range range;
    };

    void assume(Condition condition, Value a, Value b);
    void bound(Value value, Range range);
    void assumeOrdered(Value value, int depth);
    bool isOrdered(Value value);
    Range rangeByDefinition(const Instruction& definition, int depth);
    std::optional<bool> decideByRange(Condition condition, Value value, uint64_t constant);
    /// The comparison with its operands in a fixed order, and the outcomes that make it hold.
    Relation relation(Condition condition, Value a, Value b) const;
    /// The outcomes that the operands of `relation` can still have.
    Outcomes possible(const Relation& relation);

    const Function& function_;
    const Numbering& numbering_;
    ScopedTable<Relation> relations_;
    ScopedTable<Bound> bounds_;
    BlockId block_;
};

} // namespace kalua::backend
