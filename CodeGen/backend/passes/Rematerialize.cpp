// Computes a cheap value again at a distant use, if its one operand is live on the way in any case
// and registers are short there: an untagged pointer from its tagged value, a tag, a conversion, or
// a sum with a constant. If the first use is distant too, the instruction has in effect moved down,
// past any fast paths in between.
//
// Instructions are numbered in the order of the blocks, and a value's life is taken to be one
// interval. That only guides the choice. What makes a copy right is that its operand may live
// anywhere, and that the copy is live only where the original was.
#include "machine/Conventions.h"
#include "passes/Effects.h"
#include "passes/Passes.h"

#include <utility>

namespace kalua::backend {
namespace {

constexpr uint32_t kNever = UINT32_MAX;
/// A use that follows a shortage as closely as this would only meet it again.
constexpr uint32_t kShortestGap = 3;

size_t classOf(const Instruction& instruction) {
    return isInteger(instruction.type) ? 0 : 1;
}

/// ZeroExtend is not among them, since selection makes it free.
bool isCheap(Op op) {
    switch (op) {
    case Op::Add:
    case Op::Sub:
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::Not:
    case Op::ShiftLeft:
    case Op::ShiftRight:
    case Op::ShiftRightSigned:
    case Op::SignExtend:
    case Op::Truncate:
    case Op::Bitcast:
    case Op::IntToFloat:
    case Op::FloatToInt:
    case Op::FloatAdd:
    case Op::FloatSub:
    case Op::FloatMul: return true;
    default: return false;
    }
}

/// How long each value lives, and where more are live than there are registers.
class Survey {
public:
    struct Life {
        uint32_t end = 0;
        /// The last use that has no place for a copy: by a frame state, or by a phi after a Branch.
        uint32_t pinnedUntil = 0;
    };

    explicit Survey(PassContext& context)
        : function_(context.function), flow_(context.flow()), scratch_(context.scratch),
          starts_(scratch_.array<uint32_t>(flow_.order().size() + 1)),
          lives_(scratch_.array<Life>(function_.instructions.size())),
          seenStates_(scratch_.array<bool>(function_.states.size())) {
        starts_[0] = 1;
        for (size_t position = 0; position < flow_.order().size(); ++position) {
            const Block& block = function_[flow_.order()[position]];
            starts_[position + 1] = starts_[position] + block.instructions.size();
        }
        changes_ = scratch_.array<Pressure>(starts_.back() + 1);
        for (const BlockId block : flow_.order())
            if (function_[block].predecessors.size() > 1)
                notePhis(block);
        for (size_t position = flow_.order().size(); position-- > 0;)
            noteBlock(flow_.order()[position]);
        findShortages(context.compilation.options);
    }

    bool hasShortages() const { return !shortages_[0].empty() || !shortages_[1].empty(); }
    const Life& operator[](Value value) const { return lives_[value]; }
    uint32_t startOf(BlockId block) const { return starts_[flow_.position(block)]; }

    /// The first place after `place` that lacks registers of a class, or kNever.
    uint32_t nextShortage(size_t kind, uint32_t place) const {
        const uint32_t* found = std::ranges::upper_bound(shortages_[kind], place);
        return found == shortages_[kind].end() ? kNever : *found;
    }

    /// How far a use keeps a value live: all round a loop that does not define it.
    uint32_t reach(Value value, BlockId block, uint32_t place) const {
        const BlockId home = flow_.loopOf(block).valid() ? function_[value].block : block;
        if (home == block || !home.valid())
            return place;
        const LoopId loop = flow_.outermostLoopWithout(block, home);
        return loop.valid() ? starts_[flow_[loop].end] : place;
    }

private:
    /// General and vector registers.
    using Pressure = std::array<int, 2>;

    void note(Value value, BlockId block, uint32_t place, bool pins) {
        if (place > (pins ? lives_[value].pinnedUntil : lives_[value].end))
            extend(value, block, place, pins);
    }

    void extend(Value value, BlockId block, uint32_t place, bool pins) {
        Life& life = lives_[value];
        const uint32_t end = reach(value, block, place);
        life.end = std::max(life.end, end);
        life.pinnedUntil = pins ? end : life.pinnedUntil;
    }

