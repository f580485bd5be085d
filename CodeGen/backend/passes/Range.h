// An interval of integers that may wrap around. One such interval describes a signed comparison
// with a constant, an unsigned one, and an inequality.
#pragma once

#include "ir/Semantics.h"

namespace kalua::backend {

/// The values `first`, `first + 1`, ... `first + span`, modulo `mask + 1`. It is never empty.
struct Range {
    uint64_t first = 0;
    uint64_t span = 0;
    uint64_t mask = 0;

    static Range all(Type type) { return {0, bitMask(type), bitMask(type)}; }
    static Range between(Type type, uint64_t first, uint64_t last) {
        return {first & bitMask(type), (last - first) & bitMask(type), bitMask(type)};
    }

    /// The x for which `x condition constant` holds. None if there is no such x, or for a test of
    /// bits.
    static std::optional<Range> where(Condition condition, Type type, uint64_t constant) {
        const uint64_t smallest = uint64_t{1} << (bitWidth(type) - 1);
        const auto unless = [&](uint64_t extreme, uint64_t first, uint64_t last) {
            return constant == extreme ? std::nullopt : std::optional(between(type, first, last));
        };
        switch (condition) {
        case Condition::Equal: return between(type, constant, constant);
        case Condition::NotEqual: return between(type, constant + 1, constant - 1);
        case Condition::Less: return unless(smallest, smallest, constant - 1);
        case Condition::LessEqual: return between(type, smallest, constant);
        case Condition::Greater: return unless(smallest - 1, constant + 1, smallest - 1);
        case Condition::GreaterEqual: return between(type, constant, smallest - 1);
        case Condition::Below: return unless(0, 0, constant - 1);
        case Condition::BelowEqual: return between(type, 0, constant);
        case Condition::Above: return unless(bitMask(type), constant + 1, bitMask(type));
        case Condition::AboveEqual: return between(type, constant, bitMask(type));
        default: return std::nullopt;
        }
    }

    bool isAll() const { return span == mask; }
    bool wraps() const { return span > mask - first; }
    uint64_t last() const { return (first + span) & mask; }

    bool contains(const Range& inner) const {
        const uint64_t offset = (inner.first - first) & mask;
        return isAll() || (offset <= span && inner.span <= span - offset);
    }

    /// Holds every value that is in both; exactly those, unless they form two pieces or none.
    Range intersect(const Range& other) const {
        const uint64_t otherStart = (other.first - first) & mask;
        const uint64_t ownStart = (first - other.first) & mask;
        const bool startsInThis = otherStart <= span;
        if (startsInThis == (ownStart <= other.span))
            return span <= other.span ? *this : other;
        return startsInThis ? Range{other.first, std::min(other.span, span - otherStart), mask}
                            : Range{first, std::min(span, other.span - ownStart), mask};
    }
};

} // namespace kalua::backend
