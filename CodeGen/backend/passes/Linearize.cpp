// Block linearization. Code with inline fast paths is a chain of diamonds: a hot block checks, a
// cold one falls back, and the two join. At each join all that the hot path had learned is lost.
// This pass sends the cold edges into a cold copy of the blocks that follow, which rejoins further
// on. The hot blocks are left without side entrances, and `fold` then removes their repeated checks
// and loads.
//
// Copies cost space, so the pass first predicts what would fold: it numbers the hot blocks of a
// region by hash, as if the cold edges were gone. Only the blocks between an instruction and a
// repeat of it are copied, and only if the repeats are worth that. Loops are served first, from a
// budget that grows with the function. A wrong prediction costs only space.
#include "passes/ColdCopies.h"
#include "passes/Effects.h"
#include "passes/Passes.h"

namespace kalua::backend {
namespace {

constexpr uint32_t kLongestRegion = 128;
/// How many instructions may be copied for each that is saved.
constexpr uint32_t kPriceInLoop = 10;
constexpr uint32_t kPriceOutsideLoops = 4;
constexpr uint32_t kSmallestBudget = 400;

class Linearizer {
public:
    explicit Linearizer(PassContext& context)
        : context_(context), function_(context.function), flow_(context.flow()),
          hashes_(context.scratch.array<uint64_t>(function_.instructions.size())),
          sightings_(context.scratch.array<Sighting>(
              std::min<size_t>(std::bit_ceil(function_.instructions.size()), kMostSightings))),
          isCopied_(context.scratch.array<bool>(function_.blocks.size())),
          budget_(std::max<size_t>(kSmallestBudget, function_.instructions.size() / 2)) {}

    void run() {
        // All plans are made before the first edge moves.
        const std::span<const BlockId> order = flow_.order();
        for (uint32_t begin = 0; begin < order.size();) {
            const uint32_t end = regionEnd(begin);
            plan(order.subspan(begin, end - begin));
            begin = end;
        }
        if (plans_.empty())
            return;
        std::ranges::stable_sort(plans_, std::greater(),
                                 [&](const Plan& plan) { return flow_.loopDepth(plan.region[0]); });

        ColdCopies copies(function_, flow_, context_.scratch);
        context_.isLinearized = context_.scratch.array<bool>(function_.blocks.size());
        for (const Plan& plan : plans_) {
            if (plan.cost > budget_ || !copies.copy(plan.region, plan.blocks))
                continue;
            budget_ -= plan.cost;
            context_.counters.add("linearization.blocksCopied", plan.blocks.size());
            for (const BlockId block : plan.blocks)
                context_.isLinearized[block] = true;
        }
        copies.repair();
        context_.edgesChanged();
        context_.wantsFolding = context_.wantsSimplifying = true;
    }

private:
    static constexpr size_t kMostSightings = 2048;

    struct Plan {
        std::span<const BlockId> region;
        List<BlockId> blocks;
        uint32_t cost = 0;
    };
    struct Sighting {
        uint64_t hash = 0;
        BlockId block;
    };

    bool isHotCall(Value value) const {
        const Instruction& instruction = function_[value];
        return instruction.isSafepoint() && !flow_.isCold(instruction.block);
    }

    /// A region ends before a block that has another way in, lies in another loop, or makes a call
    /// that is too big to copy and would clobber the loads anyway.
    uint32_t regionEnd(uint32_t begin) const {
        const std::span<const BlockId> order = flow_.order();
        uint32_t end = begin + 1;
        if (flow_.isCold(order[begin]))
            return end;
        for (; end < order.size() && end - begin < kLongestRegion; ++end) {
            const Block& block = function_[order[end]];
            const auto isInside = [&](BlockId from) {
                return flow_.position(from) >= begin && flow_.position(from) < end;
            };
            if (flow_.loopOf(order[end]) != flow_.loopOf(order[begin]) ||
                !std::ranges::all_of(block.predecessors, isInside) ||
                std::ranges::any_of(block.instructions, [&](Value v) { return isHotCall(v); }))
                break;
        }
        return end;
    }

    bool hasSideEntrance(BlockId block) const {
        return !flow_.isCold(block) &&
               std::ranges::any_of(
                   function_[block].predecessors, [&](BlockId from) { return flow_.isCold(from); });
    }

    uint64_t hashOf(Value value) const {
        return hashes_[value] != 0 ? hashes_[value] : mix(1, value);
    }

    /// A phi whose hot inputs agree will become that input.
    uint64_t hashPhi(const Instruction& phi) const {
        uint64_t hash = 0;
        for (uint32_t edge = 0; edge < phi.operands.size(); ++edge) {
            if (!flow_.isCold(function_[phi.block].predecessors[edge])) {
                if (hash != 0 && hash != hashOf(phi.operands[edge]))
                    return 0;
                hash = hashOf(phi.operands[edge]);
            }
        }
        return hash;
    }

