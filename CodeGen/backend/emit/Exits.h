// The places where nodes go to leave the function. Their code comes later, out of line.
#pragma once

#include "emit/CodeBuffer.h"

namespace kalua::backend {

class Exits {
public:
    struct Exit {
        Label label;
        uint32_t node;
    };

    Exits(const MachineFunction& machine, CodeBuffer& code, Arena& scratch)
        : machine_(machine), code_(code), scratch_(scratch) {}

    /// The node must be one of the function's own, not a copy.
    Label labelFor(const Node& node);
    const List<Exit>& all() const { return exits_; }

private:
    bool leavesAlike(const Node& a, const Node& b) const;

    const MachineFunction& machine_;
    CodeBuffer& code_;
    Arena& scratch_;
    List<Exit> exits_;
};

} // namespace kalua::backend
