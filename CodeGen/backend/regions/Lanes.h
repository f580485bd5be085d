// The steps of a trace, computed for several iterations at once.
//
// A round runs as many iterations as a vector has 32-bit lanes. So 32-bit values take one vector,
// and doubles, or words that are only moved about, take two. A word that is computed with keeps
// just its low 32 bits; where the rest matter, it must be known to fit. If all accesses descend,
// the lanes run backwards, which nothing but the loop's own variables can tell.
#pragma once

#include "regions/Version.h"

namespace kalua::backend {

/// One vector, or for 64-bit lanes, the lower and the upper half of the iterations.
struct Pack {
    Value low;
    Value high{};

    bool isWide() const { return high.valid(); }
};

class LaneWriter {
public:
    LaneWriter(Version& version, Type vector, bool descends);

    /// Whether a step that varies has 64-bit lanes.
    bool isWide(Value step) const { return facts_[trace_.indexOf(step)].isWide; }
    Pack pack(Value step, bool wide);
    bool isPacked() const { return itemsPerLane_ != 1; }
    bool isComputed(Value step) const { return facts_[trace_.indexOf(step)].pack.low.valid(); }
    /// All ones in the lanes where the I32 `condition` is `truth`.
    Pack mask(Value condition, bool truth);
    Pack compare(Condition condition, Lanes lanes, Pack a, Pack b);
    void store(Value step);
    /// Makes the round fail if any lane of a mask is set.
    void failIfAny(Pack mask);
    /// Adds the one check for all such masks.
    void checkFailures();

private:
    /// The signed numbers that an integer may be.
    struct Bounds {
        int64_t low;
        int64_t high;

        bool fitsLane() const { return low >= INT32_MIN && high <= INT32_MAX; }
    };

    /// How far `boundsOf` looks into an expression.
    static constexpr int kDeepestBounds = 8;
    /// Steps share operands, so all that is worked out about one is kept.
    struct StepFacts {
        bool isWide = false;
        /// It is made of comparisons with And and Or.
        bool isTruth = false;
        Pack pack;
        /// By truth.
        std::array<Pack, 2> masks;
        /// By depth.
        std::array<std::optional<Bounds>, kDeepestBounds> bounds;
    };

    bool deriveWidth(Value step) const;
    bool isTruth(Value value, int depth = 0) const;
    Pack deriveMask(Value condition, bool truth);
    Pack derive(Value step);
    Pack deriveFloat(Value step);
    Pack deriveInteger(Value step);
    Pack deriveVariable(Value step);
    Pack select(Value step);
    Pack shift(Value step);
    Pack toDoubles(Value integer);
    Pack toIntegers(Value number);
    Pack integerMask(Value comparison, bool truth);
    Pack withWidth(Pack mask, bool wide);
    /// For a step whose bits above the lowest 32 matter.
    Pack exact(Value step);
    Bounds boundsOf(Value step, int depth = 0);
    Bounds deriveBounds(Value step, int depth);

    Pack splat(Value scalar, bool wide);
    Pack constant(Type type, uint64_t bits);
    Pack apply(Instruction instruction, Pack a, Pack b = {});
    Pack apply(Op op, Pack a, Pack b, Lanes lanes = {}) {
        return apply({.op = op, .lanes = lanes}, a, b);
    }
    Pack widen(Pack narrow, Lanes lanes);
    Pack narrow(Pack wide, Lanes lanes);
    Value access(Value step, uint32_t half, Value stored = {});
    [[noreturn]] void refuse(Value step) const;

    Version& version_;
    Function& function_;
    const Trace& trace_;
    Draft& body_;
    Type vector_;
    bool descends_;
    /// Bytes or 16-bit items lie side by side in the lanes, and only bitwise operations touch them.
    uint32_t itemsPerLane_;
    std::span<StepFacts> facts_;
    Value failures_;
};

} // namespace kalua::backend
