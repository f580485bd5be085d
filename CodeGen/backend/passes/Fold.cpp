// Constant propagation, value numbering, check elimination and load elimination, in one walk down
// the dominator tree. They are one pass because each feeds the next: a merged load makes two
// comparisons equal, which decides a branch, which leaves a phi with a single input.
//
// A decided branch loses its edge at once. The dominator tree is not brought up to date, which is
// safe, since removing edges only adds to what dominates what; the driver runs the pass again to
// use that. Each instruction takes constant time.
#include "passes/Algebra.h"
#include "passes/Facts.h"
#include "passes/KnownMemory.h"
#include "passes/Passes.h"

namespace kalua::backend {
namespace {

/// Rules only ever shrink an instruction; this bounds how far they follow a chain of definitions.
constexpr int kMostRewrites = 8;
/// In expressions. Each safepoint on the way must list a root, which would be quadratic unbounded.
constexpr uint32_t kFurthestRootReuse = 256;
/// Of a switch. Removing an edge is linear in the predecessors of the join that it led to.
constexpr uint32_t kMostEdgesRemoved = 4096;

class Folder final : Algebra::Sink {
public:
    explicit Folder(PassContext& context)
        : context_(context), function_(context.function), flow_(context.flow()),
          replacements_(function_, context.scratch), numbering_(function_, context.scratch),
          lifetimes_(function_, context.scratch), algebra_(function_, *this),
          facts_(function_, flow_, numbering_, context.scratch),
          memory_(function_, flow_, numbering_, lifetimes_, context.scratch),
          expressions_(flow_, context.scratch, function_.instructions.size() / 2),
          status_(context.scratch.array<Status>(function_.blocks.size())) {}

    void run() {
        const DominatorTree tree(function_, flow_, context_.scratch);
        for (block_ = Function::kEntry; block_.valid(); block_ = tree.next(block_))
            if (isDead())
                removeBlock();
            else
                foldBlock();
        replacements_.apply();
        context_.isLinearized = {};
    }

private:
    enum class Status : uint8_t { Unvisited, Live, Dead };

    struct Expression {
        Value value;
        KnownMemory::Moment moment;
        uint32_t serial;
    };

    bool isDead() const {
        if (block_ == Function::kEntry)
            return false;
        return status_[flow_.immediateDominator(block_)] == Status::Dead ||
               std::ranges::all_of(function_[block_].predecessors, [&](BlockId from) {
                   return !flow_.isReachable(from) || flow_.dominates(block_, from);
               });
    }

    void removeBlock() {
        status_[block_] = Status::Dead;
        while (!function_[block_].successors.empty())
            function_.removeEdge(block_, function_[block_].successors.size() - 1);
        // It may still be named by an edge from a block that is about to be found dead.
        Instruction& terminator = function_[function_.terminator(block_)];
        terminator.op = Op::Unreachable;
        terminator.operands.clear();
    }

    void foldBlock() {
        facts_.enter(block_);
        memory_.enter(block_);
        assumeIncomingEdge();

        kept_.clear();
        for (const Value value : function_[block_].instructions) {
            origin_ = function_[value].origin;
            const Value result = function_[value].op == Op::Phi ? foldPhi(value) : visit(value);
            if (result != value) {
                count();
                replacements_.replace(value, result);
            }
        }
        List<Value>& instructions = function_[block_].instructions;
        instructions.clear();
        for (const Value value : kept_)
            instructions.push(function_.arena, value);
        status_[block_] = Status::Live;
        foldBranch();
    }

    void count() {
        context_.counters.add("folding.instructions");
        if (block_ < context_.isLinearized.size() && context_.isLinearized[block_])
            ++context_.linearization.constPropInstructionCount;
    }

    void assumeIncomingEdge() {
        const List<BlockId>& predecessors = function_[block_].predecessors;
        if (!context_.eliminatesChecks || predecessors.size() != 1 ||
            status_[predecessors[0]] != Status::Live)
            return;
        const Instruction& terminator = function_[function_.terminator(predecessors[0])];
        if (terminator.op == Op::Branch) {
            facts_.assume(terminator.operands[0],
                          function_[predecessors[0]].successors[0] == block_);
        }
    }

