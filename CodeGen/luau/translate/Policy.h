// What is inlined and peeled. The walk and the estimate of its size both ask here.
#pragma once

#include "graph/Options.h"

namespace kalua::jit {

// In bytecode instructions.
inline constexpr size_t kLargestCallee = 140;
inline constexpr size_t kMaxPeeledInstructions = 150;

/// How often one function may be among the calls that lead to an instruction.
int mostRecursionOf(const vm::Proto* proto);

/// Whether it may join a translation that has `inlined` instructions inlined already.
bool isInlinable(const vm::Proto* callee, size_t inlined, const TranslateOptions& options);
/// Whether a site that has made so many calls has paid for inlining their callee.
bool isCalledEnough(double calls, const vm::Proto* callee, const TranslateOptions& options);
/// How many of the calls of a site in `proto` went to `callee`, as far as that is known.
double callsOf(const vm::Proto* proto, const vm::CallSite& site, const vm::Proto* callee);

struct HotCallee {
    vm::Proto* proto;
    double share; ///< of the site's calls
};

/// Of a site that has met several callees: those that have paid for a test and for being inlined,
/// the hottest first. `share` scales the site's counts.
std::vector<HotCallee> hotCalleesOf(const vm::Proto* proto, const vm::CallSite& site, double share,
                                    const TranslateOptions& options);
/// Whether it has a way to return just one value, which a caller may then expect.
bool mostlyReturnsOne(const vm::Proto* callee);
/// What turns the counts of the sites in `callee` into those for `calls` of its calls.
double shareOf(double calls, const vm::Proto* callee);

/// What translating a function in profile mode is likely to walk, in instructions.
struct SizeEstimate {
    size_t all = 0;
    size_t inlined = 0;
    /// How many of the inlined ones have been run, by the calls that would be inlined.
    double inlinedRun = 0;
};
SizeEstimate estimateSize(const vm::Proto* proto, const TranslateOptions& options);

} // namespace kalua::jit
