#include "emit/Exits.h"

namespace kalua::backend {

// The checks of one source operation tend to follow each other, and can share an exit.
Label Exits::labelFor(const Node& node) {
    if (exits_.empty() || !leavesAlike(machine_.nodes[exits_.back().node], node))
        exits_.push(scratch_,
                    {code_.newLabel(), static_cast<uint32_t>(&node - &machine_.nodes[0])});
    return exits_.back().label;
}

bool Exits::leavesAlike(const Node& a, const Node& b) const {
    const Instruction& first = machine_.ir[a.source];
    const Instruction& second = machine_.ir[b.source];
    return first.safepoint == second.safepoint && first.state == second.state &&
           first.mayTrap == second.mayTrap &&
           (!first.mayTrap || first.origin.line == second.origin.line) &&
           std::ranges::equal(machine_.stateOf(a), machine_.stateOf(b), {}, &MachineOperand::reg,
                              &MachineOperand::reg);
}

} // namespace kalua::backend
