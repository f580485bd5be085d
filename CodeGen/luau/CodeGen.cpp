// The JIT's public functions.
#include "engine/Batch.h"
#include "engine/Describing.h"
#include "engine/Engine.h"
#include "engine/FunctionIds.h"
#include "execution/Entry.h"
#include "feedback/Caches.h"
#include "instrument/Instrumentation.h"
#include "luajitinliner.h"
#include "report/Recorder.h"

#include <stdexcept>

namespace kalua {

void configure(lua_State* L, const JitOptions& options) {
    jit::checkOptions(options);
    if (options.mode != JitMode::Off && !backend::canRun(options.target, options.cpu))
        throw std::invalid_argument("this machine cannot run code for that target and CPU");
    jit::audienceOf(options).prepare();
    vm::Global& global = *L->global;
    if (global.jit != nullptr) {
        jit::Engine::of(L).configure(options);
        jit::Recorder::of(global)->configure(options);
    } else if (options.mode != JitMode::Off) {
        global.jit =
            new jit::Engine(global, options, std::make_unique<jit::Recorder>(options, &global));
    }
    if (!options.instrument.empty() && instrumentationOf(global) == nullptr)
        instrumentationOf(global) = std::make_unique<vm::Instrumentation>();
    for (const RunCount::Kind kind : options.instrument)
        instrumentationOf(global)->enable(L, static_cast<vm::Instrumentation::Kind>(kind));
    global.collector.isStressed = options.stressCollector;
    global.collector.verifies = options.verify;
    global.collector.sizesNursery = jit::isEnabled(options, jit::kNurserySizing);
    vm::cachesOf(global).growsTableSites = jit::isEnabled(options, jit::kTableSizing);
    if (options.stressCollector) {
        global.heap.parkFreeCells();
        global.collector.schedule();
    }
}

JitReport report(lua_State* L) {
    const jit::Recorder* recorder = jit::Recorder::of(*L->global);
    JitReport report = recorder != nullptr ? recorder->report() : jit::Recorder({}).report();
    report.counters["heap.enlargedNurseries"] = L->global->collector.enlargedCollections;
    report.counters["heap.tableRevisions"] = vm::cachesOf(*L->global).tableRevisions;
    if (const vm::Instrumentation* counts = instrumentationOf(*L->global).get()) {
        counts->forEach([&](const vm::Instrumentation::Subject& subject, uint64_t count) {
            if (count != 0)
                report.instrumentation.push_back({static_cast<RunCount::Kind>(subject.kind),
                                                  subject.what, subject.source, subject.line,
                                                  subject.column, count});
        });
    }
    return report;
}

JitReport compileNow(lua_State* L, int index, const JitOptions& options) {
    jit::checkOptions(options);
    jit::Recorder recorder(options);
    jit::compileChunk(L, jit::protoAt(L, index), options, recorder);
    return std::move(recorder).report();
}

std::vector<std::string_view> opcodeNames() {
    std::vector<std::string_view> names;
    names.reserve(vm::kOpcodes.size());
    for (const vm::OpcodeInfo& opcode : vm::kOpcodes)
        names.push_back(opcode.name);
    return names;
}

} // namespace kalua

int luau_codegen_supported() {
    return static_cast<int>(kalua::backend::canRun(kalua::kHostTarget, kalua::Cpu::Native));
}

void luau_codegen_create(lua_State* L) {
    KALUA_ENTER(luau_codegen_create, L);
    if (L->global->jit == nullptr && luau_codegen_supported() != 0)
        kalua::configure(L, {});
}

void luau_codegen_compile(lua_State* L, int idx) {
    KALUA_ENTER(luau_codegen_compile, L, idx);
    if (L->global->jit != nullptr && lua_isLfunction(L, idx) != 0)
        kalua::jit::Engine::of(L).tiering.admit(kalua::jit::protoAt(L, idx));
}

void luau_enable_jit_inliner(lua_State* /*L*/) {}

void luau_disable_jit_inliner(lua_State* /*L*/) {}
