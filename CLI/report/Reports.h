#pragma once

#include "Options.h"

#include <cstdio>

namespace kalua::cli {

/// Writes all that the options ask for: listings, raw code and statistics. What has no file of its
/// own goes to `stream`.
void writeReports(const JitReport& report, const Options& options, std::FILE* stream);

std::string textReport(const JitReport& report, Target target);
std::string jsonReport(const JitReport& report, Target target);

/// How many functions were compiled, and to how much code.
std::string summaryLine(const LoweringStats& stats, Target target);

/// For people to read, with control characters escaped so that each stays on one line.
std::string functionName(const FunctionStats& function);
std::string functionPosition(const FunctionStats& function);

/// "1 function" or "2 functions".
std::string countOf(size_t count, std::string_view noun);

constexpr const char* targetName(Target target) {
    return target == Target::X64 ? "x64" : "a64";
}

} // namespace kalua::cli
