#include "engine/SharedCode.h"

#include "Compile.h"
#include "engine/HelperFunctions.h"
#include "lower/Routines.h"
#include "runtime/SharedCodeHeap.h"
#include "system/ShadowStack.h"

namespace kalua::jit {

using backend::Type;

namespace {

constexpr size_t kEntryAlignment = 16;

/// Compiles `function` onto the end of `code`, and gives its entry. It is the same in every state,
/// and the tests compile it for every target, so a failure is no matter of input.
uint32_t append(std::vector<uint8_t>& code, backend::Function& function, Cpu cpu) {
    const backend::CompileResult result =
        backend::compile(function, {.cpu = cpu, .optimize = false, .layout = kManagedLayout});
    vm::ensure(result.ok(), result.stats.skipped.c_str());
    const size_t entry = (code.size() + kEntryAlignment - 1) & ~(kEntryAlignment - 1);
    code.resize(entry);
    code.insert(code.end(), result.code.begin(), result.code.end());
    return static_cast<uint32_t>(entry);
}

/// An entry that calls `body`, and goes on to the entry that it gives. The arguments lie where
/// spill slots would, so nothing is kept across that call.
template <typename Body>
uint32_t appendEntry(std::vector<uint8_t>& code, Body* body, Cpu cpu) {
    backend::Function function("entry", backend::Convention::Managed, {Type::Ref, Type::I32},
                               Type::Tagged);
    backend::Builder ir(function);
    const Ssa entry =
        ir.callRuntime(Type::I64, ir.address(body),
                       std::array{ir.context(), ir.parameter(0), ir.parameter(1)}, {});
    const Ssa closure =
        ir.load(Type::I64, {ir.frame(), vm::kClosureSlot * kSlotBytes, alias::kStack});
    const Ssa pointer =
        ir.binary(Op::And, Type::Ref, closure, ir.constant(Type::I64, vm::kPayloadMask));
    ir.tailJump(entry, pointer, ir.load(Type::I32, {ir.context(), offset::kCount, alias::kThread}));
    return append(code, function, cpu);
}

} // namespace

bool SharedCode::installStubs(Cpu cpu) {
    if (stubs_ || !refusal_.empty())
        return hasStubs();
    if (backend::system::hasShadowStack()) {
        refusal_ = "a hardware shadow stack is on, under which coroutines could not be resumed";
        return false;
    }
    backend::Stubs made = backend::generateStubs(kHostTarget, cpu, kManagedLayout);
    const uint32_t pendingEntry = appendEntry(made.code, compilePending, cpu);
    made.frames.push_back(backend::managedFrames(kHostTarget, made.code.size() - pendingEntry));
    made.frames.back().start = pendingEntry;
    stubs_ = backend::installShared(made.code, refusal_, made.frames);
    if (!stubs_)
        return false;

    enterStub = stubs_.entry<backend::EnterStub>(made.enter);
    resumeStub = stubs_.entry<backend::ResumeStub>(made.resume);
    HelperTable& table = HelperTable::of(global_);
    for (size_t index = 0; index < table.stubs.size(); ++index)
        table.stubs[index] = stubs_.start() + made.table[index];
    table.callForeign = reinterpret_cast<const void*>(callForeign);
    for (size_t index = 0; index < table.helpers.size(); ++index)
        table.helpers[index] = reinterpret_cast<const void*>(kColdHelpers[index]);

    global_.jit->returnPoint = stubs_.start() + made.leave;
    global_.hostProto.entry = global_.jit->interpreterEntry = stubs_.start() + made.foreign;
    global_.jit->pendingEntry = stubs_.start() + pendingEntry;
    for (vm::Proto* proto = global_.loaded; proto != nullptr; proto = proto->nextLoaded)
        global_.jit->setTier(proto, proto->tier);
    return true;
}

bool SharedCode::installRoutines(Cpu cpu) {
    if (routines_ || !refusal_.empty())
        return static_cast<bool>(routines_);
    std::vector<uint8_t> code;
    std::array<uint32_t, kRoutines.size()> entries{};
    for (size_t index = 0; index < kRoutines.size(); ++index)
        entries[index] = append(code, *buildRoutine(kRoutines[index]), cpu);
    const uint32_t otherEntry = appendEntry(code, callOther, cpu);
    routines_ = heap_.install(code, refusal_);
    if (!routines_)
        return false;

    RoutineTable& table = RoutineTable::of(global_);
    for (size_t index = 0; index < kRoutines.size(); ++index)
        table.routines[index] = routines_.start() + entries[index];
    table.callOther = routines_.start() + otherEntry;
    return true;
}

} // namespace kalua::jit
