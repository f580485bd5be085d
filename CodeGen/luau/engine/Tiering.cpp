// When to compile, and when to give code up. All of it goes by counts, so that runs repeat.
//
// A function that spends its budget of calls and back edges is compiled at its next call. If
// instead it goes on looping, it also gets a version that starts at that loop.
//
// An exit that is taken a few times discards its code and gives the instruction a *strike*. The
// translator trusts an instruction less with each strike, and after three not at all; a function
// that keeps being discarded is in the end compiled in static mode. So recompilation is bounded.
#include "Layout.h"
#include "engine/Engine.h"
#include "runtime/Errors.h"

#include <algorithm>
#include <utility>

namespace kalua::jit {

using vm::Tier;

namespace {

constexpr int32_t kHotBudget = 400;
constexpr int32_t kBudgetPerInstruction = 2;
/// The back edges that a frame takes in the interpreter before it is moved to native code.
constexpr int32_t kLoopPatience = 200;
constexpr int32_t kStressedBudget = 3;
constexpr uint32_t kInlineAfterCalls = 8;
constexpr uint32_t kExitsToDiscard = 8;
/// Larger code costs more to make again, so it is given more exits, and its frames more back edges
/// to come round to a loop that already has an entry.
constexpr uint32_t kBytesPerExtraExit = 512;
constexpr uint32_t kBytesPerExtraBackEdge = 2;
constexpr unsigned kMaxProfiledDiscards = 16;
constexpr int32_t kGuardsBetweenStressedExits = 37;

bool isLoopHeader(const vm::Proto* proto, int instruction) {
    for (int pc = instruction; pc < std::ssize(proto->code); ++pc)
        if (vm::infoOf(proto->opcodes[pc]).d == vm::Wide::Jump &&
            pc + 1 + proto->code[pc].d == instruction)
            return true;
    return false;
}

NativeCode* findLoopCode(const vm::Proto* proto, int instruction) {
    for (const std::unique_ptr<NativeCode>& code : dataOf(proto)->versions)
        if (!code->isDiscarded && code->loopEntry >= 0 &&
            (instruction < 0 || code->loopEntry == instruction))
            return code.get();
    return nullptr;
}

void strike(vm::Proto* proto, int instruction) {
    std::vector<uint8_t>& strikes = dataOf(proto)->strikes;
    strikes.resize(proto->code.size());
    strikes[instruction] += static_cast<uint8_t>(strikes[instruction] != UINT8_MAX);
}

} // namespace

int32_t Engine::warmUp(const vm::Proto* proto) const {
    if (options.stressTierUp)
        return kStressedBudget;
    // A function that has been wrong before waits longer, to see more.
    const auto budget =
        static_cast<int32_t>(kHotBudget + kBudgetPerInstruction * proto->code.size());
    return budget << std::min(dataOf(proto)->discards / 2, 6U);
}

void Engine::admit(vm::Proto* outermost) {
    if (options.mode == JitMode::Off)
        return;
    forEachFunction(outermost, [&](vm::Proto* proto, const std::string& id) {
        if (proto->jitData != nullptr)
            return;
        proto->jitData = new FunctionData{.id = id};
        if (options.mode == JitMode::Eager)
            proto->tier = Tier::Pending;
        else
            proto->budget() = warmUp(proto);
    });
}

// Out of memory. The interpreter needs none to go on, and the function may be hot again.
NativeCode* Engine::postpone(vm::Proto* proto) const {
    proto->budget() = warmUp(proto);
    return nullptr;
}

NativeCode* Engine::build(lua_State* L, vm::Proto* proto, int loopEntry) noexcept {
    FunctionData& data = *dataOf(proto);
    if (data.hasFailed)
        return nullptr;
    try {
        installStubs();
        const bool isProfiled =
            options.mode == JitMode::Auto && data.discards < kMaxProfiledDiscards;
        Compiled compiled =
            compileFunction(L, proto,
                            {.mode = isProfiled ? Mode::Profile : Mode::Static,
                             .loopEntry = loopEntry,
                             .registers = L->base,
                             .closure = vm::closureAt(L->base),
                             .inlineAfterCalls = options.stressTierUp ? 0 : kInlineAfterCalls,
                             .isSimplified = data.isOverBudget},
                            options);
        backend::CompileResult& result = compiled.result;
        if (result.ok()) {
            data.isOverBudget = compiled.code->isSimplified;
            const bool needsRoutines = compiled.code->mode == Mode::Static;
            if (needsRoutines)
                installRoutines();
            std::string error = refusal;
            if (stubs && (!needsRoutines || routines))
                compiled.code->installed = heap.install(result.code, error);
            if (!compiled.code->installed)
                result.fail(backend::Failure::Lowering, error);
        }
        history.add(compiled, proto, data.id, data.compilations++);
        data.hasFailed = !result.ok();
        if (data.hasFailed)
            return nullptr;

        NativeCode& code = *data.versions.emplace_back(std::move(compiled.code));
        code.safepoints = std::move(result.safepoints);
        code.stressCountdown = kGuardsBetweenStressedExits;
        adoptReferences(code);
        proto->frameExtent = std::max(proto->frameExtent, compiled.frameExtent);
        installed.emplace(code.installed.start(), &code);
        // Translating may itself have changed what was assumed before.
        code.isTrusted = false;
        reconsider(code);
        return code.isDiscarded ? nullptr : &code;
    } catch (const std::bad_alloc&) {
        return postpone(proto);
    } catch (const vm::LuaError&) {
        return postpone(proto);
    }
}

void Engine::compile(lua_State* L, vm::Proto* proto) noexcept {
    proto->tier = Tier::Interpreted;
    if (const NativeCode* code = build(L, proto, -1)) {
        proto->tier = Tier::Native;
        proto->entry = code->installed.start();
    }
}

std::optional<vm::Transfer> Engine::becameHot(lua_State* L) {
    vm::Closure* closure = vm::closureAt(L->base);
    vm::Proto* proto = closure->proto;
    if (dataOf(proto) == nullptr || dataOf(proto)->hasFailed || proto->needsInterpreter)
        return std::nullopt;
    const int instruction = static_cast<int>(L->pc - proto->code.data()) - 1;
    const NativeCode* code = findLoopCode(proto, instruction);
    proto->budget() = options.stressTierUp ? kStressedBudget : kLoopPatience;
    if (code == nullptr && proto->tier == Tier::Interpreted) {
        proto->tier = Tier::Pending;
        return std::nullopt;
    }
    if (code == nullptr && dataOf(proto)->patience > 0 && findLoopCode(proto, -1) != nullptr) {
        --dataOf(proto)->patience;
        proto->budget() = 0;
        return std::nullopt;
    }
    if (L->callsLeft < kMaxInlineDepth || !isLoopHeader(proto, instruction))
        return std::nullopt;
    if (code == nullptr)
        code = build(L, proto, instruction);
    if (code == nullptr)
        return std::nullopt;

    if (!options.stressTierUp)
        dataOf(proto)->patience = code->installed.size() / kBytesPerExtraBackEdge;
    vm::growStack(L, L->base - L->stack + proto->frameExtent);
    vm::Value* origin = L->base - (proto->isVararg ? vm::Link::of(L->base).distance() : 0);
    if (vm::Link::of(origin).caller() != vm::Link::Caller::Native)
        origin[vm::kReturnSlot].bits = reinterpret_cast<uintptr_t>(returnPoint);
    L->pc = nullptr;
    return afterNative(L, enterStub(L, &global, L->base, code->installed.start(),
                                    reinterpret_cast<uintptr_t>(closure),
                                    origin[vm::kReturnSlot].bits));
}

void Engine::discard(NativeCode& code) {
    code.isTrusted = false;
    if (std::exchange(code.isDiscarded, true))
        return;
    vm::noteChange(global);
    vm::Proto* proto = code.proto;
    ++dataOf(proto)->discards;
    if (code.loopEntry >= 0)
        return;
    proto->entry = interpreterEntry;
    proto->tier = options.mode == JitMode::Eager && !proto->needsInterpreter ? Tier::Pending
                                                                             : Tier::Interpreted;
    proto->budget() = warmUp(proto);
}

void Engine::reconsider(NativeCode& code) {
    if (code.isDiscarded || code.isTrusted)
        return;
    bool holds = (code.fatalMetamethods & global.metamethodsInUse) == 0;
    for (const Assumption& assumption : code.assumptions) {
        if (assumption.holds(global))
            continue;
        holds = false;
        // The other kinds are simply not assumed again.
        if (assumption.name != nullptr || assumption.closure != nullptr ||
            assumption.kind == Assumption::Kind::Index)
            strike(assumption.owner, assumption.instruction);
    }
    if (!holds)
        return discard(code);
    if (!code.assumptions.empty())
        trusting.push_back(&code);
    code.isTrusted = true;
}

void Engine::blame(NativeCode& code, Site& site) {
    site.exits += static_cast<uint16_t>(site.exits != UINT16_MAX);
    // The frames that are now interpreted should find their way back if they go on looping.
    for (int32_t place = site.position; place >= 0; place = code.position(place).caller) {
        const vm::Proto* proto = code.position(place).proto;
        if (proto->tier == Tier::Host)
            continue;
        const bool canReturn = findLoopCode(proto, -1) != nullptr && !code.isDiscarded;
        if (proto->tier != Tier::Interpreted || canReturn)
            proto->budget() = options.stressTierUp || canReturn ? kStressedBudget : kLoopPatience;
    }
    switch (site.reason) {
    case Reason::Interrupt: break;
    case Reason::Stress:
        code.stressCountdown = kGuardsBetweenStressedExits +
                               static_cast<int32_t>(site.exits % kGuardsBetweenStressedExits);
        break;
    case Reason::Invalidated: reconsider(code); break;
    case Reason::Closure:
        dataOf(code.proto)->hasOtherClosures = true;
        discard(code);
        break;
    default:
        if (site.exits < (options.stressTierUp
                              ? 2
                              : std::min<size_t>(kExitsToDiscard +
                                                     code.installed.size() / kBytesPerExtraExit,
                                                 UINT16_MAX)) ||
            code.isDiscarded)
            break;
        // Code that has now run needs no distrust, only compiling.
        if (site.reason != Reason::Unvisited)
            strike(code.position(site.position).proto, site.culprit);
        discard(code);
    }
}

void Engine::exit(lua_State* L) {
    NativeCode& code = codeAt(L->returnAddress);
    blame(code, interpretFromHere(L, code));
    leave(L, vm::Transfer::Interpret);
}

void Engine::doubtAssumptions() {
    for (NativeCode* code : trusting)
        code->isTrusted = false;
    trusting.clear();
    if (std::exchange(metamethodsSeen, global.metamethodsInUse) == global.metamethodsInUse)
        return;
    for (const auto& [start, code] : installed)
        if ((code->fatalMetamethods & global.metamethodsInUse) != 0)
            discard(*code);
}

void Engine::settleDoubts(const void* address) {
    if (trusting.empty())
        reconsider(codeAt(address));
}

void Engine::discardCode() {
    for (const auto& [start, code] : installed)
        if (code->mode == Mode::Profile || code->proto->needsInterpreter)
            discard(*code);
}

} // namespace kalua::jit
