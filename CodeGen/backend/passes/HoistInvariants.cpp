// Moves what a loop does not change to a block just before it.
//
// A hoisted value holds a register for the whole loop, so each loop has a budget of them, and one
// whose hot path makes calls, which would spill the value anyway, gives up only costly work. An
// instruction may run where it did not before only if that is harmless: not a load that a check may
// protect, nor one that could show the collector a pointer that is only valid after a check.
#include "ir/Semantics.h"
#include "passes/Loops.h"

namespace kalua::backend {
namespace {

constexpr int kIntegerBudget = 5;
constexpr int kVectorBudget = 8;
/// How many loops one instruction may leave, which keeps deep nests linear.
constexpr int kMostLevels = 4;
/// For each loop, counting those that the budgets let through for free.
constexpr uint32_t kMostHoisted = 128;

bool isCostly(const Instruction& instruction) {
    switch (instruction.op) {
    case Op::Div:
    case Op::Rem:
    case Op::DivUnsigned:
    case Op::RemUnsigned:
    case Op::FloatDiv:
    case Op::FloatSqrt:
    case Op::VectorDiv:
    case Op::VectorSqrt:
    case Op::CallC: return true;
    default: return false;
    }
}

class Hoister {
public:
    explicit Hoister(PassContext& context)
        : context_(context), function_(context.function), flow_(context.flow()),
          lifetimes_(function_, context.scratch),
          effects_(findLoopEffects(function_, flow_, context.scratch)),
          loops_(context.scratch.array<LoopState>(flow_.loops().size())),
          hoistedFrom_(context.scratch.array<LoopId>(function_.instructions.size())) {}

    void run() {
        findHotCalls();
        for (LoopId loop(0); loop < loops_.size(); ++loop.index) {
            loops_[loop].repeatsRarely = std::ranges::all_of(
                function_[flow_[loop].header].predecessors,
                [&](BlockId from) { return !flow_.contains(loop, from) || flow_.isCold(from); });
        }
        for (const BlockId block : flow_.order()) {
            const bool isEligible = flow_.loopOf(block).valid() && !flow_.isCold(block);
            // Until something can leave the header or write, entering the loop means getting here.
            bool isCertain = flow_.isLoopHeader(block);
            function_[block].instructions.eraseIf([&](Value value) {
                lifetimes_.classify(value);
                const Instruction& instruction = function_[value];
                isCertain = isCertain && (!instruction.hasEffect() ||
                                          (instruction.op == Op::Store && !instruction.mayTrap));
                return isEligible && hoist(value, isCertain);
            });
        }
        for (LoopId loop(0); loop < loops_.size(); ++loop.index)
            if (!loops_[loop].hoisted.empty())
                place(loop);
    }

private:
    struct LoopState {
        int integers = kIntegerBudget;
        int vectors = kVectorBudget;
        bool makesHotCalls = false;
        /// Only cold code goes round, so nothing gains by leaving just this loop.
        bool repeatsRarely = false;
        List<Value> hoisted;
    };

    void findHotCalls() {
        for (const BlockId block : flow_.order()) {
            const LoopId loop = flow_.loopOf(block);
            if (loop.valid() && !flow_.isCold(block)) {
                loops_[loop].makesHotCalls |= std::ranges::any_of(
                    function_[block].instructions,
                    [&](Value value) {
                        return function_[value].op == Op::CallManaged ||
                               function_[value].op == Op::Call ||
                               (function_[value].op == Op::CallC && !function_[value].isPure);
                    });
            }
        }
        for (size_t loop = loops_.size(); loop-- > 0;)
            if (const LoopId parent = flow_.loops()[loop].parent; parent.valid())
                loops_[parent].makesHotCalls |= loops_[loop].makesHotCalls;
    }

    bool isInvariant(Value value, LoopId loop) const {
        const LoopId left = hoistedFrom_[value];
        if (left.valid())
            return left == loop || !flow_.contains(loop, flow_[left].header);
        const BlockId home = function_[value].block;
        return !home.valid() || !flow_.contains(loop, home);
    }

