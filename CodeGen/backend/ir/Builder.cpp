#include "ir/Builder.h"

#include <unordered_map>

namespace kalua::backend {
namespace {

Instruction memoryInstruction(Op op, Type type, const Memory& memory) {
    return {.op = op,
            .type = type,
            .access = memory.access,
            .scale = memory.index.valid() ? memory.scale : uint8_t{0},
            .alias = memory.alias,
            .isVolatile = memory.isVolatile,
            .mayTrap = memory.mayTrap,
            .immediate = memory.offset};
}

Instruction safepointInstruction(Op op, Type type, int32_t offset, const CallInfo& site) {
    return {.op = op,
            .type = type,
            .immediate = offset,
            .writes = site.writes,
            .safepoint = site.id,
            .state = site.state};
}

} // namespace

Builder::Builder(Function& function) : function_(function) {
    if (function[block_].instructions.empty()) {
        int64_t index = 0;
        for (const Type type : function.parameters)
            add({.op = Op::Parameter, .type = type, .immediate = index++}, {});
    }
}

Value Builder::append() {
    const Value value(static_cast<uint32_t>(function_.instructions.size()));
    function_.instructions.emplace_back();
    function_.append(block_, value);
    return value;
}

void Builder::setVariable(Value value, NameId variable) {
    Instruction& instruction = function_[value];
    if (!instruction.is(OpInfo::kFloating) && !instruction.variable.valid())
        instruction.variable = variable;
}

Value Builder::phi(BlockId block, Type type) {
    const Value value =
        function_.create({.op = Op::Phi, .type = type, .block = block, .origin = origin_}, {});
    function_[value].operands.reserve(function_.arena, 2);
    List<Value>& instructions = function_[block].instructions;
    const Value* firstOther = std::ranges::partition_point(
        instructions, [&](Value other) { return function_[other].op == Op::Phi; });
    instructions.insert(function_.arena, static_cast<size_t>(firstOther - instructions.begin()),
                        value);
    return value;
}

Value Builder::frameSlot(Type type, int32_t offset) {
    return add({.op = Op::FrameSlot, .type = type, .immediate = offset}, {});
}

Value Builder::bitcast(Type type, Value a) {
    const Instruction& source = function_[a];
    if (source.type == type)
        return a;
    if (source.op == Op::Constant && byteSize(source.type) == byteSize(type))
        return constant(type, static_cast<uint64_t>(source.immediate));
    return unary(Op::Bitcast, type, a);
}

Value Builder::compare(Condition condition, Value a, Value b) {
    return add({.op = Op::Compare, .type = Type::I32, .condition = condition}, {a, b});
}

Value Builder::select(Value condition, Value ifTrue, Value ifFalse) {
    return add({.op = Op::Select, .type = typeOf(ifTrue)}, {condition, ifTrue, ifFalse});
}

Value Builder::checked(Op op, Value a, Value b, uint32_t id, StateId state) {
    return add({.op = op, .type = plainType(a), .safepoint = id, .state = state}, {a, b});
}

Value Builder::vectorUnary(Op op, Lanes lanes, Value a) {
    return add({.op = op, .type = Type::V128, .lanes = lanes}, {a});
}

Value Builder::vectorBinary(Op op, Lanes lanes, Value a, Value b) {
    const Lanes meant = info(op).has(OpInfo::kLanes) ? lanes : Instruction().lanes;
    return add({.op = op, .type = Type::V128, .lanes = meant}, {a, b});
}

Value Builder::extractLane(Lanes lanes, Value vector, uint32_t lane) {
    return add({.op = Op::ExtractLane, .type = laneType(lanes), .lanes = lanes, .immediate = lane},
               {vector});
}

Value Builder::insertLane(Lanes lanes, Value vector, uint32_t lane, Value scalar) {
    return add({.op = Op::InsertLane, .type = Type::V128, .lanes = lanes, .immediate = lane},
               {vector, scalar});
}

Value Builder::shuffle(Value vector, uint8_t selectors) {
    return add({.op = Op::Shuffle, .type = Type::V128, .immediate = selectors}, {vector});
}

Value Builder::load(Type type, const Memory& memory) {
    return add(memoryInstruction(Op::Load, type, memory), {memory.base, memory.index});
}

void Builder::store(const Memory& memory, Value value) {
    add(memoryInstruction(Op::Store, Type::Void, memory), {value, memory.base, memory.index});
}

Value Builder::call(const Instruction& instruction, Value target,
                    std::span<const Value> arguments) {
    const Value value = add(instruction, {target});
    List<Value>& operands = function_[value].operands;
    operands.reserve(function_.arena, arguments.size() + 1);
    for (const Value argument : arguments)
        operands.push(function_.arena, argument);
    return value;
}

Value Builder::callC(Type result, Value target, std::span<const Value> arguments, AliasSet writes) {
    return call({.op = Op::CallC, .type = result, .writes = writes}, target, arguments);
}

Value Builder::callPure(Type result, Value target, std::span<const Value> arguments) {
    return call({.op = Op::CallC, .type = result, .isPure = true}, target, arguments);
}

Value Builder::callRuntime(Type result, Value target, std::span<const Value> arguments,
                           const CallInfo& site) {
    Instruction instruction = safepointInstruction(Op::CallC, result, 0, site);
    instruction.isRuntime = true;
    return call(instruction, target, arguments);
}

Value Builder::callManaged(Value target, Value p0, Value p1, int32_t outgoingOffset,
                           const CallInfo& site) {
    return add(safepointInstruction(Op::CallManaged, Type::Tagged, outgoingOffset, site),
               {target, p0, p1});
}

void Builder::coldCall(int32_t helperOffset, const CallInfo& site) {
    add(safepointInstruction(Op::ColdCall, Type::Void, helperOffset, site), {});
}

Value Builder::callRoutine(Type result, int32_t routineOffset,
                           std::initializer_list<Value> arguments, const CallInfo& site) {
    return add(safepointInstruction(Op::CallRoutine, result, routineOffset, site), arguments);
}

void Builder::guard(Value condition, uint32_t id, StateId state) {
    add({.op = Op::Guard, .safepoint = id, .state = state}, {condition});
}

void Builder::jump(BlockId target, std::span<const Value> phiInputs) {
    add({.op = Op::Jump}, {});
    function_.addEdge(block_, target);
    for (size_t index = 0; index < phiInputs.size(); ++index)
        addPhiInput(function_[target].instructions[index], phiInputs[index]);
}

void Builder::branch(Value condition, BlockId ifTrue, BlockId ifFalse) {
    add({.op = Op::Branch}, {condition});
    function_.addEdge(block_, ifTrue);
    function_.addEdge(block_, ifFalse);
}

void Builder::jumpTable(Value index, std::span<const BlockId> targets, BlockId otherwise) {
    add({.op = Op::Switch}, {index});
    connectSwitch(function_, block_, targets, otherwise);
}

void Builder::retAll(std::span<const Value> values) {
    function_[add({.op = Op::Return}, {})].operands.assign(function_.arena, values);
}

void Builder::ret(Value value, Value newFrame) {
    add({.op = Op::Return}, {value, newFrame});
}

void Builder::tailJump(Value target, Value p0, Value p1) {
    add({.op = Op::TailJump}, {target, p0, p1});
}

void connectSwitch(Function& function, BlockId block, std::span<const BlockId> targets,
                   BlockId otherwise) {
    std::unordered_map<uint32_t, uint32_t> indices;
    const auto indexOf = [&](BlockId target) {
        const auto [entry, isNew] = indices.try_emplace(target, indices.size());
        if (isNew)
            function.addEdge(block, target);
        return entry->second;
    };
    indexOf(otherwise);
    function[function.terminator(block)].immediate = std::ssize(function.jumpTables);
    List<uint32_t>& table = function.jumpTables.emplace_back();
    table.reserve(function.arena, targets.size());
    for (const BlockId target : targets)
        table.push(function.arena, indexOf(target));
}

} // namespace kalua::backend
