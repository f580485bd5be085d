// The part of selection that gives a node its operands: which may be immediates, and which loads
// and parts of addresses it may absorb.
//
// A load may be folded only into a user of its own epoch, a stretch of one block in which nothing
// writes memory or moves the frame. One that may trap must also pass no other effect on its way.
#pragma once

#include "machine/Isa.h"

#include <optional>

namespace kalua::backend {

class OperandSelector {
protected:
    OperandSelector(Compilation& compilation, const Isa& isa, MachineFunction& machine)
        : ir_(compilation.function), isa_(isa), machine_(machine), scratch_(compilation.scratch),
          counters_(compilation.result.counters),
          facts_(scratch_.array<Facts>(ir_.instructions.size() + kLibraryRoutines)) {}

    /// Their addresses are the only values that selection may add.
    static constexpr size_t kLibraryRoutines = 2;

    struct Address {
        Value base;
        Value index{};
        uint8_t scale = 0;
        int64_t offset = 0;
    };

    struct Facts {
        uint32_t uses = 0;
        uint32_t epoch = 0;
        /// How many instructions with an effect come before it.
        uint32_t effects = 0;
        /// For a load: the Bitcast that it defines in its place.
        Value loadsAs;
        bool needed = false;
        /// A load that its user performs, so that not even a volatile one needs a node.
        bool folded = false;
    };

    Value foldableLoad(Value value) const;
    bool absorbOffset(Value& value, uint8_t scale, int64_t& offset) const;
    bool absorbScale(Value& value, uint8_t& scale) const;
    Address addressOf(const Instruction& access) const;
    void foldLoad(Value load);
    void inRegisterOrMemory(Value value);
    void inAnyForm(Value value);
    void selectBitcast(Value source);
    void becomeFrameSlot(const Instruction& slot);
    bool selectInMemory(const Instruction& store);
    void selectStore(const Instruction& store);
    void addAddress();
    [[noreturn]] void reject(const char* reason) const;

    // Questions about operands, and adding them to the current node.
    static constexpr bool fitsOffset(int64_t offset) {
        // Leaves room to add the size of a frame.
        constexpr int64_t kLimit = int64_t{1} << 30;
        return offset > -kLimit && offset < kLimit;
    }
    std::optional<int64_t> integerConstant(Value value) const {
        const Instruction& instruction = ir_[value];
        if (instruction.op != Op::Constant || !isInteger(instruction.type))
            return std::nullopt;
        return instruction.type == Type::I32 ? static_cast<int32_t>(instruction.immediate)
                                             : instruction.immediate;
    }
    bool isFrameBase(Value value) const {
        return ir_[value].op == Op::Frame || ir_[value].op == Op::Outgoing;
    }
    bool isLiteral(Value value) const {
        return ir_[value].op == Op::Constant || ir_[value].op == Op::Address;
    }
    /// Absorbing a root must not hide it from a safepoint on the way to its user.
    bool staysRooted(Value value) const {
        return !isRoot(ir_[value].type) || facts_[value].epoch == facts_[node_.source].epoch;
    }
    /// Whether `value` is an `op` that only the current node needs, and close enough to absorb.
    bool canAbsorb(Value value, Op op) const {
        return ir_[value].op == op && facts_[value].uses == 1 &&
               ir_[value].block == ir_[node_.source].block && staysRooted(value);
    }
    bool isFullLoad(Value value) const {
        const Value load = foldableLoad(value);
        return load.valid() && ir_[load].access == Access::Full;
    }
    bool fitsImmediate(Value value) const {
        const std::optional<int64_t> constant = integerConstant(value);
        return constant && isa_.fitsImmediate(node_, *constant);
    }
    void need(Value value) {
        facts_[value].needed = true;
        if (ir_[value].is(OpInfo::kFloating))
            machine_.homes[value] = {Location::Kind::Floating, value};
    }
    void add(MachineOperand operand) {
        if (operand.value.valid()) {
            need(operand.value);
            operand.value = machine_.carrierOf(operand.value);
        }
        machine_.operands.push(scratch_, operand);
    }
    void inRegister(Value value) { add({value, Policy::InRegister}); }
    void immediateOrRegister(Value value) {
        add({value, fitsImmediate(value) ? Policy::Immediate : Policy::InRegister});
    }

    Function& ir_;
    const Isa& isa_;
    MachineFunction& machine_;
    Arena& scratch_;
    Counters& counters_;
    /// Before `facts_`, since asking for it may add a value.
    Value zero_ = ir_.constant(Type::I32, 0);
    std::span<Facts> facts_;

    // The node being built.
    Node node_;
    Address address_;
    bool mayFoldLoad_ = false;
};

} // namespace kalua::backend
