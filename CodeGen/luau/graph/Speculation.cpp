#include "graph/Speculation.h"

namespace kalua::jit {

namespace {

/// After this many versions, code that never ran is compiled rather than left out.
constexpr unsigned kMaxPrunedVersions = 3;
/// After this many, nothing is risked whose failure would lower no instruction's confidence.
constexpr unsigned kMaxRiskyVersions = 8;

} // namespace

Confidence Speculation::confidenceAt(int pc) const {
    const FunctionData* data = dataOf(frame_.proto());
    switch (data != nullptr && !data->failures.empty() ? data->failures[pc] : 0) {
    case 0: return Confidence::Guesses;
    case 1: return Confidence::Assumptions;
    case 2: return Confidence::Feedback;
    default: return Confidence::None;
    }
}

bool Speculation::assumesOnlyClosure() const {
    return isProfiled() && options_.closure != nullptr && outermost_->closuresMade == 1 &&
           !dataOf(outermost_)->hasOtherClosures;
}

bool Speculation::risksUnblamedFailure() const {
    return isProfiled() && !isQuick() &&
           accountOf(outermost_, options_.loopEntry).discards < kMaxRiskyVersions;
}

bool Speculation::assumesInlineSlots() const {
    return options_.addressesFieldsDirectly && risksUnblamedFailure() && mayAssume();
}

bool Speculation::takesShortcut(Reason reason) const {
    return risksUnblamedFailure() &&
           (dataOf(frame_.proto())->failedShortcuts & 1U << static_cast<int>(reason)) == 0;
}

bool Speculation::mayLeaveOut() const {
    return guessesFromFeedback() && prunesUnvisited(outermost_, options_.loopEntry);
}

bool prunesUnvisited(const vm::Proto* proto, int loopEntry) {
    return accountOf(proto, loopEntry).discards < kMaxPrunedVersions;
}

bool isStable(vm::Value value) {
    if (value.isFunction())
        return value.asClosure()->isHost() ? value.asClosure()->upvalueCount == 0
                                           : value.asClosure()->proto->closuresMade <= 1;
    // A class is rebuilt when its methods are.
    for (int depth = 0; value.isTable() && depth < kMaxInlineDepth; ++depth) {
        const vm::Table* table = value.asTable();
        for (const vm::Value field : std::span(table->slots, table->shape->count))
            if (field.isFunction() && !field.asClosure()->isHost())
                return isStable(field);
        value = table->shape->inherits;
    }
    return true;
}

} // namespace kalua::jit
