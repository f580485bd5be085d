#include "api/Variables.h"

#include "passes/Rewrite.h"

namespace kalua::backend {
namespace {

uint64_t keyOf(VariableId variable, BlockId block) {
    return uint64_t{variable} << 32 | block;
}

} // namespace

VariableId Variables::declare(Type type, NameId name) {
    variables_.push_back({type, name, {}});
    return VariableId(static_cast<uint32_t>(variables_.size() - 1));
}

Value Variables::createPhi(VariableId variable, BlockId block) {
    const Variable& source = variables_[variable];
    return function_.create(
        {.op = Op::Phi, .type = source.type, .block = block, .variable = source.name}, {});
}

Value Variables::get(VariableId variable, BlockId block) {
    if (const auto set = assigned_.find(keyOf(variable, block)); set != assigned_.end()) {
        return set->second;
    }
    const auto [entry, isNew] = incoming_.try_emplace(keyOf(variable, block));
    if (isNew) {
        entry->second = createPhi(variable, block);
        placeholders_.push_back({variable, block, entry->second});
    }
    return entry->second;
}

void Variables::set(VariableId variable, BlockId block, Value value) {
    if (assigned_.insert_or_assign(keyOf(variable, block), value).second) {
        variables_[variable].assignments.push_back(block);
    }
    Instruction& instruction = function_[value];
    if (!instruction.variable.valid() && !instruction.is(OpInfo::kFloating)) {
        instruction.variable = variables_[variable].name;
    }
}

/// Whether a path from the block's immediate dominator to it can set the variable.
bool Variables::mayChangeBefore(VariableId variable, BlockId block, const ControlFlow& flow) const {
    if (function_[block].predecessors.size() == 1) {
        return false;
    }
    const std::vector<uint32_t>& positions = variables_[variable].assignments;
    const auto next =
        std::ranges::upper_bound(positions, flow.position(flow.immediateDominator(block)));
    const uint32_t end =
        flow.isLoopHeader(block) ? flow[flow.loopOf(block)].end : flow.position(block);
    return !flow.isReducible() || (next != positions.end() && *next < end);
}

Value Variables::atStart(VariableId variable, BlockId block, const ControlFlow& flow) {
    Value value;
    path_.clear();
    while (!value.valid()) {
        if (const auto known = incoming_.find(keyOf(variable, block)); known != incoming_.end()) {
            value = known->second;
            break;
        }
        path_.push_back(block);
        if (block == Function::kEntry || !flow.isReachable(block)) {
            value = function_.constant(typeOf(variable), 0);
        } else if (mayChangeBefore(variable, block, flow)) {
            value = createPhi(variable, block);
            phis_.push_back({variable, block, value});
        } else {
            block = flow.immediateDominator(block);
            const auto set = assigned_.find(keyOf(variable, block));
            value = set != assigned_.end() ? set->second : Value();
        }
    }
    for (const BlockId passed : path_) {
        incoming_.emplace(keyOf(variable, passed), value);
    }
    return value;
}

Value Variables::atEnd(VariableId variable, BlockId block, const ControlFlow& flow) {
    const auto set = assigned_.find(keyOf(variable, block));
    return set != assigned_.end() ? set->second : atStart(variable, block, flow);
}

void Variables::finish() {
    const ControlFlow flow(function_, scratch_);
    for (Variable& variable : variables_) {
        for (uint32_t& assignment : variable.assignments) {
            assignment = flow.position(BlockId(assignment));
        }
        std::ranges::sort(variable.assignments);
    }

    incoming_.clear();
    Replacements replacements(function_, scratch_);
    for (const Read& read : placeholders_) {
        Value value = replacements.resolve(atStart(read.variable, read.block, flow));
        // Only a value that was used where it is not defined can lead back to its own read.
        value = value != read.value ? value : function_.constant(typeOf(read.variable), 0);
        replacements.replace(read.value, value);
    }
    while (!phis_.empty()) {
        const Read phi = phis_.back();
        phis_.pop_back();
        for (const BlockId predecessor : function_[phi.block].predecessors) {
            const Value input = atEnd(phi.variable, predecessor, flow);
            function_[phi.value].operands.push(function_.arena, input);
        }
        function_[phi.block].instructions.insert(function_.arena, 0, phi.value);
    }
    replacements.apply();
}

} // namespace kalua::backend
