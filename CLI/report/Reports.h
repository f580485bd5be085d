#pragma once

#include "Options.h"
#include "SourceText.h"
#include "report/Text.h"

#include <cstdio>

namespace kalua {
struct Profile;
}

namespace kalua::cli {

/// A file that could not be read or parsed, or whose run ended with an error.
struct FileFailure {
    std::string path;
    std::string message;
    bool hasRun = false;
};

/// What a command knows beyond the JIT's report. Only the page shows it.
struct Circumstances {
    const Profile* profile = nullptr;
    std::vector<FileFailure> failures{};
};

/// Writes all that the options ask for: listings, raw code and statistics. What has no file of its
/// own goes to `stream`.
void writeReports(const JitReport& report, const Options& options, const SourceText& sources,
                  std::FILE* stream, const Circumstances& circumstances = {});

/// For `--verify`: says what went wrong inside the JIT, and tells whether nothing did.
bool isFreeOfFaults(const JitReport& report);

std::string textReport(const JitReport& report, Target target);
std::string jsonReport(const JitReport& report, Target target);
std::string csvReport(const JitReport& report, const Options& options);
std::string htmlReport(const JitReport& report, Target target, const SourceText& sources,
                       const Circumstances& circumstances);

/// How many functions were compiled, and to how much code.
std::string summaryLine(const LoweringStats& stats, Target target);

/// What `kalua explain` prints.
std::string explanation(const Profile& profile, double seconds, const JitReport& report,
                        const SourceText& sources);

/// What `--profile` writes, for a run that took `seconds`.
std::string foldedStacks(const Profile& profile, double seconds);

/// What `--record-stats` says of one file.
struct FileRecord {
    std::string path;
    size_t lines = 0;
    size_t bytecodeBytes = 0;
    double readSeconds = 0;
    double compileSeconds = 0;
    double codegenSeconds = 0;
    LoweringStats stats{};
};

std::string recordedStats(const std::vector<FileRecord>& files, RecordLevel level);

} // namespace kalua::cli
