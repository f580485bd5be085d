#include "passes/Rewrite.h"

#include <utility>

namespace kalua::backend {

void Replacements::replace(Value value, Value replacement) {
    table_.at(value) = replacement;
    isEmpty_ = false;
    Instruction& heir = function_[replacement];
    if (!heir.variable.valid() && !heir.is(OpInfo::kFloating))
        heir.variable = function_[value].variable;
    erase(function_, value);
}

Value Replacements::follow(Value value) {
    Value root = value;
    while (table_.get(root).valid())
        root = table_.get(root);
    while (value != root)
        value = std::exchange(table_.at(value), root);
    return root;
}

void Replacements::apply() {
    if (std::exchange(isEmpty_, true))
        return;
    for (Block& block : function_.blocks) {
        block.instructions.eraseIf([&](Value value) {
            Instruction& instruction = function_[value];
            for (Value& operand : instruction.operands)
                operand = resolve(operand);
            return instruction.op == Op::Nop;
        });
    }
    for (FrameState& state : function_.states)
        for (Value& value : state.values)
            value = resolve(value);
}

Value withType(Function& function, Value value, Type type) {
    const Instruction& instruction = function[value];
    if (!instruction.is(OpInfo::kFloating))
        return instruction.type == type ? value : Value();
    const bool isFixed = instruction.op == Op::Context || instruction.op == Op::Global ||
                         instruction.op == Op::Symbol;
    if (isFixed && !function.isManaged())
        return type == Type::I64 ? value : Value();
    // A frame state cannot hold the other floating values, so they never stand in for anything.
    if (instruction.op == Op::Constant ||
        (instruction.op == Op::Address && interchangeable(instruction.type, type))) {
        return function.floating(instruction.op, type,
                                 static_cast<uint64_t>(instruction.immediate));
    }
    return {};
}

Value soleInput(Function& function, Value phi, Replacements& replacements) {
    Value sole;
    for (const Value operand : function[phi].operands) {
        const Value input = replacements.resolve(operand);
        if (input != phi && input != sole) {
            if (sole.valid())
                return {};
            sole = input;
        }
    }
    return sole;
}

void erase(Function& function, Value value) {
    function[value] = {};
}

void replaceBranch(Function& function, BlockId block, uint32_t successorIndex) {
    for (uint32_t index = function[block].successors.size(); index-- > 0;)
        if (index != successorIndex)
            function.removeEdge(block, index);
    Instruction& terminator = function[function.terminator(block)];
    terminator.op = Op::Jump;
    terminator.immediate = 0;
    terminator.operands.clear();
}

void redirectEdge(Function& function, BlockId from, uint32_t successorIndex, BlockId to) {
    function.removeEdge(from, successorIndex);
    function[from].successors.insert(function.arena, successorIndex, to);
    function[to].predecessors.push(function.arena, from);
}

void insertBeforeEnd(Function& function, BlockId block, Value value) {
    List<Value>& instructions = function[block].instructions;
    instructions.insert(function.arena, instructions.size() - 1, value);
    function[value].block = block;
}

Value addPhi(Function& function, BlockId block, Value model) {
    const Instruction& source = function[model];
    const Value phi = function.create({.op = Op::Phi,
                                       .type = source.type,
                                       .block = block,
                                       .origin = source.origin,
                                       .variable = source.variable},
                                      {});
    function[block].instructions.insert(function.arena, function.phis(block).size(), phi);
    return phi;
}

} // namespace kalua::backend
