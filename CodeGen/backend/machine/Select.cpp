// The walk; Selector.h has the overview.
#include "machine/Select.h"

#include "machine/Selector.h"

namespace kalua::backend {

void selectInstructions(Compilation& compilation, const Isa& isa, MachineFunction& machine) {
    Function& function = compilation.function;
    machine.context = function.pinnedRegisters >= 1 ? function.floating(Op::Context) : Value();
    machine.global = function.pinnedRegisters >= 2 ? function.floating(Op::Global) : Value();
    Selector(compilation, isa, machine).run();
}

void Selector::run() {
    const std::span<const BlockId> order = machine_.flow.order();
    machine_.blocks = scratch_.array<MachineBlock>(order.size());
    machine_.homes = scratch_.array<Location>(facts_.size());
    machine_.carriers = scratch_.array<Value>(facts_.size());
    survey();
    connectBlocks();
    for (size_t position = order.size(); position-- > 0;)
        selectBlock(machine_.blocks[position]);
    std::ranges::reverse(machine_.nodes);
    const uint32_t count = machine_.nodes.size();
    for (MachineBlock& block : machine_.blocks)
        block.nodes = {count - block.nodes.end, count - block.nodes.begin};
}

void Selector::survey() {
    uint32_t epoch = 0;
    uint32_t effects = 0;
    uint32_t instructions = 0;
    uint32_t operands = 0;
    List<Value> extensions;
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
            facts_[value].effects = effects;
            effects += instruction.hasEffect() ? 1 : 0;
            epoch += instruction.is(OpInfo::kWrites) || instruction.is(OpInfo::kCall) ? 1 : 0;
            std::ranges::for_each(instruction.operands, use);
            ir_.forEachStateValue(instruction.state, use);
            const Value carrier = instruction.op == Op::Store ? instruction.operands[0] : value;
            hasVectors_ |= hasLanes(ir_[carrier].type);
            if (sharesExtensions_ && instruction.op == Op::ZeroExtend)
                extensions.push(scratch_, value);
            if (instruction.op == Op::TailCall) {
                machine_.incomingBytes =
                    std::max(machine_.incomingBytes, stackBytesOf(isa_, ir_, instruction));
            }
        }
    }
    if (ir_.convention == Convention::Internal) {
        const uint32_t given = parameterStackBytes(isa_, ir_);
        machine_.incomingBytes = std::max(machine_.incomingBytes, given);
        machine_.incomingGrowth = machine_.incomingBytes - given;
    }
    for (const Value extension : extensions)
        shareExtension(extension);
    machine_.nodes.reserve(scratch_, instructions);
    machine_.operands.reserve(scratch_, operands + instructions / 4);
}

/// An I32 in a register is zero-extended already. If it has other users, its node defines the
/// extension instead, and they read the low half of that, so that the two need one register.
void Selector::shareExtension(Value extension) {
    const Value narrow = ir_[extension].operands[0];
    const Instruction& source = ir_[narrow];
    // The others have no node of their own that writes a register.
    const bool hasNode = source.block.valid() && source.op != Op::Phi &&
                         source.op != Op::Parameter && source.op != Op::Bitcast &&
                         source.op != Op::FrameSlot;
    if (!hasNode || facts_[narrow].uses == 1 || isRoot(ir_[extension].type))
        return;
    if (!machine_.carriers[narrow].valid())
        machine_.carriers[narrow] = extension;
    machine_.carriers[extension] = machine_.carriers[narrow];
    counters_.add("select.extensionsShared");
}

void Selector::connectBlocks() {
    const ControlFlow& flow = machine_.flow;
    uint32_t edgeCount = 0;
    for (const BlockId id : flow.order())
        edgeCount += ir_[id].successors.size();
    machine_.edges.reserve(scratch_, edgeCount);
    uint32_t* outgoing = scratch_.uninitialized<uint32_t>(edgeCount);
    for (const BlockId id : flow.order()) {
        machine_.blocks[flow.position(id)].outgoing = {outgoing, 0};
        outgoing += ir_[id].successors.size();
    }
    for (const BlockId id : flow.order()) {
        MachineBlock& block = machine_.blocks[flow.position(id)];
        block.id = id;
        block.cold = flow.isCold(id);
        block.incoming.begin = machine_.edges.size();
        for (uint32_t input = 0; input < ir_[id].predecessors.size(); ++input) {
            const BlockId source = ir_[id].predecessors[input];
            if (flow.isReachable(source)) {
                std::span<uint32_t>& edges = machine_.blocks[flow.position(source)].outgoing;
                edges = {edges.data(), edges.size() + 1};
                edges.back() = machine_.edges.size();
                const List<BlockId>& targets = ir_[source].successors;
                if (edges.size() == 2 && targets.size() == 2 && targets[1] != id)
                    std::swap(edges[0], edges[1]);
                machine_.edges.push(scratch_, {flow.position(source), flow.position(id), input});
            }
        }
        block.incoming.end = machine_.edges.size();
        collectPhis(block);
    }
}