    Value foldPhi(Value phi) {
        const List<BlockId>& predecessors = function_[block_].predecessors;
        const Value input = soleInput(function_, phi, replacements_);
        // In a cycle that has been cut off, the sole input may be one that depends on the phi.
        for (uint32_t index = 0; input.valid() && index < predecessors.size(); ++index) {
            if (status_[predecessors[index]] == Status::Live) {
                const Value typed = withType(function_, input, function_[phi].type);
                if (typed.valid())
                    return typed;
                break;
            }
        }
        resolveOperands(phi);
        lifetimes_.classify(phi);
        kept_.push(context_.scratch, phi);
        return phi;
    }

    void resolveOperands(Value value) {
        for (Value& operand : function_[value].operands)
            operand = replacements_.resolve(operand);
    }

    Value emit(const Instruction& instruction, std::span<const Value> operands) override {
        const Value value = function_.create(instruction, operands);
        function_[value].block = block_;
        function_[value].origin = origin_;
        return visit(value);
    }

    /// Keeps the instruction and gives it, or gives a value of its type to use instead.
    Value visit(Value value) {
        resolveOperands(value);
        for (int rewrites = 0; rewrites < kMostRewrites; ++rewrites) {
            const Value equal = findEqual(value);
            if (!equal.valid())
                break;
            if (equal == value)
                continue;
            if (const Value typed = withType(function_, equal, function_[value].type);
                typed.valid())
                return typed;
            becomeBitcast(value, equal);
        }

        lifetimes_.classify(value);
        const Instruction& instruction = function_[value];
        if (isNumbered(instruction)) {
            if (const Value earlier = number(value); earlier != value)
                return earlier;
        }
        if (instruction.op == Op::Guard) {
            foldGuard(value);
            return value;
        }
        if (instruction.op == Op::Load || instruction.op == Op::Store ||
            instruction.is(OpInfo::kCall))
            memory_.record(value);
        kept_.push(context_.scratch, value);
        return value;
    }

    /// As `Algebra::simplify`, with all that the walk knows.
    Value findEqual(Value value) {
        if (function_[value].operands.empty())
            return {};
        if (context_.propagatesConstants) {
            if (const Value simpler = algebra_.simplify(value); simpler.valid())
                return simpler;
        }
        const Instruction& instruction = function_[value];
        if (instruction.op == Op::Load && context_.eliminatesLoads) {
            const Value content = memory_.find(instruction);
            context_.counters.add("folding.loads", content.valid() ? 1 : 0);
            return content;
        }
        if (instruction.op == Op::Compare && context_.eliminatesChecks) {
            if (const std::optional<bool> answer = facts_.decide(value))
                return function_.constant(Type::I32, *answer ? 1 : 0);
        }
        if (instruction.op == Op::Select && isFromElsewhere(instruction.operands[0])) {
            if (const std::optional<bool> answer = decide(instruction.operands[0]))
                return instruction.operands[*answer ? 1 : 2];
        }
        return {};
    }

    bool isFromElsewhere(Value value) const { return function_[value].block != block_; }

    void becomeBitcast(Value value, Value source) {
        const Instruction old = function_[value];
        function_[value] = {.op = Op::Bitcast,
                            .type = old.type,
                            .operands = old.operands,
                            .block = old.block,
                            .origin = old.origin,
                            .variable = old.variable};
        function_[value].operands.truncate(1);
        function_[value].operands[0] = source;
    }

    bool isNumbered(const Instruction& instruction) const {
        return context_.numbersValues && !function_.readsFrame(instruction) &&
               (instruction.is(OpInfo::kPure) || instruction.isPure ||
                info(instruction.op).signature == Signature::Checked);
    }

    /// Gives an earlier value that should replace this one, or else this one.
    Value number(Value value) {
        const Instruction& instruction = function_[value];
        const bool commutes = instruction.is(OpInfo::kCommutative) && isInteger(instruction.type);
        uint64_t hash = 0;
        for (const Value operand : instruction.operands)
            hash = commutes ? hash + mix(0, numbering_[operand]) : mix(hash, numbering_[operand]);
        hash = mix(hash, hashFields(instruction));

        const Expression* found = expressions_.find(block_, hash, [&](const Expression& other) {
            return isSame(function_[other.value], instruction, commutes);
        });
        if (found != nullptr &&
            !memory_.hasHappenedSince(found->moment, hazardsOf(lifetimes_[found->value]))) {
            if (isWorthKeeping(*found, instruction))
                return found->value;
            numbering_.equate(value, found->value);
        } else if (instruction.op == Op::Bitcast) {
            numbering_.equate(value, instruction.operands[0]);
        }
        expressions_.add(block_, hash, {value, memory_.now(), expressionCount_++});
        return value;
    }

