#include "Run.h"

#include "DeadObjects.h"
#include "Work.h"
#include "code/FunctionData.h"
#include "luacodegen.h"
#include "objects/State.h"
#include "support/Host.h"
#include "support/Sampled.h"

#include <cctype>
#include <cmath>
#include <utility>

namespace {

constexpr size_t kFrugalSlack = size_t{512} << 10;
/// Bounds on what a compilation gives, for each bytecode instruction and for a few more.
constexpr unsigned kMaxIrPerInstruction = 250;
/// Each snapshot may describe 48 virtual objects.
constexpr unsigned kMaxDataPerInstruction = 8000;
constexpr unsigned kSpareInstructions = 20;
constexpr const char* kModestProgram = R"(
    local list = {}
    for i = 1, 2000 do list[i] = { tostring(i) } end
    return string.rep("x", 500000)
)";

void blankAddresses(std::string& text) {
    constexpr std::string_view kPrefix = ": 0x";
    constexpr size_t kDigits = 16;
    for (size_t at = 0; (at = text.find(kPrefix, at)) != std::string::npos;) {
        at += kPrefix.size();
        for (const size_t end = at + kDigits; at < end && std::isxdigit(text[at]) != 0; ++at)
            text[at] = '0';
    }
}

/// Those that are the same in every tier.
std::string countsOf(lua_State* L, int function) {
    std::string text;
    lua_getcounters(
        L, function, &text,
        [](void* out, const char* /*name*/, int line) {
            *static_cast<std::string*>(out) += "function at " + std::to_string(line) + "\n";
        },
        [](void* out, int kind, int line, uint64_t hits) {
            if (kind == 1)
                *static_cast<std::string*>(out) +=
                    "line " + std::to_string(line) + " ran " + std::to_string(hits) + " times\n";
        });
    return text;
}

class Run {
public:
    Run(const Tier& tier, const Conditions& conditions) : conditions_(conditions) {
        outcome_.console = conditions.console;
        lua_callbacks(L)->userdata = this;
        if (tier.hasInterrupt || conditions.maxPolls != UINT64_MAX)
            lua_callbacks(L)->interrupt = interrupt;
        lua_setpointerencodekey(L, conditions.addressKey, 1, conditions.addressKey, 0);
        luaL_openlibs(L);
        installGlobals(L, outcome_.console);
        kalua::JitOptions options = jitOptionsFor(tier);
        options.recordCounters = conditions.isCovered;
        options.recordRemarks = tier.isProfiled;
        options.onInstall = [this](const auto&... /*code*/) {
            if (conditions_.onCompiled && outcome_.end != Outcome::End::TimedOut)
                conditions_.onCompiled();
        };
        kalua::configure(L, options);
        luaL_sandbox(L);
        if (conditions.keepsGarbage)
            lua_gc(L, LUA_GCSTOP, 0);
        if (tier.isProfiled)
            startProfiling();
    }

    Outcome finish(const std::string& source) && {
        execute(source);
        outcome_.work = workDone() - start_;
        blankAddresses(outcome_.console.output);
        if (conditions_.isCovered && chunk_ != nullptr)
            outcome_.counts = countsOf(L, -1);
        lua_callbacks(L)->interrupt = nullptr;
        if (sampled_)
            withoutCounting([&] { checkProfile(); });
        if (const char* fault = kalua::vm::verifyHeap(*L->global))
            outcome_.faults.push_back({fault});
        checkCompilations();
        if (outcome_.ranOutOfMemory && !usesWeakTables(source))
            checkRecovery();
        memory_.limit = SIZE_MAX;
        if (const char* type = findDeadSurvivor(L))
            outcome_.faults.push_back({std::string("a dead ") + type + " survives a collection"});
        lua_close(L);
        if (memory_.used != 0)
            outcome_.faults.push_back({"memory leaked"});
        return std::move(outcome_);
    }

private:
    static Run& of(lua_State* L) { return *static_cast<Run*>(lua_callbacks(L)->userdata); }

    static void* allocate(void* context, void* block, size_t oldSize, size_t newSize) {
        Run& run = *static_cast<Run*>(context);
        void* result = Memory::allocate(&run.memory_, block, oldSize, newSize);
        run.outcome_.ranOutOfMemory |= result == nullptr && newSize != 0;
        return result;
    }

    bool isOverdue() {
        constexpr uint64_t kPollsPerLookAtClock = 16;
        ++outcome_.polls;
        return outcome_.end == Outcome::End::TimedOut || outcome_.polls > conditions_.maxPolls ||
               workDone() - start_ > conditions_.maxWork ||
               (conditions_.maxTime != 0 && outcome_.polls % kPollsPerLookAtClock == 0 &&
                std::clock() - startTime_ > conditions_.maxTime);
    }

    static void interrupt(lua_State* L, int gc) {
        Run& run = of(L);
        if (gc >= 0 || !run.isOverdue())
            return;
        if (std::exchange(run.outcome_.end, Outcome::End::TimedOut) != Outcome::End::TimedOut)
            run.conditions_.onTimeout();
        lua_rawcheckstack(L, 1);
        luaL_error(L, "timed out");
    }

    static void collectIfGrown(lua_State* L, lua_Debug* /*info*/) {
        Run& run = of(L);
        if (run.memory_.used > run.usedAfterCollection_ + kFrugalSlack) {
            lua_gc(L, LUA_GCCOLLECT, 0);
            run.usedAfterCollection_ = run.memory_.used;
        }
    }

