// Instruction selection, for every target.
//
// One walk from the last instruction to the first. An instruction becomes a node if it has an
// effect or a later node asked for its value; a node that folds an operand's computation into
// itself simply does not ask, and so dead code goes the same way. A load may be folded only into a
// user of its own epoch, a stretch of one block in which nothing writes memory or moves the frame.
#include "machine/Select.h"

#include <optional>
#include <utility>

namespace kalua::backend {
namespace {

struct Address {
    Value base;
    Value index{};
    uint8_t scale = 0;
    int64_t offset = 0;
};

bool fitsOffset(int64_t offset) {
    // Leaves room to add the size of a frame.
    constexpr int64_t kLimit = int64_t{1} << 30;
    return offset > -kLimit && offset < kLimit;
}

class Selector {
public:
    Selector(Compilation& compilation, const Isa& isa, MachineFunction& machine)
        : ir_(compilation.function), isa_(isa), machine_(machine), scratch_(compilation.scratch),
          counters_(compilation.result.counters),
          facts_(scratch_.array<Facts>(ir_.instructions.size())) {}

    void run() {
        const std::span<const BlockId> order = machine_.flow.order();
        machine_.blocks = scratch_.array<MachineBlock>(order.size());
        machine_.homes = scratch_.array<Location>(facts_.size());
        survey();
        connectBlocks();
        for (size_t position = order.size(); position-- > 0;) {
            selectBlock(machine_.blocks[position]);
        }
        std::ranges::reverse(machine_.nodes);
        const uint32_t count = machine_.nodes.size();
        for (MachineBlock& block : machine_.blocks) {
            block.nodes = {count - block.nodes.end, count - block.nodes.begin};
        }
    }

private:
    struct Facts {
        uint32_t uses = 0;
        uint32_t epoch = 0;
        /// For a load: the Bitcast that it defines in its place.
        Value loadsAs;
        bool needed = false;
        /// A load that its user performs, so that not even a volatile one needs a node.
        bool folded = false;
    };

    // Before the walk.

    void survey() {
        uint32_t epoch = 0;
        uint32_t instructions = 0;
        uint32_t operands = 0;
        const auto use = [&](Value value) {
            ++facts_[value].uses;
            ++operands;
        };
        for (const BlockId block : machine_.flow.order()) {
            ++epoch;
            instructions += ir_[block].instructions.size();
            for (const Value value : ir_[block].instructions) {
                const Instruction& instruction = ir_[value];
                epoch += instruction.isVolatile && instruction.op == Op::Load ? 1 : 0;
                facts_[value].epoch = epoch;
                epoch += instruction.is(OpInfo::kWrites) || instruction.is(OpInfo::kCall) ? 1 : 0;
                std::ranges::for_each(instruction.operands, use);
                ir_.forEachStateValue(instruction.state, use);
                const Value carrier = instruction.op == Op::Store ? instruction.operands[0] : value;
                hasVectors_ |= hasLanes(ir_[carrier].type);
            }
        }
        machine_.nodes.reserve(scratch_, instructions);
        machine_.operands.reserve(scratch_, operands + instructions / 4);
    }

    void connectBlocks() {
        const ControlFlow& flow = machine_.flow;
        machine_.edges.reserve(scratch_, machine_.blocks.size() * 2);
        for (const BlockId id : flow.order()) {
            MachineBlock& block = machine_.blocks[flow.position(id)];
            block.id = id;
            block.cold = flow.isCold(id);
            block.incoming.begin = machine_.edges.size();
            for (uint32_t input = 0; input < ir_[id].predecessors.size(); ++input) {
                const BlockId source = ir_[id].predecessors[input];
                if (flow.isReachable(source)) {
                    MachineBlock& from = machine_.blocks[flow.position(source)];
                    const List<BlockId>& targets = ir_[source].successors;
                    const bool second =
                        targets[0] != id || (from.successorCount == 1 && targets[1] == id);
                    from.outgoing[second ? 1 : 0] = machine_.edges.size();
                    ++from.successorCount;
                    machine_.edges.push(scratch_,
                                        {flow.position(source), flow.position(id), input});
                }
            }
            block.incoming.end = machine_.edges.size();
            collectPhis(block);
        }
    }

