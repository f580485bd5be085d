#include "api/Variables.h"

#include <utility>

namespace kalua::backend {
namespace {

void nameAfter(Instruction& instruction, NameId name) {
    if (name.valid() && !instruction.variable.valid() && !instruction.is(OpInfo::kFloating))
        instruction.variable = name;
}

} // namespace

VariableId Variables::declare(Type type, NameId name) {
    variables_.push_back({type, name, {}});
    return VariableId(static_cast<uint32_t>(variables_.size() - 1));
}

Value Variables::get(VariableId variable, BlockId block) {
    List<Event>& events = variables_[variable].events;
    if (!events.empty() && events.back().block == block)
        return events.back().value;
    const Value placeholder(static_cast<uint32_t>(function_.instructions.size()));
    function_.instructions.emplace_back().type = typeOf(variable);
    events.push(scratch_, {block, placeholder, false});
    return placeholder;
}

void Variables::set(VariableId variable, BlockId block, Value value) {
    List<Event>& events = variables_[variable].events;
    if (!events.empty() && events.back().block == block && events.back().isAssignment)
        events.pop();
    events.push(scratch_, {block, value, true});
    nameAfter(function_[value], variables_[variable].name);
}

class Variables::Resolver {
public:
    Resolver(Function& function, const ControlFlow& flow, Arena& scratch)
        : function_(function), scratch_(scratch), flow_(flow),
          settled_(scratch.array<Value>(function.instructions.size())),
          blocks_(scratch.array<Knowledge>(function.blocks.size())) {}

    void resolve(const Variable& variable) {
        if (variable.events.empty())
            return;
        variable_ = &variable;
        assignments_.clear();
        reads_.clear();
        for (const Event& event : variable.events) {
            Value& assigned = knowledge(event.block).assigned;
            if (event.isAssignment) {
                assigned = event.value;
                assignments_.push(scratch_, flow_.position(event.block));
            } else if (assigned.valid()) {
                settle(event.value, assigned);
            } else {
                reads_.push(scratch_, event);
            }
        }
        if (!reads_.empty())
            std::ranges::sort(assignments_);
        for (const Event& read : reads_)
            settle(read.value, atStart(read.block));
        while (!openPhis_.empty()) {
            const Value phi = openPhis_.pop();
            const BlockId block = function_[phi].block;
            function_[phi].operands.reserve(function_.arena, function_[block].predecessors.size());
            for (const BlockId predecessor : function_[block].predecessors) {
                const Value assigned = knowledge(predecessor).assigned;
                const Value input = assigned.valid() ? assigned : atStart(predecessor);
                function_[phi].operands.push(function_.arena, input);
            }
            function_[block].instructions.insert(function_.arena, 0, phi);
        }
    }

    // Few branches here could be predicted, so every operand is looked up, placeholder or not.
    void finish() {
        const std::span<Value> meanings = scratch_.array<Value>(function_.instructions.size());
        for (Value value(0); value < meanings.size(); ++value.index)
            meanings[value] = value;
        for (const Value placeholder : placeholders_)
            meanings[placeholder] = meaningOf(placeholder);
        for (const Block& block : function_.blocks)
            for (const Value value : block.instructions)
                for (Value& operand : function_[value].operands)
                    operand = meanings[operand];
        for (FrameState& state : function_.states)
            for (Value& value : state.values)
                value = meanings[value];
    }

private:
    struct Knowledge {
        const Variable* about = nullptr;
        /// The last value set in the block, and the value at its start.
        Value assigned;
        Value incoming;
    };

    Knowledge& knowledge(BlockId block) {
        if (blocks_[block].about != variable_)
            blocks_[block] = {variable_, {}, {}};
        return blocks_[block];
    }

    Value zero() { return function_.constant(variable_->type, 0); }

    Value meaningOf(Value value) {
        Value meaning = value;
        while (meaning < settled_.size() && settled_[meaning].valid())
            meaning = settled_[meaning];
        while (value != meaning)
            value = std::exchange(settled_[value], meaning);
        return meaning;
    }

    void settle(Value placeholder, Value value) {
        // Only a value that was used where it is not defined can lead back to its own read.
        value = meaningOf(value);
        settled_[placeholder] = value != placeholder ? value : zero();
        placeholders_.push(scratch_, placeholder);
        if (!function_.names.empty())
            nameAfter(function_[value], function_[placeholder].variable);
    }

    /// As `std::lower_bound`, but with no branch to mispredict.
    const uint32_t* assignmentFrom(uint32_t position) const {
        const uint32_t* first = assignments_.begin();
        uint32_t count = assignments_.size();
        for (; count > 1; count -= count / 2)
            first += first[count / 2 - 1] < position ? count / 2 : 0;
        return first + (count == 1 && *first < position ? 1 : 0);
    }

    /// Most reads follow an assignment that dominates them, with no other between or in a loop
    /// around. Gives none for the rest.
    Value lastAssigned(BlockId block) {
        const uint32_t* next = assignmentFrom(flow_.position(block));
        if (next == assignments_.begin() || !flow_.isReducible() || !flow_.isReachable(block))
            return {};
        const BlockId source = flow_.order()[next[-1]];
        if (!flow_.dominates(source, block))
            return {};
        const LoopId loop = flow_.outermostLoopWithout(block, source);
        return loop.valid() && next != assignments_.end() && *next < flow_[loop].end
                   ? Value()
                   : blocks_[source].assigned;
    }

    /// Whether a path from the block's immediate dominator to it can set the variable.
    bool mayChangeBefore(BlockId block) const {
        if (function_[block].predecessors.size() == 1)
            return false;
        const uint32_t* next = assignmentFrom(flow_.position(flow_.immediateDominator(block)) + 1);
        const uint32_t end =
            flow_.isLoopHeader(block) ? flow_[flow_.loopOf(block)].end : flow_.position(block);
        return !flow_.isReducible() || (next != assignments_.end() && *next < end);
    }

    Value atStart(BlockId block) {
        Value value = knowledge(block).incoming;
        value = value.valid() ? value : lastAssigned(block);
        while (!value.valid()) {
            path_.push(scratch_, block);
            if (block == Function::kEntry || !flow_.isReachable(block)) {
                value = zero();
            } else if (mayChangeBefore(block)) {
                value = function_.create({.op = Op::Phi,
                                          .type = variable_->type,
                                          .block = block,
                                          .variable = variable_->name},
                                         {});
                openPhis_.push(scratch_, value);
            } else {
                block = flow_.immediateDominator(block);
                const Knowledge& above = knowledge(block);
                value = above.assigned.valid() ? above.assigned : above.incoming;
            }
        }
        while (!path_.empty())
            knowledge(path_.pop()).incoming = value;
        return value;
    }

    Function& function_;
    Arena& scratch_;
    const ControlFlow& flow_;
    /// By placeholder: what it stands for, which may be another.
    std::span<Value> settled_;
    List<Value> placeholders_;
    std::span<Knowledge> blocks_;

    const Variable* variable_ = nullptr;
    /// The sorted positions of the blocks that set it.
    List<uint32_t> assignments_;
    List<Event> reads_;
    List<Value> openPhis_;
    List<BlockId> path_;
};

const ControlFlow& Variables::finish() {
    Resolver resolver(function_, flow_.emplace(function_, scratch_), scratch_);
    for (const Variable& variable : variables_)
        resolver.resolve(variable);
    resolver.finish();
    return *flow_;
}

} // namespace kalua::backend
