// The fast mode's choice of places: linear scan in its first form (Poletto and Sarkar).
//
// A value has one interval, without holes, and one place for all of it: a register or a slot. So
// edges need moves for their phis alone. When registers are short, the value with the fewest uses
// for its length goes to a slot. A few temporaries are kept back, for the inputs and results of a
// node that are in slots, and for a value that only the next node reads.
//
// Cost: a constant for each operand, and the number of registers for each value that lives longer.
#pragma once

#include "machine/Isa.h"

namespace kalua::backend {

struct Interval {
    /// Positions as in Liveness.h. The end is not included.
    uint32_t start = 0;
    uint32_t end = 0;
    /// Of its definition and uses, those in loops counting for more.
    uint32_t weight = 0;
    uint32_t block = UINT32_MAX;
    /// The phi that it flows into, or else an input whose place would save a move.
    Value partner;
    /// None for a slot. For a phi that is not placed yet, where an input is.
    Register reg = kNoRegister;
    /// It goes from one node to the next in a temporary.
    bool isPassing = false;
    /// Calls overwrite some registers while it lives.
    bool crossesCall = false;
};

/// An operand with no value has the last, which is spare. That is cheaper than a branch.
inline Interval& intervalOf(std::span<Interval> intervals, const MachineOperand& operand) {
    return intervals[std::min<size_t>(operand.value, intervals.size() - 1)];
}

/// Gives the intervals by value, fills `homes`, `usedRegisters` and `spillBytes`, and counts
/// spills. It gives none and changes nothing for a managed frame, which needs its roots, for a
/// cycle that is no loop, and where the lack of holes may have cost many slots.
std::span<Interval> placeByLinearScan(Compilation& compilation, const Isa& isa,
                                      MachineFunction& machine);

} // namespace kalua::backend
