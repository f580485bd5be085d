// What the code generator did, per function and in total. This header stands alone.
//
// Each record lists its fields once, in `forEachField`; merging and every report derive from that
// list.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace kalua {

enum FunctionStatsFlags : unsigned {
    /// Keep a row for each function in `LoweringStats::functions`.
    FunctionStats_Enable = 1U << 0,
    /// Add the bytecode summary to each row.
    FunctionStats_BytecodeSummary = 1U << 1,
};

/// How a field of two records is combined by `+`.
namespace merge {

struct Sum {
    template <class Record, class Field>
    void operator()(const Record& /*record*/, Field& left, const Field& right) const {
        left += right;
    }
};

struct Max {
    template <class Record, class Field>
    void operator()(const Record& /*record*/, Field& left, const Field& right) const {
        left = std::max(left, right);
    }
};

struct KeepLeft {
    template <class Record, class Field>
    void operator()(const Record& /*record*/, Field& /*left*/, const Field& /*right*/) const {}
};

struct AppendIfEnabled {
    template <class Record, class Rows>
    void operator()(const Record& record, Rows& left, const Rows& right) const {
        if ((record.functionStatsFlags & FunctionStats_Enable) == 0)
            return;
        // By index, because `stats += stats` makes both sides the same vector.
        for (std::size_t row = 0, count = right.size(); row < count; ++row)
            left.push_back(right[row]);
    }
};

template <class Record>
Record& allFields(Record& left, const Record& right) {
    Record::forEachField([&](const char* /*name*/, auto field, auto rule) {
        rule(left, left.*field, right.*field);
    });
    return left;
}

} // namespace merge

struct BlockLinearizationStats {
    /// Instructions folded thanks to linearization.
    unsigned constPropInstructionCount = 0;
    double timeSeconds = 0.0;

    /// Calls `visit(name, pointer to member, merge rule)` for each field.
    template <class Visitor>
    static void forEachField(Visitor&& visit) {
        using Self = BlockLinearizationStats;
        visit("constPropInstructionCount", &Self::constPropInstructionCount, merge::Sum{});
        visit("timeSeconds", &Self::timeSeconds, merge::Sum{});
    }

    BlockLinearizationStats& operator+=(const BlockLinearizationStats& other) {
        return merge::allFields(*this, other);
    }

    BlockLinearizationStats operator+(const BlockLinearizationStats& other) const {
        BlockLinearizationStats result = *this;
        return result += other;
    }
};

/// One value that lost its register while it was still needed.
struct Spill {
    enum class To {
        Slot,    ///< Stored to a spill slot.
        Restore, ///< Not stored: it can be reloaded from its home, or rebuilt.
    };
    enum class Cause { Pressure, Call, FixedRegister };

    int line = -1;
    /// Empty for a temporary.
    std::string variable;
    unsigned loopDepth = 0;
    To to = To::Slot;
    Cause cause = Cause::Pressure;

    /// Calls `visit(name, pointer to member)` for each field.
    template <class Visitor>
    static void forEachField(Visitor&& visit) {
        visit("line", &Spill::line);
        visit("variable", &Spill::variable);
        visit("loopDepth", &Spill::loopDepth);
        visit("to", &Spill::to);
        visit("cause", &Spill::cause);
    }
};

constexpr const char* toString(Spill::To to) {
    return to == Spill::To::Slot ? "slot" : "restore";
}

constexpr const char* toString(Spill::Cause cause) {
    switch (cause) {
    case Spill::Cause::Pressure: return "pressure";
    case Spill::Cause::Call: return "call";
    case Spill::Cause::FixedRegister: return "fixed register";
    }
    return "";
}

/// A place where native code went back to the interpreter.
struct Exit {
    /// Of the instruction whose check failed, which may lie in an inlined function.
    std::string source;
    int line = -1;
    std::string reason;
    unsigned count = 0;

    /// Calls `visit(name, pointer to member)` for each field.
    template <class Visitor>
    static void forEachField(Visitor&& visit) {
        visit("source", &Exit::source);
        visit("line", &Exit::line);
        visit("reason", &Exit::reason);
        visit("count", &Exit::count);
    }
};

/// Something that costs time, in the program's own terms.
struct Remark {
    enum class Kind {
        Exit,
        Fallback,
        Polymorphic,
        NotInlined,
        Allocation,
        NotVectorized,
        Spill,
        NotCompiled,
    };

    Kind kind = Kind::Exit;
    std::string source{};
    int line = -1;
    /// The one that has the line, even if it was inlined.
    std::string function{};
    std::string message{};
    /// What to change; may be empty.
    std::string advice{};
    /// How often an exit or a fallback ran. For the other kinds, how many compilations said so.
    std::uint64_t count = 1;

