// A small function that calls itself spends most of its time on the calls. This pass replaces them
// by copies of the function, level by level, while a whole level fits the budget.
//
// It keeps to functions on the machine stack with no exits, tail calls, reserved bytes or pins of
// their own: all belong to one activation, which a copy does not have.
#include "passes/Passes.h"
#include "passes/Rewrite.h"

#include <utility>

namespace kalua::backend {
namespace {

constexpr size_t kLargestBody = 24;
constexpr size_t kBudget = 320;
constexpr int kMostLevels = 4;

class Inliner {
public:
    explicit Inliner(PassContext& context) : context_(context), function_(context.function) {}

    void run() {
        std::vector<Value> calls;
        size_t size = 0;
        for (const Block& block : function_.blocks) {
            for (const Value value : block.instructions) {
                const Instruction& instruction = function_[value];
                if (++size > kLargestBody || instruction.op == Op::TailCall ||
                    instruction.op == Op::Result ||
                    (instruction.is(OpInfo::kExits) && !instruction.mayTrap))
                    return;
                if (isRecursive(function_[value]) && !block.cold)
                    calls.push_back(value);
            }
        }
        if (calls.empty())
            return;

        // This counts the loops, before any is copied.
        context_.flow();
        takeSnapshot();
        size_t spent = 0;
        for (int level = 0; level < kMostLevels && (spent += calls.size() * size) <= kBudget;
             ++level) {
            for (const Value call : std::exchange(calls, {})) {
                expand(call, calls);
                context_.counters.add("recursion.callsInlined");
            }
        }
        context_.edgesChanged();
        context_.wantsSimplifying = true;
    }

private:
    struct Original {
        Value value;
        Instruction instruction;
    };
    struct OriginalBlock {
        BlockId id;
        bool cold;
        std::vector<BlockId> predecessors;
        std::vector<BlockId> successors;
        std::vector<Original> instructions;
    };

    bool isRecursive(const Instruction& call) const {
        if (call.op != (function_.convention == Convention::C ? Op::CallC : Op::Call))
            return false;
        const Instruction& target = function_[call.operands[0]];
        return (target.op == Op::Self ||
                (target.op == Op::Symbol && target.immediate == function_.symbol)) &&
               call.type == function_.result &&
               std::ranges::equal(std::span(call.operands).subspan(1), function_.parameters, {},
                                  [&](Value argument) { return function_[argument].type; });
    }

    void takeSnapshot() {
        values_.resize(function_.instructions.size());
        blocks_.resize(function_.blocks.size());
        for (BlockId id(0); id < blocks_.size(); ++id.index) {
            const Block& block = function_[id];
            if (block.instructions.empty() && block.predecessors.empty())
                continue;
            body_.push_back({id,
                             block.cold,
                             {block.predecessors.begin(), block.predecessors.end()},
                             {block.successors.begin(), block.successors.end()},
                             {}});
            for (const Value value : block.instructions)
                body_.back().instructions.push_back({value, function_[value]});
        }
    }

    /// Moves all that follows the call to a new block, and turns the call into that block's phi.
    BlockId splitAt(Value call) {
        const BlockId before = function_[call].block;
        const BlockId after = function_.addBlock();
        List<Value>& instructions = function_[before].instructions;
        const auto at =
            static_cast<size_t>(std::ranges::find(instructions, call) - instructions.begin());
        const bool hasResult = function_.result != Type::Void;
        for (const Value value : std::span(instructions).subspan(hasResult ? at : at + 1))
            function_.append(after, value);
        instructions.truncate(at);
        const Instruction old = function_[call];
        function_[call] = {.op = hasResult ? Op::Phi : Op::Nop,
                           .type = old.type,
                           .block = after,
                           .origin = old.origin,
                           .variable = old.variable};

        std::swap(function_[before].successors, function_[after].successors);
        for (const BlockId successor : function_[after].successors)
            std::ranges::replace(function_[successor].predecessors, before, after);
        return after;
    }

    /// Adds the recursive calls of the copy to `calls`.
    void expand(Value call, std::vector<Value>& calls) {
        const Instruction site = function_[call];
        const BlockId after = splitAt(call);
        for (const OriginalBlock& block : body_) {
            blocks_[block.id] = function_.addBlock(block.cold);
            for (const auto& [value, instruction] : block.instructions) {
                if (instruction.op == Op::Parameter) {
                    values_[value] = site.operands[1 + instruction.immediate];
                } else {
                    values_[value] = function_.create(instruction, instruction.operands);
                    function_.append(blocks_[block.id], values_[value]);
                }
            }
        }
        for (const OriginalBlock& block : body_)
            connect(block, call, after, calls);
        function_.append(site.block, function_.create({.op = Op::Jump, .origin = site.origin}, {}));
        function_.addEdge(site.block, blocks_[Function::kEntry]);
    }

    void connect(const OriginalBlock& original, Value result, BlockId after,
                 std::vector<Value>& calls) {
        const BlockId id = blocks_[original.id];
        for (const BlockId predecessor : original.predecessors)
            function_[id].predecessors.push(function_.arena, blocks_[predecessor]);
        for (const BlockId successor : original.successors)
            function_[id].successors.push(function_.arena, blocks_[successor]);
        for (const Value value : function_[id].instructions) {
            Instruction& instruction = function_[value];
            for (Value& operand : instruction.operands)
                operand = values_[operand].valid() ? values_[operand] : operand;
            if (isRecursive(instruction) && !original.cold) {
                calls.push_back(value);
            } else if (instruction.op == Op::Return) {
                if (!instruction.operands.empty())
                    function_[result].operands.push(function_.arena, instruction.operands.pop());
                instruction.op = Op::Jump;
                function_.addEdge(id, after);
            }
        }
    }

    PassContext& context_;
    Function& function_;
    std::vector<OriginalBlock> body_;
    /// By original id: its latest copy.
    std::vector<Value> values_;
    std::vector<BlockId> blocks_;
};

} // namespace

void inlineRecursion(PassContext& context) {
    const Function& function = context.function;
    if (!function.isManaged() && function.reservedBytes == 0 && !function.pinsParameters &&
        function.laterResults.empty())
        Inliner(context).run();
}

} // namespace kalua::backend
