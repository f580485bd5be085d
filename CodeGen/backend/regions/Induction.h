// How values change as loops go round: induction variables, affine values and trip counts.
//
// Only the fast path is looked at. Cold blocks are taken never to run, so a phi that joins a
// fallback is its hot input, and a load is invariant unless hot code writes its alias class.
// Nothing found here is therefore a proof: it says which loops are worth a version that checks it.
//
// One answer serves every nest around a value. A loop at depth d heads a nest in which the value is
// invariant if `changes < d`, and affine if `erratic < d`. Answers are made on demand and kept, so
// the cost is the size of the expressions that are asked about.
#pragma once

#include "analysis/ControlFlow.h"

#include <optional>

namespace kalua::backend {

struct Variation {
    /// The depth of the deepest loop whose iterations change the value; 0 if there is none.
    uint32_t changes = 0;
    /// The depth of the deepest loop that changes it other than by a fixed amount each time.
    uint32_t erratic = 0;
};

/// How a counted loop decides to go round again.
struct Counting {
    Value branch;
    /// The `erratic` depth of the two sides of its test.
    uint32_t erratic = 0;
    /// What each iteration adds to the side that counts, if that is a whole constant; else 0.
    int64_t step = 0;
    /// Which operand of the comparison counts.
    uint32_t side = 0;
    /// The body is known to run no more often than this.
    std::optional<double> mostTrips;
};

class Induction {
public:
    Induction(const Function& function, const ControlFlow& flow, Arena& scratch);

    /// As seen from a block.
    Variation variationOf(Value value, BlockId user, int depth = 0);
    /// None unless the loop is counted. Ask about outer loops first.
    std::optional<Counting> count(LoopId loop);
    /// Looks through casts, and through phis that have one hot input.
    Value hotValue(Value value) const;

private:
    /// A header's phi that each iteration adds `step` to, or takes it from.
    struct Variable {
        Value start;
        Value step;
        bool subtracts = false;
    };
    /// `base + offset`; a constant has no base.
    struct Term {
        Value base;
        double offset = 0;
    };
    /// The values that the variable of a loop takes.
    struct Extent {
        Value variable;
        double low = 0;
        double high = 0;
    };
    struct Known {
        Variation variation;
        bool isSet = false;
        /// Of a phi; none until asked for.
        Value hotInput;
    };
    struct LoopState {
        /// The alias classes that its hot blocks write, those of inner loops included.
        AliasSet written = 0;
        /// The nearest loop around it that writes more of them, or none.
        LoopId writesMore;
        /// Its own blocks that may leave it, and that every hot way round passes.
        List<BlockId> exits;
        Extent extent;
    };

    void findWriters();
    void findExits(Arena& scratch);
    /// The one value that a phi has on hot edges, or else the phi itself.
    Value hotInput(Value phi) const;
    std::optional<Variable> variableOf(Value phi) const;
    Variation derive(Value value, int depth);
    Variation deriveJoin(Value phi, int depth);
    uint32_t erraticAsBound(Value value, BlockId user, int depth);
    std::optional<Counting> countBy(LoopId loop, BlockId block);
    void measure(LoopId loop, Counting& counting, Condition continues, Value counter, Value bound);
    Term termOf(Value value) const;
    std::optional<Extent> extentOf(Term term) const;

    const Function& function_;
    const ControlFlow& flow_;
    std::span<Known> known_;
    std::span<LoopState> loops_;
};

/// The number that a Constant stands for.
std::optional<double> numberOf(const Instruction& instruction);
/// Whether it is a Constant with a fraction, or one that is no number.
bool isFraction(const Instruction& instruction);

} // namespace kalua::backend