    void collectPhis(MachineBlock& block) {
        block.phis.begin = machine_.phis.size();
        for (const Value value : ir_[block.id].instructions) {
            const Instruction& instruction = ir_[value];
            if (instruction.op != Op::Phi && instruction.op != Op::Parameter) {
                break;
            }
            if (facts_[value].uses != 0) {
                machine_.phis.push(scratch_, value);
                for (const Edge& edge : machine_.edgesInto(block)) {
                    need(instruction.operands[edge.phiInput]);
                }
            }
        }
        block.phis.end = machine_.phis.size();
    }

    // Questions about operands.

    std::optional<int64_t> integerConstant(Value value) const {
        const Instruction& instruction = ir_[value];
        if (instruction.op != Op::Constant || !isInteger(instruction.type)) {
            return std::nullopt;
        }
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

    /// The load behind `value`, if the current node may perform it instead.
    Value foldableLoad(Value value) const {
        if (canAbsorb(value, Op::Bitcast)) {
            value = ir_[value].operands[0];
        }
        const bool foldable =
            isa_.hasMemoryOperands && mayFoldLoad_ && canAbsorb(value, Op::Load) &&
            facts_[value].epoch == facts_[node_.source].epoch && !hasLanes(ir_[value].type);
        return foldable ? value : Value();
    }

    bool isFullLoad(Value value) const {
        const Value load = foldableLoad(value);
        return load.valid() && ir_[load].access == Access::Full;
    }

    bool fitsImmediate(Value value) const {
        const std::optional<int64_t> constant = integerConstant(value);
        return constant && isa_.fitsImmediate(node_, *constant);
    }

    /// If `value` is x + constant and the node may absorb it, moves the constant into `offset`.
    bool absorbOffset(Value& value, uint8_t scale, int64_t& offset) const {
        const Instruction& sum = ir_[value];
        if (sum.op != Op::Add || !staysRooted(value) ||
            (facts_[value].uses != 1 && !isFrameBase(sum.operands[0]))) {
            return false;
        }
        const std::optional<int64_t> constant = integerConstant(sum.operands[1]);
        if (!constant || !fitsOffset(*constant) || !fitsOffset(offset + *constant * (1 << scale))) {
            return false;
        }
        offset += *constant * (1 << scale);
        value = sum.operands[0];
        return true;
    }

    bool absorbScale(Value& value, uint8_t& scale) const {
        if (!canAbsorb(value, Op::ShiftLeft)) {
            return false;
        }
        const int64_t count = integerConstant(ir_[value].operands[1]).value_or(-1);
        if (count < 0 || count > 3 - scale) {
            return false;
        }
        scale += count;
        value = ir_[value].operands[0];
        return true;
    }

    Address addressOf(const Instruction& access) const {
        const std::span<const Value> parts =
            std::span(access.operands).subspan(access.op == Op::Store ? 1 : 0);
        Address address{parts[0], parts.size() > 1 ? parts[1] : Value(), access.scale,
                        access.immediate};
        while (absorbOffset(address.base, 0, address.offset)) {
        }
        if (!address.index.valid()) {
            if (!canAbsorb(address.base, Op::Add)) {
                return address;
            }
            const List<Value>& terms = ir_[address.base].operands;
            const bool swap = ir_[terms[0]].op == Op::ShiftLeft;
            address = {terms[swap ? 1 : 0], terms[swap ? 0 : 1], 0, address.offset};
        }
        // 32-bit arithmetic wraps where an address does not, so only that on words is absorbed.
        while (isWord(ir_[address.index].type) &&
               (absorbOffset(address.index, address.scale, address.offset) ||
                absorbScale(address.index, address.scale))) {
        }
        if (canAbsorb(address.index, Op::ZeroExtend)) {
            address.index = ir_[address.index].operands[0];
        }
        const int64_t constant = integerConstant(address.index).value_or(-1);
        if (constant >= 0 && fitsOffset(constant) &&
            fitsOffset(address.offset + (constant << address.scale))) {
            return {address.base, {}, 0, address.offset + (constant << address.scale)};
        }
        return address;
    }

    // Adding operands to the current node.

    void need(Value value) {
        facts_[value].needed = true;
        if (ir_[value].is(OpInfo::kFloating)) {
            machine_.homes[value] = {Location::Kind::Floating, value};
        }
    }

    void add(Operand operand) {
        if (operand.value.valid()) {
            need(operand.value);
        }
        machine_.operands.push(scratch_, operand);
    }

    void inRegister(Value value) { add({value, Policy::InRegister}); }

    void foldLoad(Value load) {
        node_.access = ir_[load].access;
        address_ = addressOf(ir_[load]);
        add({{}, Policy::Loaded});
        mayFoldLoad_ = false;
        facts_[load].folded = true;
        counters_.add("select.loadsFolded");
    }

    void inRegisterOrMemory(Value value) {
        const Instruction& instruction = ir_[value];
        if (isFullLoad(value)) {
            foldLoad(foldableLoad(value));
        } else if (isa_.hasMemoryOperands && !hasLanes(instruction.type) &&
                   (!instruction.is(OpInfo::kFloating) || isLiteral(value))) {
            add({value, Policy::Anywhere});
        } else {
            inRegister(value);
        }
    }

    void immediateOrRegister(Value value) {
        add({value, fitsImmediate(value) ? Policy::Immediate : Policy::InRegister});
    }

    void inAnyForm(Value value) {
        if (fitsImmediate(value)) {
            add({value, Policy::Immediate});
        } else {
            inRegisterOrMemory(value);
        }
    }

    // One function for each family of operations.

    /// The count of a shift by a constant that the node may absorb, or 0.
    uint8_t absorbableShift(Value value) const {
        const Op op = ir_[value].op;
        const bool shifts =
            op == Op::ShiftLeft || op == Op::ShiftRight || op == Op::ShiftRightSigned;
        return shifts && canAbsorb(value, op)
                   ? integerConstant(ir_[value].operands[1]).value_or(0) &
                         (byteSize(ir_[value].type) * 8 - 1)
                   : 0;
    }

    /// Makes the computation of `b` a part of the node, if the target has such an instruction.
    bool combine(Value a, Value b) {
        const Instruction& inner = ir_[b];
        const bool sums = node_.op == Op::Add || node_.op == Op::Sub;
        if (sums && canAbsorb(b, Op::Mul) && !integerConstant(inner.operands[1])) {
            node_.form = Form::Product;
        } else if (absorbableShift(b) != 0 || (sums && canAbsorb(b, Op::SignExtend))) {
            node_.inner = inner.op;
            node_.scale = absorbableShift(b);
        } else {
            return false;
        }
        inRegister(a);
        inRegister(inner.operands[0]);
        if (node_.form == Form::Product) {
            inRegister(inner.operands[1]);
        }
        return true;
    }

    /// For Add, Sub, And, Or and Xor.
    void selectCombined(Value a, Value b) {
        const bool combines = isa_.hasCombinedArithmetic && !fitsImmediate(b) &&
                              (combine(a, b) || (node_.op != Op::Sub && combine(b, a)));
        if (!combines) {
            selectBinary(a, b);
        }
    }

    void selectBinary(Value a, Value b) {
        if (info(node_.op).is(OpInfo::kCommutative) && !fitsImmediate(b) &&
            (ir_[a].op == Op::Constant || (isFullLoad(a) && !isFullLoad(b) && !isLiteral(b)))) {
            std::swap(a, b);
        }
        inRegister(a);
        inAnyForm(b);
    }

    void selectAdd(Value a, Value b) {
        if (ir_[a].op == Op::ShiftLeft || ir_[a].op == Op::Constant) {
            std::swap(a, b);
        }
        const std::optional<int64_t> constant = integerConstant(b);
        Address address{a};
        if (constant && fitsOffset(*constant) && isFrameBase(a)) {
            address.offset = *constant;
        } else if (!isa_.hasCombinedArithmetic && absorbScale(b, address.scale)) {
            address.index = b;
        } else {
            return selectCombined(a, b);
        }
        node_.form = Form::Address;
        address_ = address;
    }

    void selectAnd(Value a, Value b) {
        if (isa_.hasCombinedArithmetic && ir_[a].op == Op::ShiftRight && absorbableShift(a) != 0 &&
            fitsImmediate(b)) {
            const auto mask = static_cast<uint64_t>(ir_[b].immediate);
            if (std::has_single_bit(mask + 1) &&
                absorbableShift(a) + std::bit_width(mask) <= byteSize(node_.type) * 8) {
                node_.form = Form::BitField;
                node_.scale = absorbableShift(a);
                return selectBinary(ir_[a].operands[0], b);
            }
        }
        if (canAbsorb(a, Op::Not)) {
            std::swap(a, b);
        }
        if (!isa_.hasAndNot || !canAbsorb(b, Op::Not)) {
            return selectCombined(a, b);
        }
        node_.form = Form::InvertedSecond;
        inRegister(a);
        inRegister(ir_[b].operands[0]);
    }

    void selectComparison(const Instruction& compare) {
        Value a = compare.operands[0];
        Value b = compare.operands[1];
        Condition& condition = node_.condition = compare.condition;
        const bool equality = condition == Condition::Equal || condition == Condition::NotEqual;
        if (equality && integerConstant(b) == 0 && canAbsorb(a, Op::And)) {
            condition =
                condition == Condition::Equal ? Condition::TestZero : Condition::TestNonZero;
            b = ir_[a].operands[1];
            a = ir_[a].operands[0];
        }
        node_.inputType = ir_[a].type;
        // Floats are only ever tested for "greater", which x64 can tell from NaN with one flag.
        const bool isLess = condition == Condition::Less || condition == Condition::LessEqual ||
                            condition == Condition::NotLess || condition == Condition::NotLessEqual;
        const bool isTest = testsBits(condition);
        if (isFloat(node_.inputType) ? isLess || (equality && isLiteral(a))
                                     : isLiteral(a) || (isTest && isFullLoad(a) && !isLiteral(b))) {
            std::swap(a, b);
            condition = swapped(condition);
        }
        if (fitsImmediate(b)) {
            selectTestAgainstImmediate(a, b);
        } else if (isInteger(node_.inputType) && !isTest && isFullLoad(a) && !isFullLoad(b)) {
            condition = swapped(condition);
            inRegister(b);
            inRegisterOrMemory(a);
        } else {
            inRegister(a);
            inRegisterOrMemory(b);
        }
    }

    void selectTestAgainstImmediate(Value a, Value b) {
        const Value load = foldableLoad(a);
        const Access access = load.valid() ? ir_[load].access : Access::Full;
        const auto constant = static_cast<uint64_t>(ir_[b].immediate);
        const bool isSigned =
            info(node_.condition).onFloats && swapped(node_.condition) != node_.condition;
        if (!isSigned && ((access == Access::U8 && constant <= UINT8_MAX) ||
                          (access == Access::U16 && constant <= INT8_MAX))) {
            foldLoad(load);
        } else if (isa_.comparesTopBits && mayFoldLoad_ && ir_[a].op == Op::ShiftRightSigned &&
                   absorbableShift(a) == 48 && !testsBits(node_.condition) &&
                   ir_[b].immediate == static_cast<int8_t>(constant)) {
            node_.form = Form::TopBits;
            inRegister(ir_[a].operands[0]);
        } else if (isLiteral(a)) {
            inRegister(a);
        } else {
            inRegisterOrMemory(a);
        }
        add({b, Policy::Immediate});
    }

    /// Repeats a comparison at each use, which is cheaper than keeping its answer, unless it was
    /// hoisted out of the loop.
    void selectTest(Value condition) {
        const Instruction& compare = ir_[condition];
        const ControlFlow& flow = machine_.flow;
        if (compare.op == Op::Compare &&
            flow.loopOf(compare.block) == flow.loopOf(ir_[node_.source].block)) {
            counters_.add("select.comparesFused");
            mayFoldLoad_ = facts_[condition].uses == 1;
            selectComparison(compare);
        } else {
            node_.condition = Condition::NotEqual;
            node_.inputType = Type::I32;
            selectTestAgainstImmediate(condition, zero_);
        }
    }

    void selectBitcast(Value source) {
        const Instruction& input = ir_[source];
        const auto holdsBoxed = [](Type type) { return type == Type::Tagged || type == Type::F64; };
        // Taking the new type early must not show the collector bits that are not yet a root.
        const bool sameRoot = holdsBoxed(input.type) && holdsBoxed(node_.type);
        if (input.op == Op::FrameSlot && sameRoot) {
            becomeFrameSlot(input);
        } else if (input.op == Op::Load && input.access == Access::Full &&
                   facts_[source].uses == 1 &&
                   (sameRoot || facts_[source].epoch == facts_[node_.source].epoch)) {
            facts_[source].needed = true;
            facts_[source].loadsAs = node_.result;
            node_.op = Op::Nop;
        } else {
            add({source, Policy::Anywhere});
        }
    }

    void becomeFrameSlot(const Instruction& slot) {
        node_.op = Op::FrameSlot;
        machine_.homes[node_.result] = {Location::Kind::Frame,
                                        static_cast<uint32_t>(slot.immediate)};
    }

    bool selectInMemory(const Instruction& store) {
        const Op op = ir_[store.operands[0]].op;
        const bool updates =
            op == Op::Add || op == Op::Sub || op == Op::And || op == Op::Or || op == Op::Xor;
        if (!updates || !canAbsorb(store.operands[0], op) || store.access != Access::Full) {
            return false;
        }
        const List<Value>& terms = ir_[store.operands[0]].operands;
        for (uint32_t side = 0; side < (op == Op::Sub ? 1 : 2); ++side) {
            const Instruction& load = ir_[terms[side]];
            if (load.op == Op::Load && isFullLoad(terms[side]) &&
                load.immediate == store.immediate && load.scale == store.scale &&
                std::ranges::equal(load.operands, std::span(store.operands).subspan(1))) {
                node_.op = op;
                node_.form = Form::InMemory;
                facts_[terms[side]].folded = true;
                immediateOrRegister(terms[1 - side]);
                counters_.add("select.loadsFolded");
                return true;
            }
        }
        return false;
    }

    void selectStore(const Instruction& store) {
        address_ = addressOf(store);
        if (selectInMemory(store)) {
            return;
        }
        Value value = store.operands[0];
        if (store.access == Access::Full && ir_[value].op == Op::Bitcast &&
            facts_[value].uses == 1 &&
            (staysRooted(value) || isRoot(ir_[ir_[value].operands[0]].type))) {
            value = ir_[value].operands[0];
            node_.inputType = ir_[value].type;
        } else if (canAbsorb(value, Op::Truncate)) {
            value = ir_[value].operands[0];
        }
        immediateOrRegister(value);
    }

    void selectCall(const Instruction& call) {
        node_.passesArguments = true;
        const Value target = call.operands[0];
        const Value load = call.isRuntime ? Value() : foldableLoad(target);
        const auto hasPinnedBase = [](const Instruction& base) {
            return base.op == Op::Context || base.op == Op::Global;
        };
        if (load.valid() && ir_[load].operands.size() == 1 &&
            hasPinnedBase(ir_[ir_[load].operands[0]])) {
            foldLoad(load);
        } else if (!call.isRuntime && (isLiteral(target) || ir_[target].op == Op::Self)) {
            add({target, Policy::Immediate});
        } else {
            add({target, Policy::Fixed, isa_.callTarget});
        }

        ArgumentPlaces places(isa_, Location::Kind::Argument);
        for (const Value argument : std::span(call.operands).subspan(1)) {
            const Location place = places.next(ir_[argument].type);
            if (place.isRegister()) {
                add({argument, Policy::Fixed, place.reg()});
            } else if (machine_.isManaged() || place.index / 8 > UINT16_MAX) {
                reject(machine_.isManaged() ? "a managed frame passes arguments in registers only"
                                            : "too many arguments");
            } else {
                add({argument, Policy::OnStack, kNoRegister,
                     static_cast<uint16_t>(place.index / 8)});
            }
        }
        machine_.argumentBytes = std::max(machine_.argumentBytes, places.stackBytes());

        const RegisterSet kept =
            hasVectors_ ? isa_.calleeSaved & kGeneralRegisters : isa_.calleeSaved;
        node_.clobbers = call.isSafepoint() ? isa_.allocatable : isa_.allocatable - kept;
        if (call.type != Type::Void) {
            node_.resultRegister = isa_.resultRegister(call.type);
        }
    }

    void selectReturn(const List<Value>& operands) {
        node_.passesArguments = true;
        if (!operands.empty()) {
            add({operands[0], Policy::Fixed, isa_.resultRegister(ir_[operands[0]].type)});
        }
        if (operands.size() == 2) {
            add({operands[1], Policy::Fixed, isa_.callTarget});
        }
    }

    void selectInputs(const Instruction& instruction) {
        const List<Value>& operands = instruction.operands;
        switch (instruction.op) {
        case Op::FrameSlot: return becomeFrameSlot(instruction);
        case Op::Add: return selectAdd(operands[0], operands[1]);
        case Op::And: return selectAnd(operands[0], operands[1]);
        case Op::Bitcast: return selectBitcast(operands[0]);
        case Op::Compare: return selectComparison(instruction);
        case Op::Guard:
        case Op::Branch: return selectTest(operands[0]);
        case Op::Select:
            selectTest(operands[0]);
            inRegister(operands[1]);
            return inRegister(operands[2]);
        case Op::Load:
            address_ = addressOf(instruction);
            if (const Value cast = facts_[node_.source].loadsAs; cast.valid()) {
                node_.result = cast;
                node_.type = ir_[cast].type;
            }
            return;
        case Op::Store: return selectStore(instruction);
        case Op::CallC:
        case Op::CallManaged:
        case Op::TailJump: return selectCall(instruction);
        case Op::Return: return selectReturn(operands);
        case Op::Sub:
        case Op::Or:
        case Op::Xor: return selectCombined(operands[0], operands[1]);
        case Op::Mul:
        case Op::CheckedAdd:
        case Op::CheckedSub:
        case Op::CheckedMul:
        case Op::FloatAdd:
        case Op::FloatSub:
        case Op::FloatMul:
        case Op::FloatDiv: return selectBinary(operands[0], operands[1]);
        case Op::FloatMin:
        case Op::FloatMax:
        case Op::VectorMin:
        case Op::VectorMax:
            // The targets choose their first input only if the test holds, hence this order.
            inRegister(operands[1]);
            return inRegisterOrMemory(operands[0]);
        case Op::SignExtend:
            // Only the low half is read in any case.
            return canAbsorb(operands[0], Op::Truncate) ? inRegister(ir_[operands[0]].operands[0])
                                                        : inRegisterOrMemory(operands[0]);
        case Op::ZeroExtend:
        case Op::Truncate:
        case Op::IntToFloat:
        case Op::FloatToInt: return inRegisterOrMemory(operands[0]);
        default: break;
        }
        if (info(instruction.op).signature == Signature::Shift) {
            inRegister(operands[0]);
            return add({operands[1],
                        integerConstant(operands[1]) ? Policy::Immediate : Policy::InRegister});
        }
        for (const Value operand : operands) {
            inRegister(operand);
        }
    }

    void addAddress() {
        add({address_.base, isFrameBase(address_.base) ? Policy::Immediate : Policy::InRegister});
        if (address_.index.valid()) {
            inRegister(address_.index);
        }
        if (isFrameBase(address_.base) && !fitsOffset(address_.offset)) {
            reject("the offset is outside any frame");
        }
        node_.addressCount = address_.index.valid() ? 2 : 1;
        node_.scale = address_.scale;
        node_.offset = static_cast<int32_t>(address_.offset);
    }

    void addState(const Instruction& instruction) {
        uint32_t bytes = 0;
        ir_.forEachStateValue(instruction.state, [&](Value value) {
            add({value, Policy::State});
            bytes += std::max(8U, byteSize(ir_[value].type));
        });
        if (!machine_.isManaged()) {
            machine_.argumentBytes = std::max(machine_.argumentBytes, bytes);
        }
    }

    void selectNode(Value value) {
        const Instruction& instruction = ir_[value];
        node_ = {.op = instruction.op,
                 .type = instruction.type,
                 .inputType =
                     instruction.operands.empty() ? Type::Void : ir_[instruction.operands[0]].type,
                 .access = instruction.access,
                 .source = value,
                 .result = instruction.type == Type::Void ? Value() : value,
                 .firstOperand = machine_.operands.size()};
        address_ = {};
        if (instruction.type == Type::V256 && isa_.widestVector != Type::V256) {
            reject("v256 needs AVX2");
        }
        mayFoldLoad_ = true;
        selectInputs(instruction);
        if (node_.op == Op::Nop) {
            return;
        }
        node_.inputCount = machine_.operands.size() - node_.firstOperand;
        if (address_.base.valid()) {
            addAddress();
        }
        if (instruction.state.valid()) {
            addState(instruction);
        }
        node_.operandCount = machine_.operands.size() - node_.firstOperand;
        if (node_.result.valid() && !node_.passesArguments) {
            isa_.constrain(isa_, node_, machine_.operandsOf(node_).first(node_.inputCount));
        }
        machine_.nodes.push(scratch_, node_);
    }

    void selectBlock(MachineBlock& block) {
        block.nodes.begin = machine_.nodes.size();
        const List<Value>& instructions = ir_[block.id].instructions;
        for (uint32_t index = instructions.size(); index-- > 0;) {
            const Value value = instructions[index];
            const Instruction& instruction = ir_[value];
            if (instruction.op == Op::Phi || instruction.op == Op::Parameter) {
                break;
            }
            if (facts_[value].needed || (instruction.hasEffect() && !facts_[value].folded)) {
                selectNode(value);
            }
        }
        block.nodes.end = machine_.nodes.size();
    }

    [[noreturn]] void reject(const char* reason) const {
        throw CompileError(Failure::Lowering, '`' + print(ir_, node_.source) + "`: " + reason);
    }

    Function& ir_;
    const Isa& isa_;
    MachineFunction& machine_;
    Arena& scratch_;
    Counters& counters_;
    /// Before `facts_`, since asking for it may add a value.
    Value zero_ = ir_.constant(Type::I32, 0);
    std::span<Facts> facts_;
    bool hasVectors_ = false;

    // The node being built.
    Node node_;
    Address address_;
    bool mayFoldLoad_ = false;
};

} // namespace

void selectInstructions(Compilation& compilation, const Isa& isa, MachineFunction& machine) {
    Selector(compilation, isa, machine).run();
}

} // namespace kalua::backend
