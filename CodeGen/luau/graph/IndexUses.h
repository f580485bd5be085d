// Which registers hold a number that is on its way to being an index.
//
// A number from the heap or from a caller is a double, and each use of it as an index converts it
// and checks the conversion. One that is checked once, where it enters the sums that make indices,
// stays a whole number through those and around loops. This finds where that is likely to pay, by
// following such uses backwards. It only guides guards, so it need not be exact.
#pragma once

#include "objects/Function.h"

#include <map>
#include <vector>

namespace kalua::jit {

class IndexUses {
public:
    /// Of the value that `reg` has when instruction `pc` starts.
    bool feedsIndex(const vm::Proto* proto, int pc, int reg);

private:
    /// By instruction, a bit for each of the first 64 registers.
    std::map<const vm::Proto*, std::vector<uint64_t>> found_;
};

} // namespace kalua::jit
