#include "machine/OperandSelector.h"

namespace kalua::backend {

/// The load behind `value`, if the current node may perform it instead.
Value OperandSelector::foldableLoad(Value value) const {
    if (canAbsorb(value, Op::Bitcast))
        value = ir_[value].operands[0];
    if (!canAbsorb(value, Op::Load))
        return {};
    const bool foldable = isa_.hasMemoryOperands && mayFoldLoad_ &&
                          facts_[value].epoch == facts_[node_.source].epoch &&
                          !hasLanes(ir_[value].type);
    // These may read only the bytes that they use, and so miss a fault in the others.
    const bool readsPart = node_.op == Op::Truncate || testsBits(node_.condition);
    const bool faultsAlike =
        !ir_[value].mayTrap ||
        (!readsPart && facts_[value].effects + 1 == facts_[node_.source].effects);
    return foldable && faultsAlike ? value : Value();
}

/// If `value` is x + constant and the node may absorb it, moves the constant into `offset`.
bool OperandSelector::absorbOffset(Value& value, uint8_t scale, int64_t& offset) const {
    const Instruction& sum = ir_[value];
    if (sum.op != Op::Add || !staysRooted(value) ||
        (facts_[value].uses != 1 && !isFrameBase(sum.operands[0])))
        return false;
    const std::optional<int64_t> constant = integerConstant(sum.operands[1]);
    if (!constant || !fitsOffset(*constant) || !fitsOffset(offset + *constant * (1 << scale)))
        return false;
    offset += *constant * (1 << scale);
    value = sum.operands[0];
    return true;
}

bool OperandSelector::absorbScale(Value& value, uint8_t& scale) const {
    if (!canAbsorb(value, Op::ShiftLeft))
        return false;
    const int64_t count = integerConstant(ir_[value].operands[1]).value_or(-1);
    if (count < 0 || count > 3 - scale)
        return false;
    scale += count;
    value = ir_[value].operands[0];
    return true;
}

OperandSelector::Address OperandSelector::addressOf(const Instruction& access) const {
    const std::span<const Value> parts =
        std::span(access.operands).subspan(access.op == Op::Store ? 1 : 0);
    Address address{parts[0], parts.size() > 1 ? parts[1] : Value(), access.scale,
                    access.immediate};
    while (absorbOffset(address.base, 0, address.offset)) {
    }
    if (!address.index.valid()) {
        if (!canAbsorb(address.base, Op::Add))
            return address;
        const List<Value>& terms = ir_[address.base].operands;
        const bool swap = ir_[terms[0]].op == Op::ShiftLeft;
        address = {terms[swap ? 1 : 0], terms[swap ? 0 : 1], 0, address.offset};
    }
    // 32-bit arithmetic wraps where an address does not, so only that on words is absorbed.
    while (isWord(ir_[address.index].type) &&
           (absorbOffset(address.index, address.scale, address.offset) ||
            absorbScale(address.index, address.scale))) {
    }
    if (canAbsorb(address.index, Op::ZeroExtend))
        address.index = ir_[address.index].operands[0];
    const int64_t constant = integerConstant(address.index).value_or(-1);
    if (constant >= 0 && fitsOffset(constant) &&
        fitsOffset(address.offset + (constant << address.scale)))
        return {address.base, {}, 0, address.offset + (constant << address.scale)};
    return address;
}

void OperandSelector::foldLoad(Value load) {
    node_.access = ir_[load].access;
    address_ = addressOf(ir_[load]);
    add({{}, Policy::Loaded});
    mayFoldLoad_ = false;
    facts_[load].folded = true;
    node_.trapping = ir_[load].mayTrap ? load : Value();
    counters_.add("select.loadsFolded");
}

void OperandSelector::inRegisterOrMemory(Value value) {
    const Instruction& instruction = ir_[value];
    if (isFullLoad(value))
        foldLoad(foldableLoad(value));
    else if (isa_.hasMemoryOperands && !hasLanes(instruction.type) &&
             (!instruction.is(OpInfo::kFloating) || isLiteral(value)))
        add({value, Policy::Anywhere});
    else
        inRegister(value);
}

void OperandSelector::inAnyForm(Value value) {
    if (fitsImmediate(value))
        add({value, Policy::Immediate});
    else
        inRegisterOrMemory(value);
}

void OperandSelector::selectBitcast(Value source) {
    const Instruction& input = ir_[source];
    const auto holdsBoxed = [](Type type) { return type == Type::Tagged || type == Type::F64; };
    // Taking the new type early must not show the collector bits that are not yet a root.
    const bool sameRoot = holdsBoxed(input.type) && holdsBoxed(node_.type);
    if (input.op == Op::FrameSlot && sameRoot) {
        becomeFrameSlot(input);
    } else if (input.op == Op::Load && input.access == Access::Full && facts_[source].uses == 1 &&
               (sameRoot || facts_[source].epoch == facts_[node_.source].epoch)) {
        facts_[source].needed = true;
        facts_[source].loadsAs = node_.result;
        node_.op = Op::Nop;
    } else {
        add({source, Policy::Anywhere});
    }
}

void OperandSelector::becomeFrameSlot(const Instruction& slot) {
    node_.op = Op::FrameSlot;
    machine_.homes[node_.result] = {Location::Kind::Frame, static_cast<uint32_t>(slot.immediate)};
}

bool OperandSelector::selectInMemory(const Instruction& store) {
    const Op op = ir_[store.operands[0]].op;
    const bool updates =
        op == Op::Add || op == Op::Sub || op == Op::And || op == Op::Or || op == Op::Xor;
    if (!updates || !canAbsorb(store.operands[0], op) || store.access != Access::Full)
        return false;
    const List<Value>& terms = ir_[store.operands[0]].operands;
    for (uint32_t side = 0; side < (op == Op::Sub ? 1 : 2); ++side) {
        const Instruction& load = ir_[terms[side]];
        if (load.op == Op::Load && isFullLoad(terms[side]) && load.immediate == store.immediate &&
            load.scale == store.scale && load.mayTrap == store.mayTrap &&
            std::ranges::equal(load.operands, std::span(store.operands).subspan(1))) {
            node_.op = op;
            node_.form = Form::InMemory;
            facts_[terms[side]].folded = true;
            node_.trapping = load.mayTrap ? terms[side] : Value();
            immediateOrRegister(terms[1 - side]);
            counters_.add("select.loadsFolded");
            return true;
        }
    }
    return false;
}

void OperandSelector::selectStore(const Instruction& store) {
    address_ = addressOf(store);
    if (selectInMemory(store))
        return;
    Value value = store.operands[0];
    if (store.access == Access::Full && ir_[value].op == Op::Bitcast && facts_[value].uses == 1 &&
        (staysRooted(value) || isRoot(ir_[ir_[value].operands[0]].type))) {
        value = ir_[value].operands[0];
        node_.inputType = ir_[value].type;
    } else if (canAbsorb(value, Op::Truncate)) {
        value = ir_[value].operands[0];
    }
    immediateOrRegister(value);
}

void OperandSelector::addAddress() {
    const bool hasNoBase = node_.form == Form::Address && address_.base == zero_;
    add({address_.base,
         isFrameBase(address_.base) || hasNoBase ? Policy::Immediate : Policy::InRegister});
    if (address_.index.valid())
        inRegister(address_.index);
    if (isFrameBase(address_.base) && !fitsOffset(address_.offset))
        reject("the offset is outside any frame");
    node_.addressCount = address_.index.valid() ? 2 : 1;
    node_.scale = address_.scale;
    node_.offset = static_cast<int32_t>(address_.offset);
}

void OperandSelector::reject(const char* reason) const {
    throw CompileError(Failure::Lowering, '`' + print(ir_, node_.source) + "`: " + reason);
}

} // namespace kalua::backend