    /// On a thread like the one that `kalua` gives a script. The main stack then holds that thread
    /// and the chunk, whose caches and native code so outlive the run.
    void execute(const std::string& source) {
        lua_State* thread = lua_newthread(L);
        luaL_sandboxthread(thread);
        if (!loadSource(thread, kChunkName, source, conditions_.isCovered ? 2 : 0)) {
            outcome_.end = Outcome::End::Invalid;
            outcome_.console.output = lua_tostring(thread, -1);
            return;
        }
        lua_xpush(thread, L, -1);
        chunk_ = static_cast<const kalua::vm::Closure*>(lua_topointer(L, -1))->proto;
        luau_codegen_compile(thread, -1);
        if (usesWeakTables(source))
            lua_gc(L, LUA_GCSTOP, 0);
        if (conditions_.isFrugal) {
            lua_callbacks(L)->debugstep = collectIfGrown;
            lua_singlestep(thread, 1);
        }

        memory_.limit = conditions_.maxMemory;
        int status = LUA_YIELD;
        while ((status = lua_resume(thread, nullptr, 0)) == LUA_YIELD)
            lua_settop(thread, 0);
        memory_.limit = SIZE_MAX;
        if (status == LUA_OK || outcome_.end == Outcome::End::TimedOut)
            return;
        outcome_.end = Outcome::End::Raised;
        std::string& output = outcome_.console.output;
        output += lua_isstring(thread, -1) != 0 ? lua_tostring(thread, -1) : "";
        output.append("\nstacktrace:\n").append(lua_debugtrace(thread));
    }

    void startProfiling() {
        constexpr std::chrono::microseconds kInterval{100};
        sampled_.emplace(L).take = [this](const void* context) {
            withoutCounting([&] { sampled_->profiler.sample(context); });
        };
        sampled_->interruptions.causeEvery(kInterval);
    }

    void checkProfile() {
        const kalua::Profile profile = sampled_->finish();
        sampled_.reset();
        double share = 0;
        for (const kalua::Profile::Cost& cost : profile.costs)
            share += cost.share;
        if (std::abs(share - (profile.samples != 0 ? 1 : 0)) > 1e-6)
            outcome_.faults.push_back({"the costs of a profile do not add up"});
    }

    /// A compilation that is still under way has done work, but has no row. Gives the size of the
    /// largest function.
    unsigned noteUnfinished(const kalua::vm::Proto* proto) {
        auto largest = static_cast<unsigned>(proto->code.size());
        if (const auto* data = kalua::jit::dataOf(proto); data != nullptr && data->isBeingCompiled)
            outcome_.compiledSizes.push_back(largest);
        for (const kalua::vm::Proto* child : proto->children)
            largest = std::max(largest, noteUnfinished(child));
        return largest;
    }

    void checkCompilations() {
        const kalua::JitReport report = kalua::report(L);
        const kalua::LoweringStats& stats = report.stats;
        if (chunk_ != nullptr) {
            // Nor has one that was abandoned, and nothing says whose it was.
            const unsigned largest = noteUnfinished(chunk_);
            outcome_.compiledSizes.insert(outcome_.compiledSizes.end(),
                                          report.counters.at("compile.abandoned"), largest);
        }
        for (const kalua::FunctionStats& function : stats.functions) {
            const unsigned size = std::max(function.bcodeCount, function.bcodeCountWithInlined);
            outcome_.compiledSizes.push_back(size);
            outcome_.irInstructions += function.irCount;
            if (!function.skipped.empty())
                outcome_.faults.push_back({"a function was skipped", function.skipped});
            if (function.irCount > kMaxIrPerInstruction * (size + kSpareInstructions) ||
                function.dataSize > kMaxDataPerInstruction * (size + kSpareInstructions))
                outcome_.faults.push_back({"the code is out of proportion",
                                           std::to_string(size) + " instructions give " +
                                               std::to_string(function.irCount) + " of IR and " +
                                               std::to_string(function.dataSize) +
                                               " bytes of data"});
        }
        if (stats.loweringErrors != 0 || stats.regAllocErrors != 0)
            outcome_.faults.push_back({"the backend reported an error"});
    }

    /// Once the host has dropped all of the program, another must run without its help. A first
    /// attempt may fail, since nothing has told the state that its data is now garbage.
    void checkRecovery() {
        const size_t used = memory_.used;
        lua_settop(L, 0);
        loadSource(L, "=modest", kModestProgram);
        memory_.limit = std::max(conditions_.maxMemory, used);
        for (int attempt = 0; attempt < 2; ++attempt) {
            lua_settop(L, 1);
            lua_pushvalue(L, 1);
            if (lua_pcall(L, 0, 0, 0) == LUA_OK)
                return;
        }
        outcome_.faults.push_back({"the state is unusable after a memory error"});
    }

    const Conditions& conditions_;
    const uint64_t start_ = workDone();
    const std::clock_t startTime_ = std::clock();
    Outcome outcome_;
    const kalua::vm::Proto* chunk_ = nullptr;
    Memory memory_;
    size_t usedAfterCollection_ = 0;
    std::optional<Sampled> sampled_;
    lua_State* L = lua_newstate(allocate, this);
};

} // namespace

bool usesWeakTables(const std::string& source) {
    return source.find("__mode") != std::string::npos;
}

Outcome run(const std::string& source, const Tier& tier, const Conditions& conditions) {
    return Run(tier, conditions).finish(source);
}
