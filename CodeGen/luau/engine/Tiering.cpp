#include "engine/Tiering.h"

#include "engine/FunctionIds.h"
#include "execution/Errors.h"

#include <algorithm>
#include <utility>

namespace kalua::jit {

using vm::Tier;

namespace {

constexpr int32_t kHotBudget = 400;
constexpr int32_t kBudgetPerInstruction = 2;
/// The back edges that a frame takes in the interpreter before it is moved to native code.
constexpr int32_t kBackEdgesToEntry = 200;
constexpr int32_t kStressedBudget = 3;
constexpr uint32_t kInlineAfterCalls = 8;
constexpr uint32_t kExitsToDiscard = 8;
constexpr uint32_t kStressedExitsToDiscard = 2;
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

} // namespace

int32_t Tiering::warmUp(const vm::Proto* proto) const {
    if (options_.stressTierUp)
        return kStressedBudget;
    // A function that has been wrong before waits longer, to see more.
    const auto budget =
        static_cast<int32_t>(kHotBudget + kBudgetPerInstruction * proto->code.size());
    return budget << std::min(dataOf(proto)->discards / 2, 6U);
}

void Tiering::admit(vm::Proto* outermost) {
    if (options_.mode == JitMode::Off)
        return;
    forEachFunction(outermost, [&](vm::Proto* proto, const std::string& id) {
        if (proto->jitData != nullptr)
            return;
        proto->jitData = new FunctionData{.id = id};
        if (options_.mode == JitMode::Eager)
            proto->tier = Tier::Pending;
        else
            proto->budget() = warmUp(proto);
    });
}

// Out of memory. The interpreter needs none to go on, and the function may be hot again.
NativeCode* Tiering::postpone(vm::Proto* proto) const {
    proto->budget() = warmUp(proto);
    return nullptr;
}

void Tiering::install(Compiled& compiled) {
    NativeCode& code = *compiled.translation.code;
    const bool hasSharedCode =
        shared_.hasStubs() && (code.mode != Mode::Static || shared_.installRoutines(options_.cpu));
    std::string error = shared_.refusal();
    if (hasSharedCode)
        code.installed = heap_.install(compiled.result.code, error);
    if (!code.installed)
        compiled.result.fail(backend::Failure::Lowering, error);
}

NativeCode* Tiering::build(lua_State* L, vm::Proto* proto, int loopEntry) noexcept {
    FunctionData& data = *dataOf(proto);
    if (data.hasFailed)
        return nullptr;
    try {
        shared_.installStubs(options_.cpu);
        const bool isProfiled =
            options_.mode == JitMode::Auto && data.discards < kMaxProfiledDiscards;
        Compiled compiled =
            compileFunction(L, proto,
                            {.mode = isProfiled ? Mode::Profile : Mode::Static,
                             .loopEntry = loopEntry,
                             .registers = L->base,
                             .closure = vm::closureAt(L->base),
                             .inlineAfterCalls = options_.stressTierUp ? 0 : kInlineAfterCalls,
                             .isSimplified = data.isOverBudget},
                            options_, listener_);
        std::unique_ptr<NativeCode>& made = compiled.translation.code;
        backend::CompileResult& result = compiled.result;
        if (result.ok()) {
            data.isOverBudget = made->isSimplified;
            install(compiled);
        }
        listener_.compiled(compiled, proto, data.id, data.compilations++);
        data.hasFailed = !result.ok();
        if (data.hasFailed)
            return nullptr;

        made->safepoints = std::move(result.safepoints);
        made->stressCountdown = kGuardsBetweenStressedExits;
        proto->frameExtent = std::max(proto->frameExtent, compiled.frameExtent);
        NativeCode& code = cache_.add(std::move(made));
        return code.isDiscarded ? nullptr : &code;
    } catch (const std::bad_alloc&) {
        return postpone(proto);
    } catch (const vm::LuaError&) {
        return postpone(proto);
    }
}

void Tiering::compile(lua_State* L, vm::Proto* proto) noexcept {
    proto->tier = Tier::Interpreted;
    if (const NativeCode* code = build(L, proto, -1)) {
        proto->tier = Tier::Native;
        proto->entry = code->installed.start();
    }
}

const NativeCode* Tiering::becameHot(lua_State* L) {
    vm::Proto* proto = vm::closureAt(L->base)->proto;
    if (dataOf(proto) == nullptr || dataOf(proto)->hasFailed || proto->needsInterpreter)
        return nullptr;
    const int instruction = static_cast<int>(L->pc - proto->code.data()) - 1;
    const NativeCode* code = findLoopCode(proto, instruction);
    proto->budget() = options_.stressTierUp ? kStressedBudget : kBackEdgesToEntry;
    if (code == nullptr && proto->tier == Tier::Interpreted) {
        proto->tier = Tier::Pending;
        return nullptr;
    }
    if (code == nullptr && dataOf(proto)->backEdgesToNextEntry > 0 &&
        findLoopCode(proto, -1) != nullptr) {
        --dataOf(proto)->backEdgesToNextEntry;
        proto->budget() = 0;
        return nullptr;
    }
    if (L->callsLeft < kMaxInlineDepth || !isLoopHeader(proto, instruction))
        return nullptr;
    if (code == nullptr)
        code = build(L, proto, instruction);
    if (code != nullptr && !options_.stressTierUp)
        dataOf(proto)->backEdgesToNextEntry = code->installed.size() / kBytesPerExtraBackEdge;
    return code;
}

void Tiering::noteDiscard(const NativeCode& code) {
    vm::Proto* proto = code.proto;
    ++dataOf(proto)->discards;
    if (code.loopEntry >= 0)
        return;
    proto->entry = global_.jit->interpreterEntry;
    proto->tier = options_.mode == JitMode::Eager && !proto->needsInterpreter ? Tier::Pending
                                                                              : Tier::Interpreted;
    proto->budget() = warmUp(proto);
}

size_t Tiering::exitsToDiscard(const NativeCode& code) const {
    if (options_.stressTierUp)
        return kStressedExitsToDiscard;
    return std::min<size_t>(kExitsToDiscard + code.installed.size() / kBytesPerExtraExit,
                            UINT16_MAX);
}

void Tiering::noteExit(NativeCode& code, SafepointInfo& exit) {
    exit.exits += static_cast<uint16_t>(exit.exits != UINT16_MAX);
    // The frames that are now interpreted should find their way back if they go on looping.
    for (int32_t place = exit.position; place >= 0; place = code.position(place).caller) {
        const vm::Proto* proto = code.position(place).proto;
        if (proto->tier == Tier::Host)
            continue;
        const bool canReturn = findLoopCode(proto, -1) != nullptr && !code.isDiscarded;
        if (proto->tier != Tier::Interpreted || canReturn)
            proto->budget() =
                options_.stressTierUp || canReturn ? kStressedBudget : kBackEdgesToEntry;
    }
    switch (exit.reason) {
    case Reason::Interrupt: break;
    case Reason::Stress:
        code.stressCountdown = kGuardsBetweenStressedExits +
                               static_cast<int32_t>(exit.exits % kGuardsBetweenStressedExits);
        break;
    case Reason::Invalidated: cache_.revalidate(code); break;
    case Reason::Closure:
        dataOf(code.proto)->hasOtherClosures = true;
        cache_.discard(code);
        break;
    default:
        if (exit.exits < exitsToDiscard(code) || code.isDiscarded)
            break;
        // Code that has now run has not failed, and only needs compiling.
        if (exit.reason != Reason::Unvisited)
            noteFailure(code.position(exit.position).proto, exit.blamed);
        cache_.discard(code);
    }
}

} // namespace kalua::jit
