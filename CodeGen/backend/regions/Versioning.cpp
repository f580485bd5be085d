// The `regions` pass. It finds the affine regions, and gives each innermost loop of a profitable
// one a fast version (see Version.h): a vector one if it can, else a scalar one if that saves
// checks.
//
//     preheader -> gate -> setup -> version <-+
//                   |                |  |  +--+
//                   |                leave
//                   +-----> resume <---+
//                             +-> the general loop
//
// A check of the gate that needs nothing from the loops around goes in front of them, and the gate
// only tests the outcome.
#include "machine/Isa.h"
#include "passes/Loops.h"
#include "regions/Regions.h"
#include "regions/Version.h"
#include "stats/Remarks.h"

namespace kalua::backend {
namespace {

using Role = Trace::Role;

class Versioner {
public:
    explicit Versioner(PassContext& context)
        : context_(context), function_(context.function), scratch_(context.scratch),
          flow_(context.flow()), facts_(findRegions(function_, flow_, context.counters, scratch_)),
          preheaders_(scratch_.array<BlockId>(facts_.size())) {}

    void run() {
        for (LoopId loop(0); loop < facts_.size(); ++loop.index) {
            const LoopFacts& facts = facts_[loop];
            Obstacle obstacle = facts.obstacle;
            if (!obstacle.exists() && !flow_[loop].isInnermost)
                obstacle = {"only innermost loops are vectorized"};
            else if (!obstacle.exists())
                obstacle = improve(loop);
            if (obstacle.exists() && wantsRemarks(context_.compilation)) {
                remark(context_.compilation, Remark::Kind::NotVectorized,
                       obstacle.line != 0 ? obstacle.line : facts.line,
                       (facts.region.valid() ? "" : "not an affine region: ") +
                           std::string(obstacle.reason),
                       std::string(obstacle.advice));
            }
        }
    }

private:
    BlockId preheader(LoopId loop) {
        if (!preheaders_[loop].valid())
            preheaders_[loop] = preheaderOf(context_, flow_, loop);
        return preheaders_[loop];
    }

    /// Gives the reason if the loop is not vectorized.
    Obstacle improve(LoopId loop) {
        const Counting counting = facts_[loop].counting.value_or(Counting());
        if (!copies_)
            copies_.emplace(function_, scratch_);
        Obstacle obstacle;
        try {
            const Trace trace(function_, flow_, loop, counting, *copies_, scratch_);
            const uint32_t entry = function_.predecessorIndex(preheader(loop), 0);
            starts_.clear();
            for (const Trace::Carried& carried : trace.carried())
                starts_.push(scratch_, function_[carried.phi].operands[entry]);
            obstacle = vectorize(loop, trace, counting);
            if (obstacle.exists() && !trace.wasFlattened())
                hoistChecks(loop, trace, counting);
        } catch (const Obstacle& another) {
            obstacle = obstacle.exists() ? obstacle : another;
        }
        return obstacle;
    }

    Obstacle vectorize(LoopId loop, const Trace& trace, const Counting& counting) {
        if (!context_.vectorizes)
            return {"vectorization is switched off"};
        const PassScope scope(context_.compilation, "vectorize");
        const CompileOptions& options = context_.compilation.options;
        const Type vector = describe(options.target, options.cpu).widestVector;
        try {
            Version version(function_, trace, counting, starts_,
                            chooseVectorWidth(function_, trace, vector), scratch_);
            writeVectorBody(version, vector);
            install(loop, version);
        } catch (const Obstacle& obstacle) {
            return obstacle;
        }
        context_.counters.add("regions.loopsVectorized");
        return {};
    }

    void hoistChecks(LoopId loop, const Trace& trace, const Counting& counting) {
        Version version(function_, trace, counting, starts_, 1, scratch_);
        const std::span<const Value> remaining = version.gate.remainingChecks();
        const auto staying =
            std::ranges::count_if(remaining, [&](Value check) { return !version.isPoll(check); });
        // The copy must be worth its size.
        if (const uint32_t hoisted = version.gate.checksHoisted();
            hoisted != 0 && hoisted * 2 >= staying) {
            writeScalarBody(version);
            install(loop, version);
        }
    }