    bool isSame(const Instruction& a, const Instruction& b, bool commutes) const {
        const auto numberOf = [&](Value value) { return numbering_[value]; };
        if (a.op != b.op || a.type != b.type || a.condition != b.condition || a.lanes != b.lanes ||
            a.immediate != b.immediate || a.operands.size() != b.operands.size())
            return false;
        // A float and an integer with the same bits share a number, but are not read alike.
        const auto isEqual = [&](Value left, Value right) {
            return numberOf(left) == numberOf(right) &&
                   (a.op == Op::Bitcast ||
                    interchangeable(function_[left].type, function_[right].type));
        };
        return std::ranges::equal(a.operands, b.operands, isEqual) ||
               (commutes && isEqual(a.operands[0], b.operands[1]) &&
                isEqual(a.operands[1], b.operands[0]));
    }

    /// Whether holding `earlier` in a register until here beats computing `repeat`.
    bool isWorthKeeping(const Expression& found, const Instruction& repeat) const {
        const Value earlier = found.value;
        // A comparison costs nothing where it can be fused with its one user.
        if (repeat.op == Op::Compare)
            return false;
        if (isRoot(repeat.type) && expressionCount_ - found.serial > kFurthestRootReuse &&
            memory_.hasHappenedSince(found.moment, effect(kSafepointEffect)))
            return false;
        if (!isFromElsewhere(earlier) || !repeat.is(OpInfo::kPure))
            return true;
        // Cold code should not take registers from hot code, and nor should a tag.
        const bool burdensHotCode = flow_.isCold(block_) && !flow_.isCold(function_[earlier].block);
        const bool isTag =
            repeat.op == Op::ShiftRight && function_[repeat.operands[1]].op == Op::Constant;
        return !burdensHotCode && !isTag;
    }

    std::optional<bool> decide(Value condition) {
        if (function_[condition].op == Op::Constant) {
            return context_.propagatesConstants || context_.eliminatesChecks
                       ? std::optional(function_[condition].immediate != 0)
                       : std::nullopt;
        }
        return context_.eliminatesChecks ? facts_.decide(condition) : std::nullopt;
    }

    void foldGuard(Value guard) {
        const Value condition = function_[guard].operands[0];
        if (decide(condition) == true) {
            context_.counters.add("folding.checks");
            count();
            erase(function_, guard);
            return;
        }
        if (context_.eliminatesChecks)
            facts_.assume(condition, true);
        kept_.push(context_.scratch, guard);
    }

    void foldBranch() {
        const Instruction& terminator = function_[function_.terminator(block_)];
        std::optional<uint64_t> operand;
        if (terminator.op == Op::Branch)
            operand = decide(terminator.operands[0]);
        else if (terminator.op == Op::Switch && context_.propagatesConstants &&
                 function_[block_].successors.size() <= kMostEdgesRemoved &&
                 function_[terminator.operands[0]].op == Op::Constant)
            operand = function_[terminator.operands[0]].immediate;
        if (!operand)
            return;
        context_.counters.add("folding.checks");
        count();
        replaceBranch(function_, block_, function_.successorFor(terminator, *operand));
        // An arm that was thought unlikely turns out to be the only one.
        Block& next = function_[function_[block_].successors[0]];
        next.cold = next.cold && flow_.isCold(block_);
        context_.edgesChanged();
        context_.wantsSimplifying = context_.wantsFolding = true;
    }

    PassContext& context_;
    Function& function_;
    const ControlFlow& flow_;
    Replacements replacements_;
    Numbering numbering_;
    Lifetimes lifetimes_;
    Algebra algebra_;
    Facts facts_;
    KnownMemory memory_;
    ScopedTable<Expression> expressions_;
    std::span<Status> status_;

    uint32_t expressionCount_ = 0;
    BlockId block_;
    Origin origin_;
    /// What the current block will hold.
    List<Value> kept_;
};

} // namespace

void fold(PassContext& context) {
    Folder(context).run();
}

} // namespace kalua::backend
