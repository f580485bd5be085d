// Turns a long chain of tests of one value, as in `if op == 0 ... elseif op == 1`, into a jump
// table.
//
// The first test stays, since programs put the commonest case there. A Switch then takes over the
// edges of the others. Its default is what is left of the chain: the guards that stand for cases
// which never ran, and the way to the last `else`.
#include "ir/Builder.h"
#include "ir/Semantics.h"
#include "passes/Passes.h"
#include "passes/Rewrite.h"

#include <cmath>
#include <unordered_set>

namespace kalua::backend {
namespace {

/// A shorter chain is as fast.
constexpr size_t kFewestCases = 7;
constexpr int64_t kMostEntriesPerCase = 8;
constexpr int64_t kLargestCase = 1 << 30;

class SwitchFormer {
public:
    explicit SwitchFormer(PassContext& context)
        : context_(context), function_(context.function),
          isTaken_(context.scratch.array<bool>(function_.blocks.size())) {}

    /// Tells whether it formed any.
    bool run() {
        bool formed = false;
        for (const BlockId block : context_.flow().order()) {
            const std::optional<Test> first = isTaken_[block] ? std::nullopt : lastTestOf(block);
            if (first && collect(*first)) {
                rewrite(*first);
                formed = true;
            }
        }
        return formed;
    }

private:
    struct Test {
        BlockId block;
        Value subject;
        int64_t number;
        /// The successor for when they are equal, or for a guard 0 if it then holds.
        uint32_t ifEqual;
    };

    std::optional<Test> testOf(BlockId block, Value condition) const {
        const Instruction& compare = function_[condition];
        if (compare.op != Op::Compare ||
            (compare.condition != Condition::Equal && compare.condition != Condition::NotEqual) ||
            function_[compare.operands[1]].op != Op::Constant)
            return std::nullopt;
        const Instruction& constant = function_[compare.operands[1]];
        const uint64_t bits = constantBits(constant).low;
        const double number = isFloat(constant.type)
                                  ? floatValue(constant.type, bits)
                                  : static_cast<double>(signedValue(constant.type, bits));
        if (!(std::abs(number) <= kLargestCase) || number != std::trunc(number))
            return std::nullopt;
        return Test{block, compare.operands[0], static_cast<int64_t>(number),
                    compare.condition == Condition::Equal ? 0U : 1U};
    }

    std::optional<Test> lastTestOf(BlockId block) const {
        const Instruction& last = function_[function_.terminator(block)];
        const List<BlockId>& arms = function_[block].successors;
        return last.op == Op::Branch && arms[0] != arms[1] ? testOf(block, last.operands[0])
                                                           : std::nullopt;
    }

    BlockId nextAfter(const Test& test) const {
        return function_[test.block].successors[1 - test.ifEqual];
    }

    bool isUsedOnce(Value value) {
        if (uses_.empty()) {
            uses_ = context_.scratch.array<uint32_t>(function_.instructions.size());
            for (const Block& block : function_.blocks)
                for (const Value user : block.instructions)
                    for (const Value operand : function_[user].operands)
                        ++uses_[operand];
            for (const FrameState& state : function_.states)
                for (const Value held : state.values)
                    ++uses_[held];
        }
        return uses_[value] == 1;
    }

    /// Whether the block only compares the subject, and guards that it is not some number. Those
    /// numbers are added to `seen_`.
    bool onlyTests(BlockId block, Value subject) {
        const List<Value>& all = function_[block].instructions;
        if (function_[block].predecessors.size() != 1 || all.size() % 2 != 0)
            return false;
        for (uint32_t index = 0; index < all.size(); index += 2) {
            const Instruction& user = function_[all[index + 1]];
            const std::optional<Test> test = testOf(block, all[index]);
            const bool isGuard = user.op == Op::Guard && test && test->ifEqual == 1;
            if (!test || test->subject != subject || !(isGuard || user.op == Op::Branch) ||
                user.operands[0] != all[index] || !isUsedOnce(all[index]) ||
                !seen_.insert(test->number).second)
                return false;
        }
        return true;
    }

    /// Fills `cases_` with the tests after the first, and tells whether they are worth a table.
    bool collect(const Test& first) {
        cases_.clear();
        seen_ = {};
        for (BlockId block = nextAfter(first); block < isTaken_.size() && !isTaken_[block] &&
                                               onlyTests(block, first.subject) && lastTestOf(block);
             block = nextAfter(cases_.back())) {
            cases_.push_back(*lastTestOf(block));
            isTaken_[block] = true;
        }
        if (cases_.size() < kFewestCases || context_.flow().isCold(cases_[0].block))
            return false;
        const auto [least, most] = std::ranges::minmax(cases_, {}, &Test::number);
        lowest_ = least.number;
        entries_ = most.number - lowest_ + 1;
        return entries_ <= kMostEntriesPerCase * std::ssize(cases_);
    }

    /// Moves the edge of a case to a new block, and gives that.
    BlockId detach(const Test& test) {
        const BlockId target = function_[test.block].successors[test.ifEqual];
        const BlockId way = function_.addBlock(function_[target].cold);
        function_.append(way, function_.create({.op = Op::Jump}, {}));
        function_[way].successors.push(function_.arena, target);
        *std::ranges::find(function_[target].predecessors, test.block) = way;
        function_[test.block].successors.erase(test.ifEqual);
        Instruction& branch = function_[function_.terminator(test.block)];
        branch.op = Op::Jump;
        branch.operands.clear();
        return way;
    }

    void rewrite(const Test& first) {
        const BlockId rest = cases_[0].block;
        Builder builder(function_);
        builder.setOrigin(function_[function_.terminator(rest)].origin);
        builder.setBlock(builder.newBlock());
        redirectEdge(function_, first.block, 1 - first.ifEqual, builder.block());
        const auto goOnIf = [&](Value condition) {
            const BlockId next = builder.newBlock();
            builder.branch(condition, next, rest);
            builder.setBlock(next);
        };

        Value index = first.subject;
        const Type type = builder.typeOf(index);
        if (isFloat(type)) {
            index = builder.unary(Op::FloatToInt, Type::I32, index);
            goOnIf(builder.compare(Condition::Equal, builder.unary(Op::IntToFloat, type, index),
                                   first.subject));
        }
        if (lowest_ != 0) {
            index = builder.binary(Op::Add, index,
                                   isWord(type) ? builder.i64(-lowest_)
                                                : builder.i32(static_cast<int32_t>(-lowest_)));
        }
        if (isWord(type)) {
            goOnIf(builder.compare(Condition::Below, index, builder.i64(entries_)));
            index = builder.unary(Op::Truncate, Type::I32, index);
        }
        std::vector<BlockId> targets(static_cast<size_t>(entries_), rest);
        for (const Test& test : cases_)
            targets[static_cast<size_t>(test.number - lowest_)] = detach(test);
        builder.jumpTable(index, targets, rest);
        context_.counters.add("switches.formed");
    }

    PassContext& context_;
    Function& function_;
    /// By block: it belongs to a chain that has been looked at.
    std::span<bool> isTaken_;
    std::span<uint32_t> uses_;

    std::vector<Test> cases_;
    std::unordered_set<int64_t> seen_;
    int64_t lowest_ = 0;
    int64_t entries_ = 0;
};

} // namespace

void formSwitches(PassContext& context) {
    if (SwitchFormer(context).run()) {
        context.edgesChanged();
        context.wantsSimplifying = context.wantsSweeping = true;
    }
}

} // namespace kalua::backend
