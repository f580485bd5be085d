#include "engine/SharedCode.h"

#include "Compile.h"
#include "engine/Describing.h"
#include "engine/HelperFunctions.h"
#include "lower/Routines.h"
#include "runtime/SharedCodeHeap.h"
#include "system/ShadowStack.h"

namespace kalua::jit {

using backend::Type;

namespace {

constexpr size_t kEntryAlignment = 16;

constexpr std::string_view kStubPrefix = "kalua_stub_";
constexpr std::string_view kRoutinePrefix = "kalua_routine_";
#define KALUA_NAME(name, ...) #name,
constexpr std::array kRoutineNames{KALUA_ROUTINES(KALUA_NAME)};
#undef KALUA_NAME

/// Functions that are installed as one piece of code.
class Bundle {
public:
    explicit Bundle(const JitOptions& options)
        : options_(options), audience_(audienceOf(options)) {}

    /// Copies a function in, and gives its entry.
    uint32_t add(std::string_view prefix, std::string_view name, std::span<const uint8_t> from,
                 backend::Frames placed) {
        placed.start = (code.size() + kEntryAlignment - 1) & ~(kEntryAlignment - 1);
        code.resize(placed.start);
        code.insert(code.end(), from.begin(), from.end());
        audience_.leaveRoom(code, placed);
        if (audience_)
            descriptions_.push_back({std::string(prefix).append(name), {}, placed});
        return frames.emplace_back(std::move(placed)).start;
    }

    /// Compiles a function. It is the same in every state, and the tests compile it for every
    /// target, so a failure is no matter of input.
    uint32_t add(std::string_view prefix, std::string_view name, backend::Function& function) {
        backend::CompileResult result =
            backend::compile(function, {.cpu = options_.cpu,
                                        .optimize = false,
                                        .keepsFramePointer = options_.describeToPerf,
                                        .layout = kManagedLayout});
        vm::ensure(result.ok(), result.stats.skipped.c_str());
        return add(prefix, name, result.code, std::move(result.frames));
    }

    backend::Announcement announce(backend::InstalledCode& installed, std::string& error) const {
        return installed && audience_
                   ? backend::announce(audience_, installed, descriptions_, error)
                   : nullptr;
    }

    std::vector<uint8_t> code;
    std::vector<backend::Frames> frames;

private:
    const JitOptions& options_;
    const backend::Audience audience_;
    std::vector<backend::Description> descriptions_;
};

/// Adds the stubs one by one, and changes their offsets to those in the bundle.
void addStubs(Bundle& bundle, backend::Stubs& stubs) {
    const auto add = [&](std::string_view name, uint32_t& entry) {
        const auto frames = std::ranges::find(stubs.frames, entry, &backend::Frames::start);
        entry = bundle.add(kStubPrefix, name, std::span(stubs.code).subspan(entry, frames->size),
                           *frames);
    };
    const uint32_t toLeave = stubs.leave - stubs.enter;
    add("enter", stubs.enter);
    stubs.leave = stubs.enter + toLeave;
    add("resume", stubs.resume);
    add("foreign", stubs.foreign);
    for (size_t variant = 0; variant < backend::kColdStubVectors.size(); ++variant)
        add("cold" + std::to_string(backend::kColdStubVectors[variant]), stubs.table[variant]);
    add("handOver", stubs.table[backend::kHandOverStub]);
    add("runtime", stubs.table[backend::kRuntimeStub]);
    vm::ensure(bundle.frames.size() == stubs.frames.size(), "a stub has no name");
}

/// An entry that calls `body`, and goes on to the entry that it gives. The arguments lie where
/// spill slots would, so nothing is kept across that call.
template <typename Body>
uint32_t addEntry(Bundle& bundle, std::string_view name, Body* body) {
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
    return bundle.add(kStubPrefix, name, function);
}

} // namespace

bool SharedCode::installStubs(const JitOptions& options) {
    if (stubs_ || !refusal_.empty())
        return hasStubs();
    if (backend::system::hasShadowStack()) {
        refusal_ = "a hardware shadow stack is on, under which coroutines could not be resumed";
        return false;
    }
    backend::Stubs made = backend::generateStubs(kHostTarget, options.cpu, kManagedLayout);
    Bundle bundle(options);
    addStubs(bundle, made);
    const uint32_t pendingEntry = addEntry(bundle, "compilePending", compilePending);
    if (!heap_.isAnnounced())
        bundle.frames.clear();
    backend::InstalledCode installed = backend::installShared(bundle.code, refusal_, bundle.frames);
    stubsAnnouncement_ = bundle.announce(installed, refusal_);
    stubs_ = std::move(installed);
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

bool SharedCode::installRoutines(const JitOptions& options) {
    if (routines_ || !refusal_.empty())
        return static_cast<bool>(routines_);
    Bundle bundle(options);
    std::array<uint32_t, kRoutines.size()> entries{};
    for (size_t index = 0; index < kRoutines.size(); ++index)
        entries[index] =
            bundle.add(kRoutinePrefix, kRoutineNames[index], *buildRoutine(kRoutines[index]));
    const uint32_t otherEntry = addEntry(bundle, "callOther", callOther);
    backend::InstalledCode installed = heap_.install(bundle.code, refusal_);
    routinesAnnouncement_ = bundle.announce(installed, refusal_);
    routines_ = std::move(installed);
    if (!routines_)
        return false;

    RoutineTable& table = RoutineTable::of(global_);
    for (size_t index = 0; index < kRoutines.size(); ++index)
        table.routines[index] = routines_.start() + entries[index];
    table.callOther = routines_.start() + otherEntry;
    return true;
}

} // namespace kalua::jit
