// The JIT from C++: options for a state, compiling for either target, listings and statistics.
#pragma once

#include "kalua/CodeMap.h"
#include "kalua/LoweringStats.h"
#include "kalua/Target.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

struct lua_State;

namespace kalua {

enum class JitMode : uint8_t {
    Off,   ///< Interpret everything.
    Auto,  ///< The JIT chooses what to compile, and when.
    Eager, ///< Compile each function in static mode before its first call.
};

struct JitOptions {
    JitMode mode = JitMode::Auto;
    /// Only `compileNow` can have a target other than the host's.
    Target target = kHostTarget;
    Cpu cpu = Cpu::Native;
    /// Names from `passNames()`.
    std::vector<std::string> disabledPasses{};

    /// For testing: allocate from a handful of registers, and collect garbage very often.
    bool stressRegisters = false;
    bool stressCollector = false;
    /// Also for testing: leave native code at guards often, and compile functions almost at once.
    bool stressExits = false;
    bool stressTierUp = false;

    /// Bits of `FunctionStatsFlags`. What follows is kept only with `FunctionStats_Enable`.
    unsigned functionStatsFlags = 0;
    bool listBytecode = false;
    bool listIr = false;
    bool listAssembly = false;
    bool keepCode = false;
    /// Fill `FunctionStats::passes`.
    bool recordPasses = false;
    /// Fill `JitReport::remarks`, which a `Profiler` needs too.
    bool recordRemarks = false;
    /// Fill `FunctionCode::passListing`, and `FunctionCode::pressure`.
    bool listPasses = false;
    bool recordPressure = false;
    /// The text of a line (from 1) of the chunk that `luau_load` was given under `chunkName`, for
    /// the `; LINE: text` comments of listings. The VM keeps no source text itself.
    std::function<std::string(std::string_view chunkName, int line)> sourceLine{};

    /// What to count in the chunks that are loaded from now on, in any mode. Alone among these
    /// options it changes the code. Open the libraries first.
    std::vector<RunCount::Kind> instrument{};
    /// Told of each piece of native code before it first runs, for an external profiler.
    std::function<void(const void* start, size_t size, const std::string& name)> onInstall{};

    /// Verify the IR, the register allocation, the translator's rules, and the heap after each
    /// major collection. It changes no decision. A compilation that fails counts in
    /// `compile.faults`.
    bool verify = false;

    /// In mode `Auto` and in `compileNow`, generate code on a second thread. Otherwise the
    /// state does that itself, a slice at a time. Either way, equal runs give equal reports.
    bool compileThread = false;
    /// If not 0, mode `Auto` disregards what compiling costs: it optimizes a function fully, at
    /// once, after about this many calls and iterations. That shows what a short run would become.
    unsigned optimizeAfter = 0;
    /// For testing: take compiling to cost next to nothing, so that even a short run goes through
    /// both steps and the queue.
    bool stressSteps = false;
    /// Told each time that compiling has held the state up: the processor time of the state's
    /// thread, and the time that it waited for the compile thread. On Windows, whose clock of
    /// processor time is too coarse, the first is on the wall clock too.
    std::function<void(double busySeconds, double waitingSeconds)> onPause{};

    /// Count the fallbacks and exits of functions that were compiled with coverage, for
    /// `lua_getcounters`. It changes no code, but slows each fallback.
    bool recordCounters = false;
    /// Fill `FunctionCode::map`.
    bool mapCode = false;

    /// Give native code names, source lines and unwind tables in GDB, and in Linux `perf`. Set them
    /// before anything is compiled. The second also makes code for x64 keep a frame pointer.
    bool describeToGdb = false;
    bool describeToPerf = false;
    /// Let `backtrace()` and the cancellation of a thread pass through native code. With the
    /// unwinder of GCC 12 or older, that makes each throw in the process take one lock. Only the
    /// first `configure` of a state decides.
    bool describeToUnwinder = true;
};

/// The output of one compilation. Whatever the options did not ask for is empty.
struct FunctionCode {
    std::string bytecodeListing;
    /// After optimization.
    std::string irListing;
    std::string assemblyListing;
    /// `asmSize` bytes of instructions, without the data that follows them.
    std::vector<uint8_t> instructions;
    /// The IR after each pass, each under a line `; after NAME`.
    std::string passListing;
    RegisterPressure pressure;
    /// All the listings as data, with the bytecode of inlined functions.
    CodeMap map{};
};

struct JitReport {
    /// A row's `source` is its chunk's name as error messages show it.
    LoweringStats stats;
    /// Every counter by name, those at zero too.
    std::map<std::string, uint64_t> counters;
    /// One for each row of `stats.functions`.
    std::vector<FunctionCode> code;
    /// Those of all compilations and of the run, by source and line, with equal ones merged.
    std::vector<Remark> remarks{};
    /// The counts that are not zero, by source, line and column.
    std::vector<RunCount> instrumentation{};

    JitReport& operator+=(const JitReport& other) {
        stats += other.stats;
        for (const auto& [name, count] : other.counters)
            counters[name] += count;
        // By way of a copy, since `other` may be this report.
        const auto append = [](auto& rows, auto more) {
            rows.insert(rows.end(), more.begin(), more.end());
        };
        if (stats.functionStatsFlags & FunctionStats_Enable)
            append(code, other.code);
        append(remarks, other.remarks);
        append(instrumentation, other.instrumentation);
        return *this;
    }
};

/// Turns the JIT on for the whole state, in place of `luau_codegen_create`. Chunks then opt in
/// through `luau_codegen_compile`. In mode `Off` nothing is compiled.
/// Throws `std::invalid_argument` for an unknown pass, or for code that this machine cannot run,
/// and `std::runtime_error` if code cannot be described to a tool as the options ask.
void configure(lua_State* L, const JitOptions& options);

/// What the JIT has done in this state so far.
JitReport report(lua_State* L);

/// Compiles the Luau function at `index` and all the functions inside it in static mode, whatever
/// `options.mode` is. Nothing is installed or run, and the state need not have the JIT on.
/// Throws `std::invalid_argument` for an unknown pass, or if the value is not a Luau function.
JitReport compileNow(lua_State* L, int index, const JitOptions& options);

/// The rows of all functions' `passes`, summed. A pass that runs twice has two rows.
std::vector<PassStats> sumPasses(const LoweringStats& stats);

/// What a counter of `JitReport::counters` counts; empty if there is no such counter.
std::string_view describeCounter(std::string_view name);

/// The names of the columns of `FunctionStats::bytecodeSummary`.
std::vector<std::string_view> opcodeNames();

/// The passes that may be switched off, in the order that they first run.
std::vector<std::string_view> passNames();

} // namespace kalua

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