    void notePhis(BlockId block) {
        const List<BlockId>& sources = function_[block].predecessors;
        for (const Value phi : function_.phis(block)) {
            for (uint32_t edge = 0; edge < sources.size(); ++edge) {
                const BlockId from = sources[edge];
                if (flow_.isReachable(from)) {
                    note(function_[phi].operands[edge], from, starts_[flow_.position(from) + 1] - 1,
                         function_[from].successors.size() > 1);
                }
            }
        }
    }

    // Backwards, so that most uses find a later one noted already.
    void noteBlock(BlockId block) {
        const List<Value>& instructions = function_[block].instructions;
        const uint32_t start = startOf(block);
        for (uint32_t index = instructions.size(); index-- > 0;) {
            const Instruction& instruction = function_[instructions[index]];
            const uint32_t place = start + index;
            // A call sends a value to its slot in any case, and a comparison merges with its users.
            const uint32_t end = std::min(lives_[instructions[index]].end, nextCall_);
            if (end > place && instruction.op != Op::Compare) {
                ++changes_[place][classOf(instruction)];
                --changes_[end][classOf(instruction)];
            }
            if (instruction.op == Op::Phi)
                continue;
            if ((info(instruction.op).signature == Signature::CallC ||
                 instruction.op == Op::CallManaged) &&
                !flow_.isCold(block))
                nextCall_ = place;
            for (const Value operand : instruction.operands)
                note(operand, block, place, false);
            for (StateId state = instruction.state;
                 state.valid() && !std::exchange(seenStates_[state], true);
                 state = function_[state].parent)
                for (const Value held : function_[state].values)
                    note(held, block, place, true);
        }
    }

    void findShortages(const CompileOptions& options) {
        const Isa isa = describe(options.target, options.cpu);
        RegisterSet usable = options.fewRegisters ? isa.few : isa.allocatable;
        usable = usable - pinnedRegistersOf(isa, function_);
        const std::array files{usable & kGeneralRegisters, usable & kVectorRegisters};
        for (size_t kind = 0; kind < files.size(); ++kind) {
            int room = files[kind].size();
            uint32_t place = 0;
            for (const Pressure& change : changes_) {
                room -= change[kind];
                if (room < 0)
                    shortages_[kind].push(scratch_, place);
                ++place;
            }
        }
    }

    const Function& function_;
    const ControlFlow& flow_;
    Arena& scratch_;
    /// By position of a block: the place of its first instruction. Places start at 1.
    std::span<uint32_t> starts_;
    std::span<Life> lives_;
    std::span<bool> seenStates_;
    /// By place: how many more values are live after it than before.
    std::span<Pressure> changes_;
    std::array<List<uint32_t>, 2> shortages_;
    uint32_t nextCall_ = kNever;
};

class Rematerializer {
public:
    Rematerializer(PassContext& context, const Survey& survey)
        : context_(context), function_(context.function), flow_(context.flow()),
          scratch_(context.scratch), survey_(survey), lifetimes_(function_, scratch_),
          recipes_(scratch_.array<Recipe*>(function_.instructions.size())),
          phiInputs_(scratch_.array<uint32_t>(function_.blocks.size())) {}

    void run() {
        for (const BlockId block : flow_.order())
            for (uint32_t edge = 0; edge < function_[block].predecessors.size(); ++edge)
                phiInputs_[function_[block].predecessors[edge]] = edge;
        for (const BlockId block : flow_.order())
            rewrite(block);
    }

private:
    struct Copy {
        Value value;
        uint32_t lastUse = 0;
    };
    struct Recipe {
        /// The end of its operand's life.
        uint32_t operandEnd;
        /// At first the original.
        Copy hot;
        /// Cold code has copies of its own, which no hot code depends on.
        Copy cold;
    };