    /// Calls `visit(name, pointer to member)` for each field.
    template <class Visitor>
    static void forEachField(Visitor&& visit) {
        visit("kind", &Remark::kind);
        visit("source", &Remark::source);
        visit("line", &Remark::line);
        visit("function", &Remark::function);
        visit("message", &Remark::message);
        visit("advice", &Remark::advice);
        visit("count", &Remark::count);
    }
};

constexpr const char* toString(Remark::Kind kind) {
    switch (kind) {
    case Remark::Kind::Exit: return "exit";
    case Remark::Kind::Fallback: return "fallback";
    case Remark::Kind::Polymorphic: return "polymorphic";
    case Remark::Kind::NotInlined: return "not inlined";
    case Remark::Kind::Allocation: return "allocation";
    case Remark::Kind::NotVectorized: return "not vectorized";
    case Remark::Kind::Spill: return "spill";
    case Remark::Kind::NotCompiled: return "not compiled";
    }
    return "";
}

/// How often the program did one thing at one place. It is the same in every tier.
struct RunCount {
    enum class Kind {
        Method,    ///< Entries into a function.
        Call,      ///< Calls at a site.
        Alloc,     ///< Tables, strings, buffers, coroutines and userdata made.
        Closure,   ///< Closures made.
        TotalSize, ///< Summed size of the collections handed to a library function.
    };

    Kind kind = Kind::Method;
    std::string what{};
    std::string source{};
    int line = -1;
    /// From 1, in bytes.
    int column = 0;
    std::uint64_t count = 0;

    /// Calls `visit(name, pointer to member)` for each field.
    template <class Visitor>
    static void forEachField(Visitor&& visit) {
        visit("kind", &RunCount::kind);
        visit("what", &RunCount::what);
        visit("source", &RunCount::source);
        visit("line", &RunCount::line);
        visit("column", &RunCount::column);
        visit("count", &RunCount::count);
    }
};

constexpr const char* toString(RunCount::Kind kind) {
    switch (kind) {
    case RunCount::Kind::Method: return "method";
    case RunCount::Kind::Call: return "call";
    case RunCount::Kind::Alloc: return "alloc";
    case RunCount::Kind::Closure: return "closure";
    case RunCount::Kind::TotalSize: return "totalSize";
    }
    return "";
}

/// How many values want a register along a function, beside how many can have one.
struct RegisterPressure {
    /// One instruction, as selected for the target.
    struct Point {
        int line = -1;
        unsigned general = 0;
        unsigned floating = 0;
    };

    unsigned generalRegisters = 0;
    unsigned floatingRegisters = 0;
    /// Those that are expected to run; cold paths are left out.
    std::vector<Point> points{};
};

/// One run of one pass.
struct PassStats {
    /// Place in the order of running.
    unsigned index = 0;
    std::string name;
    /// An analysis that a pass asks for nests under it.
    unsigned depth = 0;
    unsigned instructionsBefore = 0;
    unsigned instructionsAfter = 0;
    unsigned blocksBefore = 0;
    unsigned blocksAfter = 0;
    std::size_t irBytes = 0;
    std::size_t scratchBytes = 0;
    /// Less the time of nested rows.
    double microseconds = 0.0;

    /// Calls `visit(name, pointer to member)` for each field.
    template <class Visitor>
    static void forEachField(Visitor&& visit) {
        visit("index", &PassStats::index);
        visit("name", &PassStats::name);
        visit("depth", &PassStats::depth);
        visit("instructionsBefore", &PassStats::instructionsBefore);
        visit("instructionsAfter", &PassStats::instructionsAfter);
        visit("blocksBefore", &PassStats::blocksBefore);
        visit("blocksAfter", &PassStats::blocksAfter);
        visit("irBytes", &PassStats::irBytes);
        visit("scratchBytes", &PassStats::scratchBytes);
        visit("microseconds", &PassStats::microseconds);
    }
};

/// One compilation of one function.
struct FunctionStats {
    std::string name;
    /// -1 if unknown.
    int line = -1;
    unsigned bcodeCount = 0;
    /// IR instructions after optimization.
    unsigned irCount = 0;
    unsigned asmCount = 0;
    /// Bytes of instructions; see `dataSize` for the rest.
    unsigned asmSize = 0;
    /// `[depth][opcode]` counts that opcode at that loop-nesting depth.
    std::vector<std::vector<unsigned>> bytecodeSummary;

    std::string source;
    /// Names the function in a way that survives edits elsewhere in its file.
    std::string id;
    /// "static" or "profile".
    std::string mode;
    /// Counts recompilations.
    unsigned version = 0;
    int spillsToSlot = 0;
    int spillsToRestore = 0;
    unsigned maxSpillSlotsUsed = 0;
    unsigned blocksPreOpt = 0;
    unsigned blocksPostOpt = 0;
    unsigned maxBlockInstructions = 0;
    /// Loads from a spill slot into a register.
    unsigned reloads = 0;
    /// Bytes of constants and safepoint tables.
    unsigned dataSize = 0;
    unsigned inlinedFunctions = 0;
    unsigned bcodeCountWithInlined = 0;
    std::vector<Spill> spills;
    /// Those that were taken.
    std::vector<Exit> exits;
    /// What this compilation decided; filled only when remarks were asked for.
    std::vector<Remark> remarks;
    /// Filled only when pass statistics were asked for.
    std::vector<PassStats> passes;
    /// Why the function gave no code; empty if it did.
    std::string skipped;

