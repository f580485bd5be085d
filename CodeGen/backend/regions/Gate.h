// The code in front of a loop's fast version. It counts the iterations that the version may run,
// loads what does not change, and makes once every check that can be made for all of them at once.
//
// An integer that is Linear is `start + iteration * stride`, exactly, modulo its width. Comparing
// or extending one needs more: that it does not wrap. The count and each stride are held below
// 2^31, so that it is enough to look at the first and the last iteration. A Whole double is treated
// as the integer that it equals, and is held below 2^53.
//
// A load may be protected by any check before it. So the gate runs the first iteration, without its
// stores, as far as the last load that it needs.
#pragma once

#include "regions/Trace.h"

namespace kalua::backend {

class Gate {
public:
    /// `base + offset + iteration * stride`, in I64 values of the gate.
    struct Linear {
        Value base;
        int64_t offset = 0;
        Value stride;
        /// For a Whole: its magnitude is at most 2 to this power.
        uint32_t bits = 0;
    };
    /// The memory that a regular access walks through.
    struct Stream {
        Linear address;
        int64_t size = 0;
    };

    /// `starts` has what the loop is entered with, for each of `trace.carried()`. The version runs
    /// `width` iterations at a time. Throws an Obstacle, as may every other member.
    Gate(Function& function, const Trace& trace, const Counting& counting,
         std::span<const Value> starts, uint32_t width, Arena& scratch);

    Draft& draft() { return draft_; }
    /// How many iterations may be run; at least `width`.
    Value count() const { return count_; }
    /// The Guards that the version still has to make, in order.
    std::span<const Value> remainingChecks() const { return remaining_; }
    /// Whether the gate has compared an access's index with a bound.
    bool isBounded(Value access) const;
    /// How many of the loop's checks are made here, and how many of aliasing.
    uint32_t checksHoisted() const { return checksHoisted_; }
    uint32_t aliasChecks() const { return aliasChecks_; }

    /// What a step is in the first iteration.
    Value first(Value step);
    Linear linear(Value step);
    Stream streamOf(Value access);
    std::optional<int64_t> constantOf(Value value) const;
    Value start(const Linear& form) { return draft_.plus(form.base, form.offset); }
    Linear requireInt32(Linear form) { return requireRange(form, INT32_MIN); }
    /// Computes in `draft` what a Linear or Whole step is in some iteration.
    Value valueAt(Value step, Value iteration, Draft& draft);

    void require(Value condition);
    /// Adds the checks of aliasing, which every version needs. They are the costly part of a gate,
    /// so this is left until no plainer reason to give up remains.
    void separateAccesses();

private:
    /// Accesses that a version may make in another order than the loop does.
    struct Pair {
        Value earlier;
        Value later;
    };

    // Gate.cpp
    void runFirstIteration();
    void findCount(const Counting& counting);
    bool hoist(Value condition);
    void hoistComparison(Condition condition, Value a, Value b);
    void findPairs();
    void separate(Value earlier, Value later);
    void requireApart(Value a, Value aBytes, Value b, Value bBytes, const Obstacle& ifNever);

    // Linear.cpp
    Linear derive(Value step);
    Linear ofNumber(Value value, bool isDouble);
    Linear operandOf(Value step, uint32_t index);
    Linear sum(const Linear& a, const Linear& b);
    Linear product(const Linear& a, const Linear& factor);
    Linear requireRange(Linear form, int64_t lowest);
    Value last(const Linear& form);
    /// Requires that the stride is not negative, unless it is a constant.
    bool ascends(const Linear& form);
    int64_t sizeOf(Value access) const;

    Function& function_;
    const Trace& trace_;
    Arena& scratch_;
    Draft draft_;
    uint32_t width_;
    Value count_;
    std::span<Value> firsts_;
    std::span<Linear> forms_;
    List<Value> remaining_;
    List<Pair> pairs_;
    /// The indices that were compared with bounds, without their constant parts.
    List<Value> bounded_;
    uint32_t checksHoisted_ = 0;
    uint32_t aliasChecks_ = 0;
};

} // namespace kalua::backend
