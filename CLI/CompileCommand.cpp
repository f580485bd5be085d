// Files are compiled on several threads, each in a state of its own, and merged in the order given.
#include "Commands.h"
#include "Files.h"
#include "State.h"
#include "report/Reports.h"
#include "system/Process.h"
#include "system/Threads.h"

#include "lualib.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>
#include <utility>

namespace kalua::cli {

namespace fs = std::filesystem;

namespace {

struct Job {
    Path file;
    SourceText sources;
    /// If this is set, there is nothing else.
    std::string error{};
    JitReport report{};
    FileRecord record{};
    std::string bytecode{}; ///< for --binary
};

std::string failureText(const std::exception& error) {
    return fmt::format("kalua: {}", error.what());
}

std::vector<Path> sourcesNamedBy(const Path& argument) {
    std::error_code unreadable;
    if (!fs::is_directory(argument, unreadable))
        return {argument};
    std::vector<Path> sources = sourcesIn(argument);
    if (sources.empty())
        throw std::runtime_error("no .luau or .lua file in " + argument.string());
    return sources;
}

std::vector<Job> listJobs(const Options& options) {
    std::vector<Job> jobs;
    for (const std::string& argument : options.files) {
        try {
            for (const Path& file : sourcesNamedBy(argument))
                jobs.push_back({file, SourceText(options)});
        } catch (const std::runtime_error& error) {
            jobs.push_back({argument, SourceText(options), failureText(error)});
        }
    }
    return jobs;
}

size_t countLines(const Chunk& chunk) {
    if (chunk.isBytecode || chunk.content.empty())
        return 0;
    return std::ranges::count(chunk.content, '\n') + (chunk.content.ends_with('\n') ? 0 : 1);
}

class Stopwatch {
public:
    /// The seconds since the last call.
    double lap() {
        const Clock::time_point before = std::exchange(last_, Clock::now());
        return std::chrono::duration<double>(last_ - before).count();
    }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point last_ = Clock::now();
};

void compile(Job& job, const Options& options, bool hasSpareThread) try {
    FileRecord& record = job.record;
    // Each file gets the state that a script starts in, so it compiles as it would in a run.
    OwnedState state = newState();
    lua_State* L = state.get();
    luaL_sandbox(L);
    luaL_sandboxthread(L);

    Stopwatch stopwatch;
    const Chunk chunk = readChunk(job.file);
    record.readSeconds = stopwatch.lap();
    std::string bytecode = bytecodeOf(chunk, options.compilerOptions());
    if (!loadBytecode(L, chunk.name, bytecode)) {
        job.error = toText(L, -1);
        return;
    }
    record.compileSeconds = stopwatch.lap();
    record.bytecodeBytes = bytecode.size();
    if (options.writesBytecode)
        job.bytecode = std::move(bytecode);
    if (options.stopsAtBytecode)
        return;

    job.sources.add(L, chunk);
    JitOptions jit = job.sources.jitOptions();
    jit.compileThread = hasSpareThread;
    job.report = compileNow(L, -1, jit);
    record.codegenSeconds = stopwatch.lap();

    if (options.recordLevel != RecordLevel::None) {
        record.path = displayName(job.file);
        record.lines = countLines(chunk);
        record.stats = job.report.stats;
    }
} catch (const std::exception& error) {
    job.error = failureText(error);
}

/// A line at a terminal that counts the files, and is gone at the end.
class Progress {
public:
    explicit Progress(size_t files)
        : total_(files), isShown_(files > 1 && system::isTerminal(stderr)) {}
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() {
        if (isShown_)
            std::fprintf(stderr, "\r%*s\r", width_, "");
    }

    void advance() {
        const std::lock_guard lock(mutex_);
        if (isShown_)
            width_ = std::fprintf(stderr, "\rCompiled %zu of %zu files", ++done_, total_);
    }

private:
    std::mutex mutex_;
    size_t total_;
    size_t done_ = 0;
    bool isShown_;
    int width_ = 0;
};

void compileAll(std::vector<Job>& jobs, const Options& options) {
    Progress progress(jobs.size());
    std::atomic<size_t> next = 0;
    const size_t allowed = options.jobs != 0 ? options.jobs : std::thread::hardware_concurrency();
    const auto work = [&] {
        for (size_t index = next++; index < jobs.size(); index = next++) {
            if (jobs[index].error.empty())
                compile(jobs[index], options, allowed >= 2 * jobs.size());
            progress.advance();
        }
    };
    system::runOnThreads(std::max<size_t>(std::min(allowed, jobs.size()), 1) - 1, work);
}

} // namespace

ExitStatus compileCommand(const Options& options) {
    std::vector<Job> jobs = listJobs(options);
    compileAll(jobs, options);

    JitReport total;
    total.stats.functionStatsFlags = options.jit.functionStatsFlags;
    SourceText sources(options);
    std::vector<FileRecord> records;
    Circumstances circumstances;
    for (Job& job : jobs) {
        if (!job.error.empty()) {
            printError(printable(job.error));
            circumstances.failures.push_back({displayName(job.file), job.error});
            continue;
        }
        std::fwrite(job.bytecode.data(), 1, job.bytecode.size(), stdout);
        total += std::exchange(job.report, {});
        sources.takeFrom(job.sources);
        records.push_back(std::move(job.record));
    }

    if (options.recordLevel != RecordLevel::None)
        writeWhole(options.statsFile, recordedStats(records, options.recordLevel));
    if (options.wantsReports())
        writeReports(total, options, sources, stdout, circumstances);
    else if (total.stats.totalFunctions != 0 && !options.writesBytecode)
        fmt::print("{}\n", summaryLine(total.stats, options.jit.target));
    const bool isSound = !options.jit.verify || records.empty() || isFreeOfFaults(total);
    return isSound && records.size() == jobs.size() ? ExitStatus::Success : ExitStatus::Failure;
}

} // namespace kalua::cli