    /// "quick" or "full".
    std::string step;
    /// Why it was compiled: "asked for", "first call", "calls", "loop", "stayed hot", "exits" or
    /// "discarded".
    std::string reason;
    /// The line of the loop that the code is entered at, or -1 if it is entered by calls.
    int loopLine = -1;
    /// In interpreted instructions: the work that paid for it, and what it is estimated to have
    /// cost.
    std::uint64_t work = 0;
    std::uint64_t cost = 0;

    /// Calls `visit(name, pointer to member)` for each field.
    template <class Visitor>
    static void forEachField(Visitor&& visit) {
        using Self = FunctionStats;
        visit("name", &Self::name);
        visit("line", &Self::line);
        visit("source", &Self::source);
        visit("id", &Self::id);
        visit("mode", &Self::mode);
        visit("version", &Self::version);
        visit("bcodeCount", &Self::bcodeCount);
        visit("irCount", &Self::irCount);
        visit("asmCount", &Self::asmCount);
        visit("asmSize", &Self::asmSize);
        visit("dataSize", &Self::dataSize);
        visit("spillsToSlot", &Self::spillsToSlot);
        visit("spillsToRestore", &Self::spillsToRestore);
        visit("maxSpillSlotsUsed", &Self::maxSpillSlotsUsed);
        visit("reloads", &Self::reloads);
        visit("blocksPreOpt", &Self::blocksPreOpt);
        visit("blocksPostOpt", &Self::blocksPostOpt);
        visit("maxBlockInstructions", &Self::maxBlockInstructions);
        visit("inlinedFunctions", &Self::inlinedFunctions);
        visit("bcodeCountWithInlined", &Self::bcodeCountWithInlined);
        visit("skipped", &Self::skipped);
        visit("step", &Self::step);
        visit("reason", &Self::reason);
        visit("loopLine", &Self::loopLine);
        visit("work", &Self::work);
        visit("cost", &Self::cost);
        visit("bytecodeSummary", &Self::bytecodeSummary);
        visit("spills", &Self::spills);
        visit("exits", &Self::exits);
        visit("remarks", &Self::remarks);
        visit("passes", &Self::passes);
    }
};

struct LoweringStats {
    /// Compilations tried.
    unsigned totalFunctions = 0;
    /// Those that gave no code.
    unsigned skippedFunctions = 0;
    /// Values evicted from a register by a store to a spill slot.
    int spillsToSlot = 0;
    /// Values evicted with no store, since they can be reloaded from their home or rebuilt.
    int spillsToRestore = 0;
    unsigned maxSpillSlotsUsed = 0;
    unsigned blocksPreOpt = 0;
    unsigned blocksPostOpt = 0;
    /// The longest block before optimization.
    unsigned maxBlockInstructions = 0;
    int regAllocErrors = 0;
    int loweringErrors = 0;
    BlockLinearizationStats blockLinearizationStats;
    /// Bits of `FunctionStatsFlags`.
    unsigned functionStatsFlags = 0;
    std::vector<FunctionStats> functions;

    /// Calls `visit(name, pointer to member, merge rule)` for each field.
    template <class Visitor>
    static void forEachField(Visitor&& visit) {
        using Self = LoweringStats;
        visit("totalFunctions", &Self::totalFunctions, merge::Sum{});
        visit("skippedFunctions", &Self::skippedFunctions, merge::Sum{});
        visit("spillsToSlot", &Self::spillsToSlot, merge::Sum{});
        visit("spillsToRestore", &Self::spillsToRestore, merge::Sum{});
        visit("maxSpillSlotsUsed", &Self::maxSpillSlotsUsed, merge::Max{});
        visit("blocksPreOpt", &Self::blocksPreOpt, merge::Sum{});
        visit("blocksPostOpt", &Self::blocksPostOpt, merge::Sum{});
        visit("maxBlockInstructions", &Self::maxBlockInstructions, merge::Max{});
        visit("regAllocErrors", &Self::regAllocErrors, merge::Sum{});
        visit("loweringErrors", &Self::loweringErrors, merge::Sum{});
        visit("blockLinearizationStats", &Self::blockLinearizationStats, merge::Sum{});
        visit("functionStatsFlags", &Self::functionStatsFlags, merge::KeepLeft{});
        visit("functions", &Self::functions, merge::AppendIfEnabled{});
    }

    LoweringStats& operator+=(const LoweringStats& other) { return merge::allFields(*this, other); }

    LoweringStats operator+(const LoweringStats& other) const {
        LoweringStats result = *this;
        return result += other;
    }
};

} // namespace kalua

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
