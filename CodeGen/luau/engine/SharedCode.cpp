#include "engine/SharedCode.h"

#include "Compile.h"
#include "engine/Helpers.h"
#include "translate/Routines.h"

#include <stdexcept>

namespace kalua::jit {

using backend::Type;

namespace {

constexpr size_t kEntryAlignment = 16;

/// Compiles `function` onto the end of `code`, and gives its entry.
uint32_t append(std::vector<uint8_t>& code, backend::Function& function, Cpu cpu) {
    const backend::CompileResult result =
        backend::compile(function, {.cpu = cpu, .optimize = false, .layout = kManagedLayout});
    if (!result.ok())
        throw std::logic_error(result.stats.skipped);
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

SharedCode generateSharedCode(Cpu cpu) {
    SharedCode shared{backend::generateStubs(kHostTarget, cpu, kManagedLayout)};
    shared.interpreterEntry = appendEntry(shared.stubs.code, callInterpreted, cpu);
    return shared;
}

Routines generateRoutines(Cpu cpu) {
    Routines routines;
    for (size_t index = 0; index < kRoutineCount; ++index)
        routines.entries[index] =
            append(routines.code, *buildRoutine(static_cast<Routine>(index)), cpu);
    routines.entries.back() = appendEntry(routines.code, callOther, cpu);
    return routines;
}

} // namespace kalua::jit