    void rewrite(BlockId block) {
        block_ = block;
        place_ = survey_.startOf(block);
        rewritten_.clear();
        List<Value>& instructions = function_[block].instructions;
        for (const Value value : instructions) {
            lifetimes_.classify(value);
            const Op op = function_[value].op;
            if (isCheap(op))
                consider(value);
            if (op == Op::Jump)
                for (const Value phi : function_.phis(function_[block].successors[0]))
                    supply(phi, phiInputs_[block]);
            for (uint32_t index = 0; op != Op::Phi && index < function_[value].operands.size();
                 ++index)
                supply(value, index);
            rewritten_.push(scratch_, value);
            ++place_;
        }
        if (rewritten_.size() != instructions.size())
            instructions.assign(function_.arena, rewritten_);
    }

    void consider(Value value) {
        const Instruction& instruction = function_[value];
        Value source;
        for (const Value operand : instruction.operands) {
            if (lifetimes_[operand] != Lifetime::Unlimited)
                return;
            if (function_[operand].block.valid() && std::exchange(source, operand).valid())
                return;
        }
        // In place of a root, its operand has to keep the object alive.
        const bool holdsObject = isRoot(instruction.type) && isWord(instruction.type);
        if (!source.valid() || (holdsObject && !isRoot(function_[source].type)))
            return;
        const Recipe recipe{survey_[source].end, {value, place_}, {}};
        recipes_[value] = scratch_.array(1, recipe).data();
    }

    void supply(Value user, uint32_t index) {
        const Value value = function_[user].operands[index];
        if (recipes_[value] != nullptr) {
            const Value supplied = choose(value, *recipes_[value]);
            function_[user].operands[index] = supplied;
        }
    }

    Value choose(Value value, Recipe& recipe) {
        const bool isCold = flow_.isCold(block_);
        if (isCold && isAvailable(recipe.cold) && !isCutOff(value, recipe, recipe.cold.lastUse)) {
            recipe.cold.lastUse = place_;
            return recipe.cold.value;
        }
        // A hot loop is not to repeat work for the sake of the code before it.
        const LoopId loop = isCold ? LoopId() : flow_.loopOf(block_);
        const uint32_t loopStart = loop.valid() ? survey_.startOf(flow_[loop].header) : 0;
        const uint32_t since =
            std::max({recipe.hot.lastUse, survey_[value].pinnedUntil, loopStart});
        if (!isCutOff(value, recipe, since)) {
            if (isAvailable(recipe.hot)) {
                if (!isCold)
                    recipe.hot.lastUse = survey_.reach(recipe.hot.value, block_, place_);
                return recipe.hot.value;
            }
            if (loop.valid() && !flow_.contains(loop, function_[value].block))
                return value;
        }
        Copy& copy = isCold ? recipe.cold : recipe.hot;
        copy = {makeCopy(value), place_};
        return copy.value;
    }

    bool isAvailable(const Copy& copy) const {
        return copy.value.valid() && flow_.dominates(function_[copy.value].block, block_);
    }

    /// Whether registers run short between `since` and here, while the operand is still live.
    bool isCutOff(Value value, const Recipe& recipe, uint32_t since) const {
        if (since + kShortestGap >= place_)
            return false;
        const uint32_t shortage = survey_.nextShortage(classOf(function_[value]), since);
        return shortage < recipe.operandEnd && shortage + kShortestGap < place_;
    }

    Value makeCopy(Value value) {
        Instruction model = function_[value];
        model.block = block_;
        const Value copy = function_.create(model, model.operands);
        lifetimes_.classify(copy);
        rewritten_.push(scratch_, copy);
        context_.counters.add("rematerialization.copies");
        context_.wantsSweeping = true;
        return copy;
    }

    PassContext& context_;
    Function& function_;
    const ControlFlow& flow_;
    Arena& scratch_;
    const Survey& survey_;
    Lifetimes lifetimes_;
    /// By original value; null for one that is not to be computed again.
    std::span<Recipe*> recipes_;
    /// By block that ends in a Jump: which operand its target's phis take.
    std::span<uint32_t> phiInputs_;
    BlockId block_;
    uint32_t place_ = 0;
    List<Value> rewritten_;
};

} // namespace

void rematerialize(PassContext& context) {
    context.compilation.sharesExtensions = true;
    // A cycle with several entries is not known as a loop, so a copy might land in it.
    if (!context.flow().isReducible())
        return;
    if (const Survey survey(context); survey.hasShortages())
        Rematerializer(context, survey).run();
}

} // namespace kalua::backend
