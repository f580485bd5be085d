// Where a value's memory is, and how it gets from there, or from nowhere, into a register.
#include "emit/Emitter.h"

namespace kalua::backend {

Place Emitter::frameBase(Op op) const {
    if (!machine_.isManaged()) {
        return {isa_.stack, alignedTo16(machine_.argumentBytes)};
    }
    return {isa_.frame, op == Op::Outgoing ? machine_.frameBytes() : 0};
}

Place Emitter::placeOf(Location location) const {
    Place place = location.kind == Location::Kind::Frame ? frameBase(Op::Frame) : Place{isa_.stack};
    place.offset +=
        location.index + (location.kind == Location::Kind::Incoming ? incomingOffset_ : 0);
    return place;
}

Place Emitter::addressOf(const Node& node) const {
    const MachineOperand& base = input(node, node.inputCount);
    Place place =
        base.policy == Policy::Immediate ? frameBase(ir_[base.value].op) : Place{base.reg};
    place.offset += node.offset;
    if (node.addressCount == 2) {
        place.index = input(node, node.inputCount + 1).reg;
        place.scale = node.scale;
    }
    return place;
}

void Emitter::emitCopy(Location to, Location from, Type type) {
    if (to.isMemory()) {
        store(placeOf(to), from.reg(), type);
    } else if (from.isMemory()) {
        load(to.reg(), placeOf(from), type);
    } else if (from.isFloating()) {
        build(to.reg(), from.floating());
    } else {
        move(to.reg(), from.reg(), type);
    }
}

void Emitter::build(Register reg, Value floating) {
    const Instruction& value = ir_[floating];
    const auto bits = static_cast<uint64_t>(value.immediate);
    if (value.op == Op::Constant) {
        return loadConstant(reg, bits, value.type, floating);
    }
    const Register work = isVector(reg) ? isa_.generalScratch : reg;
    switch (value.op) {
    case Op::Address: loadAddress(work, bits, floating); break;
    case Op::Self: addGap({.kind = Gap::Kind::Address, .reg = work, .target = entry_}); break;
    case Op::Context: move(work, isa_.context, Type::I64); break;
    case Op::Global: move(work, isa_.global, Type::I64); break;
    default: computeAddress(work, frameBase(value.op));
    }
    move(reg, work, Type::I64);
}

Label Emitter::poolEntry(uint32_t sizeClass, uint64_t bits) {
    const auto [entry, isNew] = pool_.try_emplace({sizeClass, bits});
    if (isNew) {
        entry->second = layout_.addConstant(bits, sizeClass == 16);
    }
    return entry->second;
}

} // namespace kalua::backend
