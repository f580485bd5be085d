// What the operands of an allocated node mean: their constants, and where their memory is.
#pragma once

#include "machine/Isa.h"

namespace kalua::backend {

class NodeReader {
public:
    NodeReader(const Isa& isa, const MachineFunction& machine)
        : isa_(isa), machine_(machine), ir_(machine.ir) {}

    const Function& ir() const { return ir_; }
    const Instruction& sourceOf(const Node& node) const { return ir_[node.source]; }
    const MachineOperand& input(const Node& node, uint32_t index) const {
        return machine_.operands[node.firstOperand + index];
    }
    int64_t immediate(const MachineOperand& operand) const {
        const Instruction& constant = ir_[operand.value];
        return constant.type == Type::I32 ? static_cast<int32_t>(constant.immediate)
                                          : constant.immediate;
    }
    /// Whether writing `reg` would change what an input means.
    bool readsRegister(const Node& node, uint32_t index, Register reg) const;
    /// Only building a constant may change the flags.
    bool keepsFlags(Span moves) const {
        return std::ranges::none_of(
            MachineFunction::slice(machine_.moves, moves),
            [](const Move& move) { return move.from.isFloating(); });
    }
    Location homeOf(Value value) const { return machine_.homes[value]; }

    /// Where Frame or Outgoing points.
    Place frameBase(Op op) const;
    Place placeOf(Location location) const;
    Place addressOf(const Node& node) const;
    /// From the stack pointer to a C function's own stack arguments.
    void setIncomingOffset(uint32_t offset) { incomingOffset_ = offset; }

private:
    const Isa& isa_;
    const MachineFunction& machine_;
    const Function& ir_;
    uint32_t incomingOffset_ = 0;
};

/// Ends the compilation, for a node that cannot be given code.
[[noreturn]] void refuse(const Function& ir, const Node& node, const char* reason);

} // namespace kalua::backend