    void install(LoopId loop, Version& version) {
        const Trace& trace = version.trace;
        Draft& body = version.body;
        Draft after(function_, scratch_);
        after.line = body.line;

        // What the version carries round: the count, and the phis that cannot be worked out from
        // it.
        struct Cycle {
            Value phi;
            Value start;
            Value next;
            Value atExit;
        };
        List<Cycle> cycles;
        const auto addCycle = [&](Value phi, Value start, Value next) {
            cycles.push(scratch_, {phi, start, next, after.emit(function_[phi], {})});
            return cycles.back().atExit;
        };
        const Value done = addCycle(version.iteration, body.word(0), {});
        List<Value> results;
        results.assign(scratch_, starts_);
        for (uint32_t index = 0; index < results.size(); ++index) {
            const Trace::Carried& carried = trace.carried()[index];
            if (trace.roleOf(carried.now) == Role::Data) {
                results[index] = addCycle(version.scalar(carried.now), starts_[index],
                                          version.scalar(carried.next));
            }
        }
        if (version.usesWideVectors)
            after.add({.op = Op::EndWideVectors}, {});
        for (uint32_t index = 0; index < results.size(); ++index) {
            const Value now = trace.carried()[index].now;
            if (trace.roleOf(now) == Role::Linear || trace.roleOf(now) == Role::Whole)
                results[index] = version.gate.valueAt(now, done, after);
        }
        cycles[0].next = body.plus(version.iteration, version.width);
        const Value lastRound = version.setup.plus(version.gate.count(), -int64_t{version.width});
        const Value repeats = body.compare(Condition::LessEqual, cycles[0].next, lastRound);

        // Nothing can be refused from here on.
        const BlockId header = flow_[loop].header;
        const BlockId declined = function_.addBlock(true);
        const BlockId failed = function_.addBlock(true);
        const BlockId leave = function_.addBlock();
        const BlockId resume = function_.addBlock();
        line_ = body.line;
        block_ = preheader(loop);
        function_.removeEdge(block_, 0);
        erase(function_, function_[block_].instructions.pop());
        placeGate(loop, version.gate.draft().values(), declined);
        place(version.setup.values(), declined);

        const BlockId top = function_.addBlock();
        jump(top);
        block_ = top;
        place(body.values(), failed);
        terminate(Op::Branch, {repeats}, {top, leave});
        block_ = failed;
        jump(leave);
        for (const Cycle& cycle : cycles) {
            function_[cycle.phi].operands.assign(function_.arena,
                                                 std::array{cycle.start, cycle.next});
            function_[cycle.atExit].operands.assign(function_.arena,
                                                    std::array{cycle.next, cycle.phi});
        }
        block_ = leave;
        place(after.values(), {});
        jump(resume);
        block_ = declined;
        jump(resume);
        for (uint32_t index = 0; index < results.size(); ++index) {
            const Value own = trace.carried()[index].phi;
            const Value phi = addPhi(function_, resume, own);
            function_[phi].operands.assign(function_.arena,
                                           std::array{results[index], starts_[index]});
            function_[own].operands.push(function_.arena, phi);
        }
        block_ = resume;
        jump(header);

        context_.counters.add("regions.loopsVersioned");
        context_.counters.add("regions.checksHoisted",
                              version.gate.checksHoisted() + version.gate.aliasChecks());
        context_.edgesChanged();
        context_.wantsSweeping = context_.wantsSimplifying = true;
    }

    void terminate(Op op, std::initializer_list<Value> operands,
                   std::initializer_list<BlockId> successors) {
        function_.append(block_, function_.create({.op = op, .line = line_},
                                                  {operands.begin(), operands.size()}));
        for (const BlockId successor : successors)
            function_.addEdge(block_, successor);
    }
    void jump(BlockId target) { terminate(Op::Jump, {}, {target}); }
    void leaveUnless(Value condition, BlockId exit) {
        const BlockId next = function_.addBlock();
        terminate(Op::Branch, {condition}, {next, exit});
        block_ = next;
    }

    void place(std::span<const Value> values, BlockId exit) {
        for (const Value value : values)
            if (function_[value].op == Op::Guard)
                leaveUnless(function_[value].operands[0], exit);
            else
                function_.append(block_, value);
    }

    /// Whether a value can be computed in front of a loop, from a few instructions of the gate.
    bool isKnownBefore(Value value, LoopId loop, int& budget) const {
        const Instruction& instruction = function_[value];
        if (instruction.is(OpInfo::kFloating))
            return instruction.op != Op::Frame && instruction.op != Op::Outgoing;
        if (instruction.block.valid())
            return flow_.knows(instruction.block) && !flow_.contains(loop, instruction.block);
        return instruction.is(OpInfo::kPure) && --budget >= 0 &&
               std::ranges::all_of(instruction.operands, [&](Value operand) {
                   return isKnownBefore(operand, loop, budget);
               });
    }

    Value computeIn(Draft& draft, Value value) {
        if (function_[value].is(OpInfo::kFloating) || function_[value].block.valid())
            return value;
        return draft.copy(value, [&](Value operand) { return computeIn(draft, operand); });
    }

    void placeGate(LoopId loop, std::span<const Value> gate, BlockId declined) {
        constexpr int kLargestCheck = 24;
        const LoopId nest = facts_[loop].region;
        Draft outside(function_, scratch_);
        outside.line = line_;
        Value passed;
        List<Value> inside;
        for (const Value value : gate) {
            int budget = kLargestCheck;
            if (nest == loop || function_[value].op != Op::Guard ||
                !isKnownBefore(function_[value].operands[0], nest, budget)) {
                inside.push(scratch_, value);
                continue;
            }
            const Value holds =
                outside.test(computeIn(outside, function_[value].operands[0]), true);
            passed = passed.valid() ? outside.binary(Op::And, passed, holds) : holds;
        }
        if (passed.valid()) {
            for (const Value value : outside.values())
                insertBeforeEnd(function_, preheader(nest), value);
            leaveUnless(passed, declined);
        }
        place(inside, declined);
    }

    PassContext& context_;
    Function& function_;
    Arena& scratch_;
    const ControlFlow& flow_;
    std::span<LoopFacts> facts_;
    std::span<BlockId> preheaders_;
    std::optional<ValueTable<Value>> copies_;
    /// What the current loop's phis are entered with.
    List<Value> starts_;
    BlockId block_;
    uint32_t line_ = 0;
};

} // namespace

void optimizeRegions(PassContext& context) {
    if (!context.flow().loops().empty())
        Versioner(context).run();
}

} // namespace kalua::backend
