// What the JIT keeps for each function: its versions, and what it has learnt from their exits.
#pragma once

#include "code/NativeCode.h"

namespace kalua::jit {

struct FunctionData {
    /// By instruction: how many versions were discarded because of it.
    std::vector<uint8_t> failures{};
    /// A discarded one stays until a major collection finds no frame in it.
    std::vector<std::unique_ptr<NativeCode>> versions{};
    std::string id;
    unsigned compilations = 0;
    unsigned discards = 0;
    /// The back edges left before one more of its loops gets an entry.
    size_t backEdgesToNextEntry = 0;
    bool hasFailed = false;
    bool isOverBudget = false;
    /// Its one closure was folded into its code, and then it had another.
    bool hasOtherClosures = false;
};

inline FunctionData* dataOf(const vm::Proto* proto) {
    return static_cast<FunctionData*>(proto->jitData);
}

/// Code has been discarded because of this instruction.
inline void noteFailure(const vm::Proto* proto, int instruction) {
    std::vector<uint8_t>& failures = dataOf(proto)->failures;
    failures.resize(proto->code.size());
    failures[instruction] += static_cast<uint8_t>(failures[instruction] != UINT8_MAX);
}

} // namespace kalua::jit
