// Makes the index arithmetic of innermost loops cheaper. A counter times an invariant, with or
// without an invariant added, becomes a counter of its own; arithmetic wraps, so this is exact. An
// invariant term of an index moves into the base, which is computed before the loop.
//
// Both make values that are not roots and that live through the whole loop, so a loop that makes
// any call is left alone.
#include "passes/Loops.h"

namespace kalua::backend {
namespace {

/// Each change may cost the loop two registers.
constexpr int kMostChanges = 4;

class Reducer {
public:
    Reducer(PassContext& context, const ControlFlow& flow, LoopId loop, Replacements& replacements)
        : context_(context), function_(context.function), flow_(flow), loop_(loop),
          header_(flow[loop].header), replacements_(replacements) {}

    void run() {
        const List<BlockId>& predecessors = function_[header_].predecessors;
        if (predecessors.size() != 2)
            return;
        latch_ = predecessors[flow_.contains(loop_, predecessors[0]) ? 0 : 1];

        // Only what runs on every round is worth a counter that steps on every round.
        List<Value> candidates;
        for (BlockId block = latch_; flow_.contains(loop_, block);
             block = flow_.immediateDominator(block))
            for (uint32_t index = function_[block].instructions.size(); index-- > 0;)
                candidates.push(context_.scratch, function_[block].instructions[index]);
        while (!candidates.empty() && changes_ < kMostChanges) {
            const Value value = candidates.pop();
            for (Value& operand : function_[value].operands)
                operand = replacements_.resolve(operand);
            changes_ += reduce(value) ? 1 : 0;
        }
        context_.counters.add("strength.reduced", changes_);
        context_.wantsSweeping |= changes_ != 0;
    }

private:
    struct Counter {
        Value start;
        Value step;
    };
    struct Split {
        Value varying;
        Value invariant;
    };

    bool isInvariant(Value value) const {
        const Instruction& instruction = function_[value];
        // A block that the flow does not know is a preheader.
        return !instruction.block.valid() || !flow_.knows(instruction.block) ||
               !flow_.contains(loop_, instruction.block);
    }

    /// The operands of `value`, if it is an `op` on plain integers and just one is invariant.
    std::optional<Split> split(Value value, Op op) {
        const Instruction& instruction = function_[value];
        if (instruction.op != op || isRoot(instruction.type))
            return std::nullopt;
        const Value a = replacements_.resolve(instruction.operands[0]);
        const Value b = replacements_.resolve(instruction.operands[1]);
        if (isInvariant(a) == isInvariant(b))
            return std::nullopt;
        return isInvariant(b) ? Split{a, b} : Split{b, a};
    }

    std::optional<Counter> asCounter(Value value) {
        const Instruction& phi = function_[value];
        if (phi.op != Op::Phi || phi.block != header_)
            return std::nullopt;
        const uint32_t back = function_[header_].predecessors[0] == latch_ ? 0 : 1;
        const std::optional<Split> next = split(replacements_.resolve(phi.operands[back]), Op::Add);
        if (!next || next->varying != value)
            return std::nullopt;
        return Counter{replacements_.resolve(phi.operands[1 - back]), next->invariant};
    }

    Value emit(BlockId block, Op op, Type type, Value a, Value b) {
        const Value value = function_.create({.op = op, .type = type}, std::array{a, b});
        insertBeforeEnd(function_, block, value);
        return value;
    }

    /// Computes an Add or a Mul before the loop. Counters mostly start at 0 and step by 1.
    Value beforeLoop(Op op, Type type, Value a, Value b) {
        preheader_ = preheader_.valid() ? preheader_ : preheaderOf(context_, flow_, loop_);
        if (op == Op::Mul && a == function_.constant(type, 0))
            return a;
        const bool isIdentity = a == function_.constant(type, op == Op::Add ? 0 : 1);
        return isIdentity ? b : emit(preheader_, op, type, a, b);
    }

    void replaceByCounter(Value value, Counter counter) {
        const Value phi = addPhi(function_, header_, value);
        const Value next = emit(latch_, Op::Add, function_[phi].type, phi, counter.step);
        for (const BlockId from : function_[header_].predecessors)
            function_[phi].operands.push(function_.arena, from == latch_ ? next : counter.start);
        replacements_.replace(value, phi);
        latest_ = phi;
    }

    bool reduce(Value value) {
        const Type type = function_[value].type;
        if (const std::optional<Split> product = split(value, Op::Mul)) {
            const std::optional<Counter> counter = asCounter(product->varying);
            if (counter) {
                const Value start = beforeLoop(Op::Mul, type, counter->start, product->invariant);
                replaceByCounter(
                    value, {start, beforeLoop(Op::Mul, type, counter->step, product->invariant)});
            }
            return counter.has_value();
        }
        if (const std::optional<Split> sum = split(value, Op::Add);
            sum && sum->varying == latest_) {
            const Counter counter = *asCounter(latest_);
            replaceByCounter(
                value, {beforeLoop(Op::Add, type, counter.start, sum->invariant), counter.step});
            return true;
        }
        return (function_[value].op == Op::Load || function_[value].op == Op::Store) &&
               reduceAddress(value);
    }

    bool reduceAddress(Value access) {
        const std::span<const Value> address = addressOf(function_[access]);
        if (address.size() != 2 || !isInvariant(address[0]) || !isWord(function_[address[1]].type))
            return false;
        const std::optional<Split> index = split(address[1], Op::Add);
        if (!index || function_[index->invariant].is(OpInfo::kFloating))
            return false;
        const Value stride = function_.constant(Type::I64, uint64_t{1} << function_[access].scale);
        const Value bytes = beforeLoop(Op::Mul, Type::I64, stride, index->invariant);
        const Value base = beforeLoop(Op::Add, Type::I64, address[0], bytes);
        List<Value>& operands = function_[access].operands;
        operands[operands.size() - 2] = base;
        operands.back() = index->varying;
        return true;
    }

    PassContext& context_;
    Function& function_;
    const ControlFlow& flow_;
    LoopId loop_;
    BlockId header_;
    Replacements& replacements_;
    BlockId latch_;
    BlockId preheader_;
    /// The counter that was made last.
    Value latest_;
    int changes_ = 0;
};

} // namespace

void reduceStrength(PassContext& context) {
    Function& function = context.function;
    const ControlFlow& flow = context.flow();
    if (flow.loops().empty())
        return;
    const std::span<Effects> effects = findLoopEffects(function, flow, context.scratch);
    Replacements replacements(function, context.scratch);
    for (LoopId loop(0); loop < effects.size(); ++loop.index)
        if (flow[loop].isInnermost && (effects[loop] & effect(kCallEffect)) == 0)
            Reducer(context, flow, loop, replacements).run();
    replacements.apply();
}

} // namespace kalua::backend
