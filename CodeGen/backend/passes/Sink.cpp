// Moves a pure instruction to the one block that uses it, so that it runs only when it is needed:
// often never, if that block is cold. It never moves into a loop, and only if it holds no more
// registers on the way than its result did.
#include "passes/Effects.h"
#include "passes/Passes.h"

namespace kalua::backend {
namespace {

class Sinker {
public:
    explicit Sinker(PassContext& context)
        : context_(context), function_(context.function), flow_(context.flow()),
          lifetimes_(function_, context.scratch),
          uses_(context.scratch.array<Uses>(function_.instructions.size())),
          arrivals_(context.scratch.array<List<Value>>(function_.blocks.size())) {}

    void run() {
        for (const BlockId block : flow_.order()) {
            for (const Value value : function_[block].instructions) {
                lifetimes_.classify(value);
                const Instruction& phi = function_[value];
                for (uint32_t edge = 0; phi.op == Op::Phi && edge < phi.operands.size(); ++edge)
                    use(phi.operands[edge], function_[block].predecessors[edge]);
            }
        }
        // Backwards, so that all the users of a value have found their places before it does.
        for (size_t position = flow_.order().size(); position-- > 0;) {
            const List<Value>& instructions = function_[flow_.order()[position]].instructions;
            for (uint32_t index = instructions.size(); index-- > 0;)
                visit(instructions[index]);
        }
        for (const BlockId block : flow_.order())
            rebuild(block);
    }

private:
    struct Uses {
        BlockId block;
        bool areScattered = false;
        /// Otherwise only phis use it, on the way out of the block.
        bool areInside = false;
    };

    void use(Value value, BlockId block) {
        Uses& uses = uses_[value];
        uses.areScattered |= uses.block.valid() && uses.block != block;
        uses.block = block;
    }

    bool maySink(const Instruction& instruction, const Uses& uses) const {
        if (!instruction.is(OpInfo::kPure) || uses.areScattered || !uses.block.valid() ||
            uses.block == instruction.block || !flow_.isReachable(uses.block))
            return false;
        const LoopId loop = flow_.loopOf(uses.block);
        if (loop.valid() && !flow_.contains(loop, instruction.block))
            return false;
        const auto isHeld = [&](Value value) { return !function_[value].is(OpInfo::kFloating); };
        const auto lasts = [&](Value value) { return lifetimes_[value] == Lifetime::Unlimited; };
        return std::ranges::count_if(instruction.operands, isHeld) <= 1 &&
               std::ranges::all_of(instruction.operands, lasts);
    }

    void visit(Value value) {
        Instruction& instruction = function_[value];
        if (instruction.op == Op::Phi)
            return;
        if (maySink(instruction, uses_[value])) {
            instruction.block = uses_[value].block;
            arrivals_[instruction.block].push(context_.scratch, value);
            context_.counters.add("sinking.instructions");
        }
        const auto useHere = [&](Value used) {
            use(used, instruction.block);
            uses_[used].areInside = true;
        };
        std::ranges::for_each(instruction.operands, useHere);
        function_.forEachStateValue(instruction.state, useHere);
    }

    void rebuild(BlockId block) {
        List<Value>& instructions = function_[block].instructions;
        instructions.eraseIf([&](Value value) { return function_[value].block != block; });
        List<Value>& arrivals = arrivals_[block];
        if (arrivals.empty())
            return;
        // What only phis use goes last, where its operand has most likely died.
        std::ranges::reverse(arrivals);
        const uint32_t ownCount = instructions.size();
        const size_t phiCount = function_.phis(block).size();
        for (const Value value : arrivals)
            if (uses_[value].areInside)
                instructions.push(function_.arena, value);
        std::rotate(instructions.begin() + phiCount, instructions.begin() + ownCount,
                    instructions.end());
        for (const Value value : arrivals)
            if (!uses_[value].areInside)
                insertBeforeEnd(function_, block, value);
    }

    PassContext& context_;
    Function& function_;
    const ControlFlow& flow_;
    Lifetimes lifetimes_;
    std::span<Uses> uses_;
    /// By block: what has moved to it, last first.
    std::span<List<Value>> arrivals_;
};

} // namespace

void sinkInstructions(PassContext& context) {
    // A cycle with several entries is not known as a loop, so something might sink into it.
    if (context.flow().isReducible())
        Sinker(context).run();
}

} // namespace kalua::backend
