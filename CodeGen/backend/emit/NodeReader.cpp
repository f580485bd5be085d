#include "emit/NodeReader.h"

namespace kalua::backend {

bool NodeReader::readsRegister(const Node& node, uint32_t index, Register reg) const {
    if (input(node, index).policy != Policy::Loaded)
        return input(node, index).reg == reg;
    const std::span<const MachineOperand> parts =
        machine_.operandsOf(node).subspan(node.inputCount, node.addressCount);
    return std::ranges::find(parts, reg, &MachineOperand::reg) != parts.end();
}

Place NodeReader::frameBase(Op op) const {
    if (!machine_.isManaged())
        return {isa_.stack, alignedTo16(machine_.argumentBytes)};
    return {isa_.frame, op == Op::Outgoing ? machine_.frameBytes() : 0};
}

Place NodeReader::placeOf(Location location) const {
    Place place = location.kind == Location::Kind::Frame ? frameBase(Op::Frame) : Place{isa_.stack};
    place.offset +=
        location.index + (location.kind == Location::Kind::Incoming ? incomingOffset_ : 0);
    return place;
}

Place NodeReader::addressOf(const Node& node) const {
    const MachineOperand& base = input(node, node.inputCount);
    Place place = base.policy == Policy::Immediate && ir_[base.value].op != Op::Constant
                      ? frameBase(ir_[base.value].op)
                      : Place{base.reg};
    place.offset += node.offset;
    if (node.addressCount == 2) {
        place.index = input(node, node.inputCount + 1).reg;
        place.scale = node.scale;
    }
    return place;
}

void refuse(const Function& ir, const Node& node, const char* reason) {
    throw CompileError(Failure::Lowering, '`' + print(ir, node.source) + "`: " + reason);
}

} // namespace kalua::backend
