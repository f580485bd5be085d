#include "regions/Pause.h"

namespace kalua::backend {
namespace {

using Role = Trace::Role;

constexpr size_t kLongestCopy = 64;

} // namespace

Pause::Pause(Function& function, const ControlFlow& flow, LoopId loop, const Trace& trace,
             const ValueTable<Value>& steps, ValueTable<Value>& copies, Arena& scratch)
    : function_(function), flow_(flow), loop_(loop), trace_(trace), steps_(steps),
      scratch_(scratch), copies_(copies) {
    if (function.pollSpan == 0)
        return;
    findPollingSteps();
    const Value poll = findPoll();
    if (poll.valid() && findBlocks(function[poll].block)) {
        poll_ = poll;
        findInputs();
    }
}

bool Pause::isInside(BlockId block) const {
    return block.valid() && flow_.knows(block) && flow_.contains(loop_, block);
}

Value Pause::findPoll() const {
    const auto checksPoll = [&](Value step) {
        return function_[step].op == Op::Guard && trace_.roleOf(step) == Role::Poll;
    };
    if (std::ranges::count_if(trace_.steps(), checksPoll) != 1)
        return {};
    for (uint32_t position = flow_[loop_].begin; position < flow_[loop_].end; ++position) {
        const BlockId block = flow_.order()[position];
        const std::span<const Value> all = function_[block].instructions;
        // Every iteration runs a hot block with a volatile load, or there would be no trace.
        if (flow_.isCold(block) || function_[all.back()].op != Op::Branch ||
            std::ranges::none_of(all, [&](Value value) { return function_[value].isVolatile; }))
            continue;
        const Value condition = steps_.get(function_[all.back()].operands[0]);
        const auto isCold = [&](BlockId arm) { return isInside(arm) && flow_.isCold(arm); };
        if (condition.valid() && trace_.roleOf(condition) == Role::Poll && onlyPolls(condition) &&
            std::ranges::count_if(function_[block].successors, isCold) == 1)
            return all.back();
    }
    return {};
}

void Pause::findPollingSteps() {
    onlyPolls_ = trace_.table<bool>();
    for (const Value step : trace_.steps()) {
        const Instruction& instruction = function_[step];
        onlyPolls_[trace_.indexOf(step)] =
            trace_.roleOf(step) == Role::Poll &&
            (instruction.isVolatile || instruction.is(OpInfo::kPure)) &&
            std::ranges::all_of(instruction.operands, [&](Value part) { return onlyPolls(part); });
    }
}

/// A test that looks at the iteration as well cannot be skipped.
bool Pause::onlyPolls(Value step) const {
    return trace_.isInvariant(step) || onlyPolls_[trace_.indexOf(step)];
}

bool Pause::findBlocks(BlockId start) {
    // The version has run the rest of the fast path already.
    const auto canRepeat = [&](Value value) {
        const Instruction& instruction = function_[value];
        return instruction.is(OpInfo::kPure) || instruction.op == Op::Phi ||
               instruction.op == Op::Jump;
    };
    const auto isFound = [&](BlockId block) {
        return std::ranges::find(blocks_, block) != blocks_.end();
    };
    size_t size = 0;
    for (uint32_t position = flow_.position(start); position < flow_[loop_].end; ++position) {
        const BlockId block = flow_.order()[position];
        if (block != start) {
            if (std::ranges::none_of(function_[block].predecessors, isFound))
                continue;
            const std::span<const Value> all = function_[block].instructions;
            size += all.size();
            if (size > kLongestCopy ||
                (!flow_.isCold(block) && !std::ranges::all_of(all, canRepeat)))
                return false;
        }
        for (const BlockId next : function_[block].successors)
            if (next != flow_[loop_].header &&
                (!isInside(next) || flow_.position(next) <= position))
                return false;
        blocks_.push(scratch_, block);
    }
    return true;
}

Value Pause::inputOf(Value phi, BlockId from, uint32_t arm) const {
    return function_[phi].operands[function_.predecessorIndex(from, arm)];
}

void Pause::findInputs() {
    const BlockId header = flow_[loop_].header;
    noteInput(function_[poll_].operands[0]);
    for (const BlockId block : std::span<const BlockId>(blocks_).subspan(1)) {
        for (const Value value : function_[block].instructions) {
            const Instruction& instruction = function_[value];
            changesVariables_ |= instruction.op == Op::Phi;
            if (instruction.op != Op::Phi)
                std::ranges::for_each(
                    instruction.operands, [&](Value used) { noteInput(used); });
            function_.forEachStateValue(instruction.state, [&](Value used) { noteInput(used); });
        }
    }
    List<Value> nexts;
    for (const BlockId block : blocks_) {
        for (uint32_t arm = 0; arm < function_[block].successors.size(); ++arm) {
            const BlockId next = function_[block].successors[arm];
            const std::span<const Value> phis = function_.phis(next);
            for (uint32_t index = 0; index < phis.size(); ++index) {
                const Value input = inputOf(phis[index], block, arm);
                noteInput(input);
                if (next == header && index == nexts.size())
                    nexts.push(scratch_, input);
                changesVariables_ |= next == header && nexts[index] != input;
            }
        }
    }
}

void Pause::noteInput(Value value) {
    const BlockId home = function_[value].block;
    if (!isInside(home) || flow_.position(home) > flow_.position(blocks_[0]) ||
        copies_.get(value).valid())
        return;
    inputs_.push(scratch_, value);
    copies_.at(value) = value;
    const Value step = steps_.get(value);
    needsItems_ |= trace_.roleOf(step) >= Role::Data && !onlyPolls(step);
}

Value Pause::lastOf(Value step, Version& version, Value iteration, Draft& draft) {
    if (trace_.isInvariant(step) || trace_.roleOf(step) == Role::Data)
        return version.scalar(step);
    Value& last = lasts_[trace_.indexOf(step)];
    if (!last.valid()) {
        const auto lastOfPart = [&](Value part) { return lastOf(part, version, iteration, draft); };
        last = function_[step].op == Op::Phi ? version.gate.valueAt(step, iteration, draft)
                                             : draft.copy(step, lastOfPart);
    }
    return last;
}

void Pause::prepare(Version& version, Value done, Draft& draft) {
    const Value iteration = draft.plus(done, -1);
    lasts_ = trace_.table<Value>();
    for (const Value input : inputs_)
        copies_.at(input) = lastOf(steps_.get(input), version, iteration, draft);
}

Value Pause::copyOf(Value value) const {
    return isInside(function_[value].block) && copies_.get(value).valid() ? copies_.get(value)
                                                                          : value;
}

StateId Pause::copyState(StateId state) {
    if (!state.valid())
        return state;
    List<Value> values;
    for (const Value value : function_[state].values)
        values.push(scratch_, copyOf(value));
    return function_.addState(values, copyState(function_[state].parent));
}

void Pause::copyInto(BlockId block, Value value) {
    Instruction instruction = function_[value];
    List<Value> operands;
    for (const Value operand : instruction.operands)
        operands.push(scratch_, copyOf(operand));
    instruction.state = copyState(instruction.state);
    copies_.at(value) = function_.create(instruction, operands);
    function_.append(block, copies_.get(value));
}

void Pause::write(BlockId from, BlockId to, std::span<const Value> phis) {
    // A step may be another word than its value, but the type says what is a root.
    for (const Value input : inputs_) {
        const Value copy = copies_.get(input);
        if (const Type type = function_[input].type; function_[copy].type != type) {
            copies_.at(input) = function_.create({.op = Op::Bitcast, .type = type}, {&copy, 1});
            function_.append(from, copies_.get(input));
        }
    }
    const std::span<BlockId> made = scratch_.array<BlockId>(blocks_.size());
    made[0] = from;
    for (uint32_t index = 1; index < made.size(); ++index) {
        made[index] = function_.addBlock(true);
        for (const Value phi : function_.phis(blocks_[index]))
            copies_.at(phi) = addPhi(function_, made[index], phi);
    }
    for (uint32_t index = 0; index < made.size(); ++index) {
        const BlockId block = blocks_[index];
        const std::span<const Value> all = function_[block].instructions;
        for (const Value value : all.subspan(index == 0 ? all.size() - 1 : 0))
            if (function_[value].op != Op::Phi)
                copyInto(made[index], value);
        for (uint32_t arm = 0; arm < function_[block].successors.size(); ++arm) {
            const BlockId next = function_[block].successors[arm];
            const bool ends = next == flow_[loop_].header;
            function_.addEdge(made[index],
                              ends ? to : made[std::ranges::find(blocks_, next) - blocks_.begin()]);
            const std::span<const Value> originals = function_.phis(next);
            for (uint32_t place = 0; place < originals.size(); ++place) {
                function_[ends ? phis[place] : copyOf(originals[place])].operands.push(
                    function_.arena, copyOf(inputOf(originals[place], block, arm)));
            }
        }
    }
}

} // namespace kalua::backend