void Selector::collectPhis(MachineBlock& block) {
    block.phis.begin = machine_.phis.size();
    for (const Value value : ir_[block.id].instructions) {
        const Instruction& instruction = ir_[value];
        if (instruction.op != Op::Phi && instruction.op != Op::Parameter)
            break;
        if (facts_[value].uses != 0) {
            machine_.phis.push(scratch_, value);
            for (const Edge& edge : machine_.edgesInto(block))
                need(instruction.operands[edge.phiInput]);
        }
    }
    block.phis.end = machine_.phis.size();
}

void Selector::selectInputs(const Instruction& instruction) {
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
        // An address on top of its own inputs would need more than the fast mode's temporaries.
        mayFoldLoad_ = !scansLinearly_;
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
    case Op::Switch: return selectSwitch(instruction);
    case Op::CallC:
    case Op::Call:
    case Op::CallManaged:
    case Op::TailCall:
    case Op::TailJump: return selectCall(instruction, operands[0], std::span(operands).subspan(1));
    case Op::CopyMemory:
    case Op::FillMemory: return selectLibraryCall(instruction);
    case Op::Div:
    case Op::Rem:
    case Op::DivUnsigned:
    case Op::RemUnsigned: return selectDivision(instruction);
    case Op::CallRoutine: return selectRoutineCall(instruction);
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
        if (!machine_.carriers[node_.source].valid())
            return inRegisterOrMemory(operands[0]);
        node_.op = Op::Nop;
        return need(operands[0]);
    case Op::Truncate:
    case Op::IntToFloat:
    case Op::FloatToInt: return inRegisterOrMemory(operands[0]);
    default: break;
    }
    if (info(instruction.op).signature == Signature::Shift) {
        inRegister(operands[0]);
        return add(
            {operands[1], integerConstant(operands[1]) ? Policy::Immediate : Policy::InRegister});
    }
    for (const Value operand : operands)
        inRegister(operand);
}

void Selector::addState(const Instruction& instruction) {
    uint32_t bytes = instruction.is(OpInfo::kExits) && !instruction.mayTrap ? isa_.c.homeBytes : 0;
    ir_.forEachStateValue(instruction.state, [&](Value value) {
        add({value, Policy::State});
        bytes += std::max(8U, byteSize(ir_[value].type));
    });
    if (!machine_.isManaged())
        machine_.argumentBytes = std::max(machine_.argumentBytes, bytes);
}

void Selector::selectNode(Value value) {
    const Instruction& instruction = ir_[value];
    node_ = {.op = instruction.op,
             .type = instruction.type,
             .inputType =
                 instruction.operands.empty() ? Type::Void : ir_[instruction.operands[0]].type,
             .access = instruction.access,
             .source = value,
             .result = instruction.type == Type::Void ? Value() : machine_.carrierOf(value),
             .trapping = instruction.mayTrap && !instruction.is(OpInfo::kExits) ? value : Value(),
             .firstOperand = machine_.operands.size()};
    address_ = {};
    if (instruction.type == Type::V256 && isa_.widestVector != Type::V256)
        reject("v256 needs AVX2");
    mayFoldLoad_ = true;
    selectInputs(instruction);
    if (node_.op == Op::Nop)
        return;
    node_.inputCount = machine_.operands.size() - node_.firstOperand;
    if (address_.base.valid())
        addAddress();
    if (ir_[value].state.valid())
        addState(ir_[value]);
    node_.operandCount = machine_.operands.size() - node_.firstOperand;
    if (node_.result.valid() && !node_.passesArguments)
        isa_.constrain(isa_, node_, machine_.operandsOf(node_).first(node_.inputCount));
    machine_.nodes.push(scratch_, node_);
}

void Selector::selectBlock(MachineBlock& block) {
    block.nodes.begin = machine_.nodes.size();
    const List<Value>& instructions = ir_[block.id].instructions;
    for (uint32_t index = instructions.size(); index-- > 0;) {
        const Value value = instructions[index];
        const Instruction& instruction = ir_[value];
        if (instruction.op == Op::Phi || instruction.op == Op::Parameter)
            break;
        if (instruction.op == Op::Result) {
            const uint32_t end = index + 1;
            while (ir_[instructions[index - 1]].op == Op::Result)
                --index;
            selectResults(instructions[index - 1],
                          std::span(instructions).subspan(index, end - index));
            continue;
        }
        indexInBlock_ = index;
        if (facts_[value].needed || (instruction.hasEffect() && !facts_[value].folded))
            selectNode(value);
    }
    block.nodes.end = machine_.nodes.size();
}

} // namespace kalua::backend
