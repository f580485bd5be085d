// Instruction selection, for every target.
//
// One walk from the last instruction to the first. An instruction becomes a node if it has an
// effect or a later node asked for its value; a node that folds an operand's computation into
// itself simply does not ask, and so dead code goes the same way. A load may be folded only into a
// user of its own epoch, a stretch of one block in which nothing writes memory or moves the frame.
// One that may trap must also pass no other effect on its way there.
#pragma once

#include "machine/Conventions.h"

#include <optional>

namespace kalua::backend {

class Selector {
public:
    Selector(Compilation& compilation, const Isa& isa, MachineFunction& machine)
        : ir_(compilation.function), isa_(isa), machine_(machine), scratch_(compilation.scratch),
          counters_(compilation.result.counters),
          facts_(scratch_.array<Facts>(ir_.instructions.size() + kLibraryRoutines)),
          sharesExtensions_(compilation.sharesExtensions), scansLinearly_(compilation.options.scansLinearly) {}

    void run();

private:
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

    // Select.cpp
    void survey();
    void shareExtension(Value extension);
    void connectBlocks();
    void collectPhis(MachineBlock& block);
    void selectInputs(const Instruction& instruction);
    void addState(const Instruction& instruction);
    void selectNode(Value value);
    void selectBlock(MachineBlock& block);
    [[noreturn]] void reject(const char* reason) const;

    // SelectMemory.cpp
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

    // SelectOperations.cpp
    uint8_t absorbableShift(Value value) const;
    bool combine(Value a, Value b);
    void selectCombined(Value a, Value b);
    void selectBinary(Value a, Value b);
    void selectAdd(Value a, Value b);
    void selectAnd(Value a, Value b);
    void selectComparison(const Instruction& compare);
    void selectTestAgainstImmediate(Value a, Value b);
    void selectTest(Value condition);
    void selectDivision(const Instruction& division);
    void selectSwitch(const Instruction& instruction);

    // SelectCalls.cpp
    void pass(Value value, Location place);
    void selectTarget(const Instruction& call, Value target);
    void selectCall(const Instruction& call, Value target, std::span<const Value> arguments);
    void selectLibraryCall(const Instruction& call);
    void selectResults(Value call, std::span<const Value> results);
    void selectRoutineCall(const Instruction& call);
    void selectReturn(const List<Value>& operands);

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
    bool sharesExtensions_;
    bool scansLinearly_;
    bool hasVectors_ = false;

    // The node being built.
    Node node_;
    uint32_t indexInBlock_ = 0;
    Address address_;
    bool mayFoldLoad_ = false;
};

} // namespace kalua::backend
