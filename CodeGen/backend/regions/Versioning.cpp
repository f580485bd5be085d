// The `regions` pass. It finds the affine regions, and gives each innermost loop of a profitable
// one a fast version (see Version.h): a vector one if it can, else a scalar one if that saves
// checks.
//
//                   +---- pause <----+
//                   v                |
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
#include "regions/Pause.h"
#include "regions/Regions.h"
#include "regions/Version.h"
#include "stats/Remarks.h"

namespace kalua::backend {
namespace {

using Role = Trace::Role;

/// A row of pass statistics measures the whole function, so not every loop can have its own.
constexpr uint32_t kMostRows = 64;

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
                       obstacle.origin.line != 0 ? obstacle.origin : facts.origin,
                       (facts.region.valid() ? "" : "not an affine region: ") +
                           std::string(obstacle.reason),
                       std::string(obstacle.advice));
            }
        }
    }

private:
    /// How a version comes to poll.
    struct Plan {
        /// The most iterations between two polls, or 0 if each round polls.
        int64_t stretch = 0;
        /// Null if the loop is over within a stretch.
        Pause* pause = nullptr;
        /// After a pause the gate takes the loop as starting anew. Otherwise it checks all of it
        /// again, so that it can go on using what is known of the start.
        bool restarts = false;
        /// The loop's variables in front of the gate: phis, if there is a pause.
        List<Value> arrivals;
        /// The iteration that the version starts with.
        Value first;
    };

    BlockId preheader(LoopId loop) {
        if (!preheaders_[loop].valid())
            preheaders_[loop] = preheaderOf(context_, flow_, loop);
        return preheaders_[loop];
    }

    /// Gives the reason if the loop is not vectorized.
    Obstacle improve(LoopId loop) {
        const Counting counting = facts_[loop].counting.value_or(Counting());
        if (!copies_) {
            copies_.emplace(function_, scratch_);
            pauseCopies_.emplace(function_, scratch_);
        }
        Obstacle obstacle;
        try {
            const Trace trace(function_, flow_, loop, counting, *copies_, scratch_);
            const uint32_t entry = function_.predecessorIndex(preheader(loop), 0);
            starts_.clear();
            for (const Trace::Carried& carried : trace.carried())
                starts_.push(scratch_, function_[carried.phi].operands[entry]);
            Pause pause(function_, flow_, loop, trace, *copies_, *pauseCopies_, scratch_);
            obstacle = vectorize(loop, trace, counting, pause);
            if (obstacle.exists() && !trace.wasFlattened() && hasChecks(trace))
                hoistChecks(loop, trace, counting, pause);
        } catch (const Obstacle& another) {
            obstacle = obstacle.exists() ? obstacle : another;
        }
        return obstacle;
    }

    /// Besides the loop's own test. Without any, a scalar version has nothing to save.
    bool hasChecks(const Trace& trace) const {
        return std::ranges::any_of(
            trace.steps(),
            [&](Value step) {
                return function_[step].op == Op::Guard &&
                       function_[step].operands[0] != trace.loopTest();
            });
    }

    Plan planPolls(const Trace& trace, const Counting& counting, Pause& pause, uint32_t width) {
        Plan plan;
        plan.first = function_.constant(Type::I64, 0);
        plan.arrivals.assign(scratch_, starts_);
        if (!pause.isPossible() || (width != 1 && pause.needsItems()))
            return plan;
        plan.stretch = width * std::max<int64_t>(1, function_.pollSpan / std::ssize(trace.steps()));
        if (counting.mostTrips && *counting.mostTrips <= static_cast<double>(plan.stretch))
            return plan;
        plan.pause = &pause;
        plan.restarts = pause.changesVariables();
        for (uint32_t index = 0; index < starts_.size(); ++index) {
            const Trace::Carried& carried = trace.carried()[index];
            plan.restarts |= trace.roleOf(carried.now) == Role::Data;
            plan.arrivals[index] = function_.create(function_[carried.now], {&starts_[index], 1});
        }
        if (!plan.restarts)
            plan.first = function_.create({.op = Op::Phi, .type = Type::I64}, {&plan.first, 1});
        return plan;
    }

    std::span<const Value> startsOf(const Plan& plan) const {
        return plan.restarts ? plan.arrivals : starts_;
    }

    Obstacle vectorize(LoopId loop, const Trace& trace, const Counting& counting, Pause& pause) {
        if (!context_.vectorizes)
            return {"vectorization is switched off"};
        std::optional<PassScope> scope;
        if (++attempts_ <= kMostRows)
            scope.emplace(context_.compilation, "vectorize");
        const CompileOptions& options = context_.compilation.options;
        const Type vector = describe(options.target, options.cpu).widestVector;
        try {
            const uint32_t width = chooseVectorWidth(function_, trace, vector);
            const Plan plan = planPolls(trace, counting, pause, width);
            Version version(function_, trace, counting, startsOf(plan), width, scratch_);
            version.pollsEachRound = plan.stretch == 0;
            writeVectorBody(version, vector);
            install(loop, version, plan);
        } catch (const Obstacle& obstacle) {
            return obstacle;
        }
        context_.counters.add("regions.loopsVectorized");
        return {};
    }

    void hoistChecks(LoopId loop, const Trace& trace, const Counting& counting, Pause& pause) {
        const Plan plan = planPolls(trace, counting, pause, 1);
        Version version(function_, trace, counting, startsOf(plan), 1, scratch_);
        version.pollsEachRound = plan.stretch == 0;
        const std::span<const Value> remaining = version.gate.remainingChecks();
        const auto staying =
            std::ranges::count_if(remaining, [&](Value check) { return !version.isPoll(check); });
        // The copy must be worth its size.
        if (const uint32_t hoisted = version.gate.checksHoisted();
            hoisted != 0 && hoisted * 2 >= staying) {
            writeScalarBody(version);
            install(loop, version, plan);
        }
    }

    /// Gives the last iteration that a round may start with before the version must poll.
    static Value endOfStretch(Version& version, const Plan& plan, Value lastRound) {
        Gate& gate = version.gate;
        if (plan.pause == nullptr) {
            if (plan.stretch != 0) {
                gate.require(gate.draft().compare(Condition::LessEqual, gate.count(),
                                                  gate.draft().word(plan.stretch)));
            }
            return lastRound;
        }
        // The bound may have changed in the pause.
        if (!plan.restarts)
            gate.require(gate.draft().compare(Condition::LessEqual, plan.first, lastRound));
        Draft& setup = version.setup;
        const Value end = setup.plus(plan.first, plan.stretch - version.width);
        return setup.add({.op = Op::Select, .type = Type::I64},
                         {setup.compare(Condition::Less, end, lastRound), end, lastRound});
    }

    /// Starts the block that a pause comes back to.
    BlockId placeArrivals(const Plan& plan) {
        const BlockId block = function_.addBlock();
        jump(block);
        block_ = block;
        place(plan.arrivals, {});
        if (!plan.restarts)
            function_.append(block, plan.first);
        return block;
    }

    void install(LoopId loop, Version& version, const Plan& plan) {
        const Trace& trace = version.trace;
        Draft& body = version.body;
        Draft after(function_, scratch_);
        after.origin = body.origin;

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
        const Value done = addCycle(version.iteration, plan.first, {});
        List<Value> results;
        results.assign(scratch_, plan.arrivals);
        for (uint32_t index = 0; index < results.size(); ++index) {
            const Trace::Carried& carried = trace.carried()[index];
            if (trace.roleOf(carried.now) == Role::Data) {
                results[index] = addCycle(version.scalar(carried.now), plan.arrivals[index],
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
        const Value next = cycles[0].next = body.plus(version.iteration, version.width);
        const Value lastRound =
            version.gate.draft().plus(version.gate.count(), -int64_t{version.width});
        const Value repeats =
            body.compare(Condition::LessEqual, next, endOfStretch(version, plan, lastRound));
        Draft between(function_, scratch_);
        between.origin = body.origin;
        if (plan.pause != nullptr) {
            if (version.usesWideVectors)
                between.add({.op = Op::EndWideVectors}, {});
            plan.pause->prepare(version, next, between);
        }

        // Nothing can be refused from here on.
        const BlockId header = flow_[loop].header;
        const BlockId declined = function_.addBlock(true);
        const BlockId failed = function_.addBlock(true);
        const BlockId leave = function_.addBlock();
        const BlockId resume = function_.addBlock();
        origin_ = body.origin;
        block_ = preheader(loop);
        function_.removeEdge(block_, 0);
        erase(function_, function_[block_].instructions.pop());
        const BlockId arrival = plan.pause != nullptr ? placeArrivals(plan) : BlockId();
        placeGate(loop, version.gate.draft().values(), declined);
        place(version.setup.values(), declined);

        const BlockId top = function_.addBlock();
        jump(top);
        block_ = top;
        place(body.values(), failed);
        const BlockId stopped = plan.pause != nullptr ? function_.addBlock() : leave;
        terminate(Op::Branch, {repeats}, {top, stopped});
        if (plan.pause != nullptr) {
            block_ = stopped;
            Draft test(function_, scratch_);
            const Value isOver = test.compare(Condition::Greater, next, lastRound);
            place(test.values(), {});
            const BlockId paused = function_.addBlock(true);
            terminate(Op::Branch, {isOver}, {leave, paused});
            block_ = paused;
            place(between.values(), {});
            plan.pause->write(paused, arrival, plan.arrivals);
            while (!plan.restarts &&
                   function_[plan.first].operands.size() < function_[arrival].predecessors.size())
                function_[plan.first].operands.push(function_.arena, next);
        }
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
                                           std::array{results[index], plan.arrivals[index]});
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
        function_.append(block_, function_.create({.op = op, .origin = origin_},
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
        outside.origin = origin_;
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
    std::optional<ValueTable<Value>> pauseCopies_;
    /// What the current loop's phis are entered with.
    List<Value> starts_;
    uint32_t attempts_ = 0;
    BlockId block_;
    Origin origin_;
};

} // namespace

void optimizeRegions(PassContext& context) {
    if (!context.flow().loops().empty())
        Versioner(context).run();
}

} // namespace kalua::backend
