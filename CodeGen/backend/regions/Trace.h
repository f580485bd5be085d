// One iteration of an innermost loop along its fast path, as straight-line code.
//
// Every way off that path becomes a check: a guard, a branch to cold code, an exit, and the loop's
// own test. Hot branches that only compute become selects. The steps are fresh instructions that
// are in no block; their operands are earlier steps, or values from outside the loop.
#pragma once

#include "analysis/ControlFlow.h"
#include "passes/Rewrite.h"
#include "regions/Draft.h"
#include "regions/Induction.h"

#include <bitset>

namespace kalua::backend {

class Trace {
public:
    /// How a step changes from one iteration to the next.
    enum class Role : uint8_t {
        Invariant,
        Linear, ///< An integer that changes by an invariant amount.
        Whole,  ///< The bits of a double that does so, if its inputs are whole numbers.
        Data,
        Poll, ///< It comes from a volatile load of the client's shared state.
    };

    /// A phi of the loop's header.
    struct Carried {
        Value phi;
        /// The steps that stand for it in this iteration and in the next.
        Value now;
        Value next;
        /// If it is Linear or Whole: what is added to it, or taken from it.
        Value amount{};
        bool subtracts = false;
    };

    /// `copies` is room to work in. Throws an Obstacle.
    Trace(Function& function, const ControlFlow& flow, LoopId loop, const Counting& counting,
          ValueTable<Value>& copies, Arena& scratch);

    std::span<const Value> steps() const { return draft_.values(); }
    std::span<const Carried> carried() const { return carried_; }
    /// The loads and stores, in order, but for polls.
    std::span<const Value> accesses() const { return accesses_; }
    /// The comparison that holds if the loop goes round again.
    Value loopTest() const { return loopTest_; }
    /// Branches became selects.
    bool wasFlattened() const { return wasFlattened_; }

    bool isStep(Value value) const {
        return value - firstStep_ < roles_.size() && !function_[value].is(OpInfo::kFloating);
    }
    Role roleOf(Value value) const { return isStep(value) ? roles_[value - firstStep_] : Role{}; }
    bool isInvariant(Value value) const { return roleOf(value) == Role::Invariant; }
    /// Whether a load or a store moves through memory by a fixed amount, which may be 0.
    bool isRegular(Value access) const;
    /// The phis are the first steps.
    const Carried& carriedAs(Value step) const { return carried_[indexOf(step)]; }

    /// For side tables by step.
    template <class T>
    std::span<T> table() const {
        return scratch_.array<T>(roles_.size());
    }
    uint32_t indexOf(Value step) const { return step - firstStep_; }

private:
    class Recorder;
    using AliasClasses = std::bitset<kImmutable + 1>;

    // Roles.cpp
    void assignRoles();
    void findVariable(Carried& carried) const;
    std::span<bool> findIndices() const;
    Role derive(Value step, bool isIndex, AliasClasses scattered) const;
    bool isStoredTo(Value load) const;

    Function& function_;
    Arena& scratch_;
    uint32_t firstStep_;
    Draft draft_;
    List<Carried> carried_;
    List<Value> accesses_;
    Value loopTest_;
    bool wasFlattened_ = false;
    std::span<Role> roles_;
};

/// If `condition` holds whenever the bits of some value are a double other than NaN, that value.
Value subjectOfNumberTest(const Function& function, Value condition, int depth = 0);

} // namespace kalua::backend
