// The JIT's public functions under upstream's C++ names.
#include "Luau/BytecodeSummary.h"
#include "Luau/CodeGen.h"
#include "engine/Engine.h"
#include "engine/FunctionIds.h"
#include "luacodegen.h"

#include <mutex>
#include <stdexcept>

namespace Luau::CodeGen {
namespace {

namespace vm = kalua::vm;
using kalua::jit::Engine;

/// Upstream's interface makes this one for the process.
struct PerfLog {
    std::mutex guard;
    void* context = nullptr;
    PerfLogFn log = nullptr;
};

PerfLog& perfLog() {
    static PerfLog only;
    return only;
}

bool isLeftOut(const vm::Proto* proto, unsigned flags) {
    return (flags & CodeGen_OnlyNativeModules) != 0 && !proto->asksForNative;
}

kalua::JitOptions optionsFor(const AssemblyOptions& given) {
    kalua::JitOptions options;
    if (given.target == AssemblyOptions::X64_Windows)
        options.target = kalua::Target::X64Ms;
    else if (given.target == AssemblyOptions::X64_SystemV)
        options.target = kalua::Target::X64;
    else if (given.target != AssemblyOptions::Host)
        options.target = kalua::Target::A64;
    if (given.target == AssemblyOptions::A64_NoFeatures)
        options.cpu = kalua::Cpu::Baseline;
    options.functionStatsFlags = FunctionStats_Enable;
    options.keepCode = given.outputBinary;
    options.listIr = given.includeIr && !given.outputBinary;
    options.listAssembly = given.includeAssembly && !given.outputBinary;
    return options;
}

} // namespace

std::string toString(const CodeGenCompilationResult& result) {
    constexpr std::array kNames{"Success",
                                "NothingToCompile",
                                "NotNativeModule",
                                "CodeGenNotInitialized",
                                "CodeGenOverflowInstructionLimit",
                                "CodeGenOverflowBlockLimit",
                                "CodeGenOverflowBlockInstructionLimit",
                                "CodeGenAssemblerFinalizationFailure",
                                "CodeGenLoweringFailure",
                                "AllocationFailed",
                                "Count"};
    return kNames.at(static_cast<size_t>(result));
}

bool isSupported() {
    return luau_codegen_supported() != 0;
}

void create(lua_State* L) {
    if (L->global->jit != nullptr || !isSupported())
        return;
    kalua::JitOptions options;
    if (const std::lock_guard lock(perfLog().guard); perfLog().log != nullptr)
        options.onInstall = [](const void* start, size_t size, const std::string& name) {
            PerfLog& perf = perfLog();
            if (const std::lock_guard inner(perf.guard); perf.log != nullptr)
                perf.log(perf.context, reinterpret_cast<uintptr_t>(start),
                         static_cast<unsigned>(size), name.c_str());
        };
    kalua::configure(L, options);
}

void setPerfLog(void* context, PerfLogFn log) {
    const std::lock_guard lock(perfLog().guard);
    perfLog().context = context;
    perfLog().log = log;
}

bool isNativeExecutionEnabled(lua_State* L) {
    return L->global->jit != nullptr && !Engine::of(L).tiering.isPaused();
}

void setNativeExecutionEnabled(lua_State* L, bool enabled) {
    if (L->global->jit != nullptr)
        Engine::of(L).tiering.setPaused(!enabled);
}

void disableNativeExecutionForFunction(lua_State* L, int level) noexcept {
    if (const std::optional<vm::Frame> frame = vm::Frame::atLevel(L, level);
        frame && frame->isLuau())
        vm::keepInInterpreter(*L->global, frame->closure->proto);
}

CompilationResult compile(lua_State* L, int index, unsigned flags, CompilationStats* stats) {
    using enum CodeGenCompilationResult;
    if (lua_isLfunction(L, index) == 0)
        return {NothingToCompile, {}};
    vm::Proto* outermost = kalua::jit::protoAt(L, index);
    if (isLeftOut(outermost, flags))
        return {NotNativeModule, {}};
    if (L->global->jit == nullptr)
        return {CodeGenNotInitialized, {}};

    uint32_t functions = 0;
    size_t bytes = 0;
    kalua::jit::forEachFunction(outermost, [&](const vm::Proto* proto, const std::string& /*id*/) {
        functions += proto->jitData == nullptr ? 1 : 0;
        bytes += proto->jitData == nullptr ? proto->code.size_bytes() : 0;
    });
    luau_codegen_compile(L, index);
    if (functions == 0 || outermost->jitData == nullptr)
        return {NothingToCompile, {}};
    if (stats != nullptr) {
        stats->bytecodeSizeBytes += bytes;
        stats->functionsTotal += functions;
        stats->functionsCompiled += functions;
        stats->functionsBound += functions;
    }
    return {};
}

CompilationResult compile(lua_State* L, int index, const CompilationOptions& options,
                          CompilationStats* stats) {
    if (options.recordCounters && L->global->jit != nullptr)
        Engine::of(L).startCounters();
    return compile(L, index, options.flags, stats);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): upstream's signature
std::string getAssembly(lua_State* L, int index, AssemblyOptions options, LoweringStats* stats) {
    if (isLeftOut(kalua::jit::protoAt(L, index), options.compilationOptions.flags))
        return {};
    kalua::JitOptions ours = optionsFor(options);
    ours.functionStatsFlags |= stats != nullptr ? stats->functionStatsFlags : 0;
    const kalua::JitReport report = kalua::compileNow(L, index, ours);
    if (stats != nullptr)
        *stats += report.stats;

    std::string output;
    for (size_t row = 0; row < report.code.size(); ++row) {
        const kalua::FunctionCode& code = report.code[row];
        const FunctionStats& function = report.stats.functions[row];
        if (ours.listIr || ours.listAssembly)
            output += "; function " + function.name + ", line " + std::to_string(function.line) +
                      "\n" + code.irListing + code.assemblyListing + "\n";
        output.append(code.instructions.begin(), code.instructions.end());
    }
    return output;
}

FunctionBytecodeSummary::FunctionBytecodeSummary(std::string source, std::string name, int line,
                                                 unsigned nestingLimit)
    : source_(std::move(source)), name_(std::move(name)), line_(line),
      counts_(size_t{nestingLimit} + 1, std::vector<unsigned>(vm::kOpcodes.size())) {}

std::vector<FunctionBytecodeSummary> summarizeBytecode(lua_State* L, int index,
                                                       unsigned nestingLimit) {
    std::map<int32_t, const vm::Proto*> inOrder;
    kalua::jit::forEachFunction(kalua::jit::protoAt(L, index),
                                [&](const vm::Proto* proto, const std::string& /*id*/) {
                                    inOrder[proto->indexInModule] = proto;
                                });
    std::vector<FunctionBytecodeSummary> summaries;
    for (const auto& [place, proto] : inOrder) {
        std::string_view source = proto->source->view();
        source.remove_prefix(source.starts_with('@') || source.starts_with('=') ? 1 : 0);
        const std::string_view name = proto->name != nullptr ? proto->name->view() : "";
        FunctionBytecodeSummary& summary = summaries.emplace_back(
            std::string(source), std::string(name), proto->line, nestingLimit);
        for (size_t at = 0; at < proto->opcodes.size(); ++at)
            summary.incCount(std::min<unsigned>(proto->notes[at].loopDepth, nestingLimit),
                             static_cast<uint8_t>(proto->opcodes[at]));
    }
    return summaries;
}

} // namespace Luau::CodeGen
