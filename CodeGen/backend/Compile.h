// The way into the backend: IR in; position-independent code, safepoints and statistics out.
// Nothing is installed here (see runtime/CodeHeap.h), so any target compiles on any host, and
// compilations share nothing, so they may run on many threads.
#pragma once

#include "Target.h"
#include "ir/Function.h"
#include "ir/Printer.h"
#include "kalua/LoweringStats.h"
#include "runtime/Managed.h"
#include "runtime/Safepoints.h"
#include "stats/Counters.h"

#include <memory>
#include <string>
#include <vector>

namespace kalua::backend {

class ControlFlow;

/// Called when a guard fails in a C function, with the bits of its frame state (two words for a
/// V128). The function then returns what the handler gives, as the bits of its result.
using ExitHandler = uint64_t (*)(void* data, uint32_t id, const uint64_t* values, uint32_t count);

struct CompileOptions {
    Target target = kHostTarget;
    Cpu cpu = Cpu::Native;

    /// If false, no optional pass runs.
    bool optimize = true;
    /// Run only the few passes that repay their time in the later stages.
    bool isQuick = false;
    /// Allocate registers by linear scan, where that can take the function.
    bool scansLinearly = false;
    std::vector<std::string> disabledPasses{};
    /// Stress: allocate from just a handful of registers.
    bool fewRegisters = false;
    /// Verify the IR on entry and after each pass, and prove the register allocation right. Without
    /// this, invalid IR is undefined behaviour.
    bool verify = false;
    /// The most that reserved bytes and spill slots may add up to; more is a register allocation
    /// error.
    uint32_t maxFrameBytes = 256 * 1024;

    /// Link the frames through rbp on x64, as they always are on arm64, for a profiler to follow.
    bool keepsFramePointer = false;

    /// For managed functions.
    ManagedLayout layout{};
    /// For C functions that have guards.
    ExitHandler exitHandler = nullptr;
    void* exitData = nullptr;

    /// Fill `FunctionStats::spills`. The counts are always there.
    bool recordSpills = true;
    /// Fill `FunctionStats::passes`.
    bool recordPasses = false;
    /// Fill `FunctionStats::remarks`, `CompileResult::stretches` and `CompileResult::pressure`.
    bool recordRemarks = false;
    bool recordStretches = false;
    bool recordPressure = false;
    bool listIr = false;
    /// List the IR after each pass too.
    bool listPasses = false;
    bool listAssembly = false;
    /// Fill `CompileResult::map`.
    bool mapCode = false;
    /// Gives listings the text for their `; LINE: text` markers.
    SourceLines sourceLines{};
};

enum class Failure : uint8_t {
    None,
    RegisterAllocation, ///< Counted in `regAllocErrors`.
    Lowering,           ///< Counted in `loweringErrors`: invalid IR, or what cannot be encoded.
};

/// What a profiler must know of the code from `offset` on.
struct Stretch {
    uint32_t offset;
    Origin origin;
    /// By how many bytes Frame has moved on to that of a callee.
    uint32_t frameShift;
};

/// A place in the code that refers to a function of the module, for `Isa::link` to fill.
struct Link {
    enum class Kind : uint8_t { Call, Jump, Address };

    uint32_t offset;
    uint32_t symbol;
    Kind kind;
    /// Takes the address.
    uint8_t reg;
};
/// The most that a Link reaches.
inline constexpr uint32_t kLargestModule = (128U << 20) - 16;

/// A few instructions, one of which may raise a signal.
struct TrapSite {
    uint32_t offset;
    uint32_t line;
    uint32_t id;
    uint8_t size;
    bool isMemoryAccess;
};

struct CompileResult {
    Failure failure = Failure::None;
    /// `stats.asmSize` bytes of instructions, the entry first, then constants. Empty after a
    /// failure.
    std::vector<uint8_t> code;
    SafepointTable safepoints;
    /// Both in the order of their offsets.
    std::vector<Link> links;
    std::vector<TrapSite> traps;
    Frames frames;

    /// The backend fills the name and what it measures, and gives the reason for a failure in
    /// `skipped`. What concerns source and bytecode is the client's to add.
    FunctionStats stats;
    BlockLinearizationStats linearization;
    Counters counters;
    /// One for each of `stats.spills`, and of `stats.remarks`.
    std::vector<Origin> spillOrigins;
    std::vector<Origin> remarkOrigins;
    std::vector<Stretch> stretches;
    RegisterPressure pressure;

    /// The IR after optimization.
    std::string irListing;
    std::string passListing;
    std::string assemblyListing;
    /// Its sites have only their lines, and an origin each for the client to say more.
    CodeMap map;
    std::vector<Origin> siteOrigins;

    bool ok() const { return failure == Failure::None; }
    /// Records a failure, also a later one of the client's such as a refusal to install the code.
    void fail(Failure kind, std::string reason);
    /// Adds this compilation to `total`, with its row if `total` keeps rows.
    void addTo(LoweringStats& total) const;
};

/// A cost that is estimated from sizes, and so is the same in every run.
using Nanoseconds = int64_t;

/// A compilation that runs a stage at a time: a pass, or a step of generating code. Any thread may
/// run the next. The function and the options must outlive it.
class StagedCompilation {
public:
    /// `flow`, if the client has it, spares computing that again when no pass runs.
    StagedCompilation(Function& function, const CompileOptions& options,
                      const ControlFlow* flow = nullptr);
    ~StagedCompilation();

    /// Of all the stages, before the first has run.
    static Nanoseconds estimate(const Function& function, const CompileOptions& options);

    bool isDone() const { return stages_ == nullptr; }
    /// Gives the cost of the stage. Throws nothing but `std::bad_alloc`, after which there is no
    /// going on.
    Nanoseconds advance();

    /// Complete once it is done.
    CompileResult result;

private:
    class Stages;
    std::unique_ptr<Stages> stages_;
};

/// Optimizes `function` in place and generates its code. Throws nothing but `std::bad_alloc`.
CompileResult compile(Function& function, const CompileOptions& options,
                      const ControlFlow* flow = nullptr);

} // namespace kalua::backend
