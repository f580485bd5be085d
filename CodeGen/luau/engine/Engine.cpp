// Into and out of native code, and reading its frames.
#include "engine/Engine.h"

#include "Layout.h"
#include "engine/Deoptimizer.h"
#include "engine/Helpers.h"
#include "engine/SharedCode.h"
#include "runtime/Errors.h"

#include <utility>

namespace kalua::jit {

using vm::Transfer;
using vm::Value;

namespace {

/// Code memory of one state. Past it, functions stay in the interpreter.
constexpr size_t kCodeLimit = size_t{256} << 20;
constexpr uint32_t kQuietPollsPerSkip = 64;
constexpr uint32_t kMostSkippedPolls = 127;

} // namespace

Engine::Engine(vm::Global& owner, JitOptions wanted)
    : global(owner), options(std::move(wanted)), history(options), heap(kCodeLimit) {}

void Engine::configure(JitOptions wanted) {
    // The stubs save registers in the way that suits the first choice.
    wanted.cpu = stubs ? options.cpu : wanted.cpu;
    options = std::move(wanted);
}

void Engine::installStubs() {
    if (stubs || !refusal.empty())
        return;
    const SharedCode shared = generateSharedCode(options.cpu);
    stubs = heap.install(shared.stubs.code, refusal);
    if (!stubs)
        return;

    enterStub = stubs.entry<backend::EnterStub>(shared.stubs.enter);
    resumeStub = stubs.entry<backend::ResumeStub>(shared.stubs.resume);
    returnPoint = stubs.start() + shared.stubs.leave;
    interpreterEntry = stubs.start() + shared.interpreterEntry;
    for (size_t index = 0; index < shared.stubs.table.size(); ++index)
        global.nativeTable[index] = stubs.start() + shared.stubs.table[index];
    installHelpers(global);
    global.hostProto.entry = stubs.start() + shared.stubs.foreign;
    for (vm::Proto* proto = global.loaded; proto != nullptr; proto = proto->nextLoaded)
        proto->entry = interpreterEntry;
}

void Engine::installRoutines() {
    if (routines || !refusal.empty())
        return;
    const Routines made = generateRoutines(options.cpu);
    routines = heap.install(made.code, refusal);
    for (size_t index = 0; routines && index < made.entries.size(); ++index)
        global.routines.at(index) = routines.start() + made.entries[index];
}

Transfer Engine::enter(lua_State* L) {
    vm::Closure* closure = vm::closureAt(L->base);
    L->pc = nullptr;
    return afterNative(L, enterStub(L, &global, L->base, closure->proto->entry,
                                    reinterpret_cast<uintptr_t>(closure), L->count));
}

Transfer Engine::resume(lua_State* L) {
    L->pc = nullptr;
    const auto* address = reinterpret_cast<const void*>(L->base[vm::kReturnSlot].bits);
    return afterNative(
        L, resumeStub(L, &global, L->base, address, L->count > 0 ? L->results->bits : Value::kNil));
}

Transfer Engine::afterNative(lua_State* L, uint64_t result) {
    if (departure) {
        L->returnAddress = departedFrom;
        const Transfer next = *std::exchange(departure, std::nullopt);
        if (foreignException) [[unlikely]]
            std::rethrow_exception(std::exchange(foreignException, nullptr));
        return next;
    }
    if (L->count == 1) {
        L->mailbox[0] = result;
        L->results = reinterpret_cast<Value*>(L->mailbox.data());
    }
    return Transfer::Return;
}

void Engine::leave(lua_State* L, Transfer next) {
    departure = next;
    departedFrom = std::exchange(L->returnAddress, returnPoint);
}

void Engine::failHelper(lua_State* L, const void* registers) {
    if (std::exchange(L->inlined, {}).refusesScripts) {
        // The helper has changed nothing, so the interpreter can start the instruction again.
        try {
            return exit(L);
        } catch (const std::exception&) {
            return failHelper(L, registers);
        }
    }
    if (registers != nullptr)
        abandonRegisters(L, registers);
    leaveWithException(L);
}

void Engine::leaveWithException(lua_State* L) {
    try {
        throw;
    } catch (const std::exception& error) {
        L->count = vm::captureError(L, error);
    } catch (...) {
        foreignException = std::current_exception();
    }
    leave(L, Transfer::Raise);
}

// They lie on the machine stack, which is about to unwind, while the frame stays for a handler or a
// traceback to see.
void Engine::abandonRegisters(lua_State* L, const void* registers) {
    registersAtError = *static_cast<const backend::SavedRegisters*>(registers);
    Value* callee = nullptr;
    vm::Frame frame = vm::Frame::top(L);
    for (; frame.savedRegisters != registers; frame = frame.caller(L)) {
        vm::ensure(!frame.isBottom(), "a helper has failed that no frame called");
        callee = frame.origin();
    }
    if (callee != nullptr)
        vm::SlowPathRecord::below(callee).savedRegisters = nullptr;
    if (frame.inlineDepth == 0)
        return;
    const NativeCode& code = codeAt(frame.nativeAddress);
    const backend::Safepoint safepoint = code.safepointAt(frame.nativeAddress);
    for (int depth = 1; depth <= frame.inlineDepth; ++depth)
        if (const vm::Closure* closure = code.closureAt(safepoint, frame.base, registers, depth))
            frame.base[code.closureSlots + depth - 1].bits = reinterpret_cast<uintptr_t>(closure);
}

void Engine::unwindTo(lua_State* L, const void* address, Value* base, int depth) {
    NativeCode& code = codeAt(address);
    const backend::Safepoint safepoint = code.safepointAt(address);
    const Position catcher = code.positionAt(safepoint, depth);
    Value* const top = std::exchange(L->base, base);
    L->savedRegisters = &registersAtError;
    try {
        linkToCaller(base - (code.proto->isVararg ? vm::Link::of(base).distance() : 0));
        deoptimizeBelow(L, code, safepoint, catcher);
    } catch (...) {
        L->base = top;
        L->savedRegisters = nullptr;
        throw;
    }
    L->savedRegisters = nullptr;
    Site& catches = code.listedSite(catcher.instruction);
    history.noteExit(L, code, catches);
    blame(code, catches);
}

void Engine::linkToCaller(Value* origin) const {
    if (origin[vm::kReturnSlot].bits != reinterpret_cast<uintptr_t>(returnPoint))
        origin[vm::kLinkSlot].bits = vm::Link::to(vm::Link::Caller::Native).bits;
}

Site& Engine::interpretFromHere(lua_State* L, NativeCode& code) {
    const backend::Safepoint safepoint = code.safepointAt(L->returnAddress);
    linkToCaller(L->base - (code.proto->isVararg ? vm::Link::of(L->base).distance() : 0));
    deoptimize(L, code, safepoint);
    history.noteExit(L, code, code.listedSite(safepoint.id));
    return code.listedSite(safepoint.id);
}

void Engine::poll(lua_State* L, bool collects) {
    const auto changes = [&] {
        return global.changes +
               (collects ? 0
                         : global.collector.minorCollections + global.collector.majorCollections);
    };
    const size_t before = changes();
    const uint32_t quiet = std::exchange(quietPolls, 0);
    global.heap.pollCredit = 0;
    auto* interrupt = global.callbacks.interrupt;
    int metamethods = 0;
    if (interrupt != nullptr) {
        const NativeCode& code = codeAt(L->returnAddress);
        metamethods = code.metamethodsAt(
            code.position(code.site(code.safepointAt(L->returnAddress).id).position));
    }
    L->hostCalls += metamethods;
    if (collects)
        vm::collectInFrame(L);
    if (interrupt != nullptr)
        vm::callBack(L, [&] { interrupt(L, -1); });
    L->hostCalls -= metamethods;
    if (L->status == LUA_OK && changes() == before)
        return notePollWasQuiet(quiet);

    L->base -= std::exchange(L->hiddenSlots, 0);
    NativeCode& code = codeAt(L->returnAddress);
    blame(code, interpretFromHere(L, code));
    if (L->status != LUA_OK) {
        ++L->pc;
        vm::openScratch(L);
        L->hiddenSlots = L->scratchSlot;
        L->base = L->top;
    }
    leave(L, L->status == LUA_OK ? Transfer::Interpret : Transfer::Suspend);
}

// Nothing has been assumed yet, and the frame is just as the interpreter would have it.
void Engine::pollOnEntry(lua_State* L) {
    const vm::Proto* proto = vm::closureAt(L->base)->proto;
    const uint32_t writes = global.changes;
    const uint32_t quiet = std::exchange(quietPolls, 0);
    global.heap.pollCredit = 0;
    linkToCaller(L->base - (proto->isVararg ? vm::Link::of(L->base).distance() : 0));
    L->pc = proto->code.data() + 1;
    vm::poll(L);
    if (L->status != LUA_OK)
        return leave(L, Transfer::Suspend);
    if (global.changes != writes) {
        L->pc = proto->code.data();
        return leave(L, Transfer::Interpret);
    }
    L->pc = nullptr;
    notePollWasQuiet(quiet);
}

// A callback that keeps doing nothing is called less and less often, down to a fixed share of
// polls.
void Engine::notePollWasQuiet(uint32_t earlier) {
    if (global.callbacks.interrupt != nullptr)
        quietPolls = std::min(earlier + 1, kMostSkippedPolls * kQuietPollsPerSkip);
    global.heap.pollCredit = static_cast<int32_t>(quietPolls / kQuietPollsPerSkip);
}

NativeCode& Engine::codeAt(const void* address) const {
    const auto* place = static_cast<const uint8_t*>(address);
    // A return address may be just past the end, but is never the start.
    if (lastFound == nullptr || place <= lastFound->installed.start() ||
        place > lastFound->installed.start() + lastFound->installed.size())
        lastFound = std::prev(installed.lower_bound(place))->second;
    assert(place <= lastFound->installed.start() + lastFound->installed.size());
    return *lastFound;
}

vm::NativeSite Engine::siteAt(const void* address) const {
    const NativeCode& code = codeAt(address);
    const backend::Safepoint safepoint = code.safepointAt(address);
    const int32_t innermost = code.site(safepoint.id).innermost();
    if (innermost < 0)
        return {-1, 0, 0};
    return {code.positionAt(safepoint, 0).instruction,
            static_cast<int32_t>(safepoint.calleeFrameOffset / sizeof(Value)),
            code.position(innermost).depth};
}

vm::InlinedFrame Engine::inlinedAt(const void* address, const Value* base, const void* registers,
                                   int depth) const {
    const NativeCode& code = codeAt(address);
    const backend::Safepoint safepoint = code.safepointAt(address);
    const Position position = code.positionAt(safepoint, depth);
    vm::Closure* closure = code.closureAt(safepoint, base, registers, depth);
    return {closure != nullptr ? closure : position.witness, position.instruction,
            position.isMetamethod};
}

} // namespace kalua::jit