    /// Zero for an instruction that nothing can repeat.
    uint64_t hashInstruction(const Instruction& instruction) const {
        const bool isRepeatable = instruction.is(OpInfo::kPure) || instruction.op == Op::Load ||
                                  instruction.op == Op::Branch || instruction.op == Op::Guard;
        if (!isRepeatable || instruction.isVolatile)
            return 0;
        uint64_t hash = hashFields(instruction);
        for (const Value operand : instruction.operands)
            hash = mix(hash, hashOf(operand));
        return instruction.op == Op::Load ? mix(hash, versions_[instruction.alias]) : hash;
    }

    /// Gives the instructions that would be saved. By block of the region, `sources` gets the
    /// position of the earliest block whose work it repeats.
    uint32_t predict(std::span<const BlockId> region, std::span<uint32_t> sources) {
        const uint32_t begin = flow_.position(region[0]);
        uint32_t savings = 0;
        uint32_t lastEntrance = begin;
        for (const BlockId block : region) {
            const uint32_t position = flow_.position(block);
            uint32_t& source = sources[position - begin] = position;
            if (flow_.isCold(block))
                continue;
            lastEntrance = hasSideEntrance(block) ? position : lastEntrance;
            for (const Value value : function_[block].instructions) {
                const Instruction& instruction = function_[value];
                for (AliasSet written = instruction.written(); written != 0; written &= written - 1)
                    versions_[std::countr_zero(written)] = value;
                if (instruction.op == Op::Phi) {
                    hashes_[value] = position == begin ? 0 : hashPhi(instruction);
                    continue;
                }
                const uint64_t hash = hashes_[value] = hashInstruction(instruction);
                if (hash == 0)
                    continue;
                Sighting& seen = sightings_[(hash >> 32) & (sightings_.size() - 1)];
                if (seen.hash == hash && flow_.position(seen.block) >= begin &&
                    flow_.position(seen.block) < lastEntrance && precedes(seen.block, block)) {
                    ++savings;
                    source = std::min(source, flow_.position(seen.block));
                }
                seen = {hash, block};
            }
        }
        return savings;
    }

    /// Whether every hot way to `block` passes `earlier`. This is a guess: it takes the only hot
    /// predecessor where there is one, and the immediate dominator otherwise.
    bool precedes(BlockId earlier, BlockId block) const {
        while (flow_.position(block) > flow_.position(earlier)) {
            const List<BlockId>& predecessors = function_[block].predecessors;
            const auto isHot = [&](BlockId from) { return !flow_.isCold(from); };
            block = std::ranges::count_if(predecessors, isHot) == 1
                        ? *std::ranges::find_if(predecessors, isHot)
                        : flow_.immediateDominator(block);
        }
        return block == earlier;
    }

    void plan(std::span<const BlockId> region) {
        if (std::ranges::none_of(region.subspan(1),
                                 [&](BlockId block) { return hasSideEntrance(block); }))
            return;
        std::array<uint32_t, kLongestRegion> sources{};
        const uint32_t savings = predict(region, sources);
        // From here on, the earliest source of any repeat in or after each block.
        for (size_t index = region.size() - 1; index > 0; --index)
            sources[index - 1] = std::min(sources[index - 1], sources[index]);

        Plan plan{.region = region, .blocks = {}};
        for (size_t index = 1; index < region.size(); ++index) {
            const BlockId block = region[index];
            const List<BlockId>& predecessors = function_[block].predecessors;
            const bool followsCopy =
                std::ranges::any_of(predecessors, [&](BlockId from) { return isCopied_[from]; });
            // Once begun, a copy runs on to the next join, where rejoining adds the fewest phis.
            const bool isNeeded =
                sources[index] < flow_.position(block) || predecessors.size() == 1;
            if (!flow_.isCold(block) && isNeeded && (followsCopy || hasSideEntrance(block))) {
                isCopied_[block] = true;
                plan.blocks.push(context_.scratch, block);
                plan.cost += function_[block].instructions.size();
            }
        }
        const uint32_t price = flow_.loopOf(region[0]).valid() ? kPriceInLoop : kPriceOutsideLoops;
        if (!plan.blocks.empty() && plan.cost <= savings * price)
            plans_.push(context_.scratch, plan);
    }

    PassContext& context_;
    Function& function_;
    const ControlFlow& flow_;
    /// By value; zero stands for a hash of its own.
    std::span<uint64_t> hashes_;
    /// A cache, in which a collision only hides a repeat.
    std::span<Sighting> sightings_;
    /// By alias class: what last wrote it on the hot path.
    std::array<uint32_t, kAliasClassCount + 1> versions_{};
    std::span<bool> isCopied_;
    List<Plan> plans_;
    size_t budget_;
};

} // namespace

void linearizeBlocks(PassContext& context) {
    Linearizer(context).run();
}

} // namespace kalua::backend