    /// Whether it may run even where the loop would not have run it.
    bool isHarmless(const Instruction& instruction, LoopId loop) const {
        if (instruction.op == Op::Load) {
            const Op base = function_[instruction.operands[0]].op;
            if (!function_.isManaged() || instruction.operands.size() > 1 ||
                (base != Op::Context && base != Op::Global))
                return false;
        }
        if (!isRoot(instruction.type) || (effects_[loop] & effect(kSafepointEffect)) == 0)
            return instruction.op != Op::CallC;
        // What these give is a number, or a box that was valid already.
        const auto isBox = [](Type type) { return type == Type::Tagged || type == Type::F64; };
        switch (instruction.op) {
        case Op::Bitcast:
            return isBox(instruction.type) && isBox(function_[instruction.operands[0]].type);
        case Op::IntToFloat: return true;
        default: return choosesNan(instruction.op) && instruction.op != Op::FloatConvert;
        }
    }

    bool mayLeave(Value value, LoopId loop, bool isCertain) const {
        const Instruction& instruction = function_[value];
        if (!std::ranges::all_of(instruction.operands,
                                 [&](Value operand) { return isInvariant(operand, loop); }))
            return false;
        Effects hazards = hazardsOf(lifetimes_[value]);
        if (instruction.op == Op::Load)
            hazards |= aliasSet(instruction.alias) | lifetimes_.addressHazards(instruction);
        return (hazards & effects_[loop]) == 0 && (isCertain || isHarmless(instruction, loop));
    }

    /// Takes from the loop's budget if hoisting pays.
    bool pays(const Instruction& instruction, LoopId loop) {
        if (loops_[loop].hoisted.size() >= kMostHoisted)
            return false;
        // The middle of a chain of hoisted instructions needs no register in the loop.
        const bool endsChain = std::ranges::any_of(
            instruction.operands, [&](Value operand) { return hoistedFrom_[operand].valid(); });
        if (endsChain || isCostly(instruction))
            return true;
        LoopState& state = loops_[loop];
        int& budget = isInteger(instruction.type) ? state.integers : state.vectors;
        if (state.makesHotCalls || instruction.op == Op::Compare || budget == 0)
            return false;
        --budget;
        return true;
    }

    bool hoist(Value value, bool isCertain) {
        const Instruction& instruction = function_[value];
        const bool isMovable = instruction.is(OpInfo::kPure) || instruction.isPure ||
                               (instruction.op == Op::Load && !instruction.hasEffect());
        if (!isMovable || function_.readsFrame(instruction))
            return false;
        LoopId target;
        LoopId loop = flow_.loopOf(instruction.block);
        for (int level = 0;
             level < kMostLevels && loop.valid() && mayLeave(value, loop, isCertain && level == 0);
             ++level, loop = flow_[loop].parent) {
            if (loops_[loop].repeatsRarely)
                continue;
            if (!pays(instruction, loop))
                break;
            target = loop;
        }
        if (target.valid()) {
            hoistedFrom_[value] = target;
            loops_[target].hoisted.push(context_.scratch, value);
            context_.counters.add("hoisting.instructions");
        }
        return target.valid();
    }

    void place(LoopId loop) {
        const BlockId preheader = preheaderOf(context_, flow_, loop);
        for (const Value value : loops_[loop].hoisted)
            insertBeforeEnd(function_, preheader, value);
    }

    PassContext& context_;
    Function& function_;
    const ControlFlow& flow_;
    Lifetimes lifetimes_;
    std::span<Effects> effects_;
    std::span<LoopState> loops_;
    /// By value: the outermost loop that it has left.
    std::span<LoopId> hoistedFrom_;
};

} // namespace

void hoistInvariants(PassContext& context) {
    if (!context.flow().loops().empty())
        Hoister(context).run();
}

} // namespace kalua::backend
