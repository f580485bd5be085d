// A native frame has no handlers, so each helper catches its exceptions and leaves native code with
// `Transfer::Raise`. The frames stay on the VM stack, where the driver unwinds them.
#include "engine/HelperFunctions.h"

#include "api/Declarations.h"
#include "engine/Assembling.h"
#include "engine/DeepStacks.h"
#include "engine/Engine.h"
#include "execution/Errors.h"
#include "execution/Loops.h"
#include "execution/Operations.h"
#include "feedback/FieldCaches.h"
#include "feedback/KeyedAccess.h"
#include "lib/CoroutineLibrary.h"
#include "lib/FastBuiltins.h"

#include "execution/Driver.h"
#include "execution/Retrying.h"
#include "objects/Constructors.h"

#include <cstring>
#include <utility>

namespace kalua::jit {

using vm::Transfer;
using vm::Value;

namespace {

template <typename T>
T fromWord(uint64_t word) {
    T operand;
    std::memcpy(&operand, &word, sizeof(T)); // NOLINT(bugprone-sizeof-expression)
    return operand;
}

template <typename Result, typename... Operands, size_t... index>
[[gnu::always_inline]] inline uint64_t
callWithWords(lua_State* L, Result (*body)(lua_State*, Operands...),
              const std::array<uint64_t, 4>& words, std::index_sequence<index...> /*order*/) {
    uint64_t word = 0;
    if constexpr (std::is_void_v<Result>) {
        body(L, fromWord<Operands>(words[index])...);
    } else {
        const Result result = body(L, fromWord<Operands>(words[index])...);
        std::memcpy(&word, &result, sizeof(Result)); // NOLINT(bugprone-sizeof-expression)
    }
    return word;
}

template <typename Result, typename... Operands>
constexpr auto orderOf(Result (* /*body*/)(lua_State*, Operands...)) {
    return std::index_sequence_for<Operands...>();
}

template <auto body>
uint64_t withRegisters(lua_State* L, uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    const void* registers = L->savedRegisters;
    return catching(
        [&] {
            return callWithWords(L, body, {a, b, c, d}, orderOf(body));
        },
        [&](const std::exception* error) {
            Engine::of(L).deoptimizer.failHelper(L, registers, error);
        });
}

template <auto body>
void withHelperSlots(lua_State* L) {
    auto& words = L->helperSlots;
    words[0] = withRegisters<body>(L, words[0], words[1], words[2], words[3]);
}

[[gnu::noinline]] void countFallback(const NativeCode& code, const void* returnAddress) {
    const Position at = code.position(code.infoOf(code.safepointAt(returnAddress).id).position);
    if (at.proto->detours != nullptr)
        ++at.proto->detours[at.instruction].fallbacks;
}

template <Helper which, auto body>
uint64_t counted(lua_State* L, uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    const Engine& engine = Engine::of(L);
    if (Listener& listener = engine.listener(); listener.countsFallbacks) [[unlikely]]
        listener.fallsBack(L, which, {a, b, c});
    if (engine.options().recordCounters) [[unlikely]]
        countFallback(engine.cache.at(L->returnAddress), L->returnAddress);
    return callWithWords(L, body, {a, b, c, d}, orderOf(body));
}

/// The function of a row, counted if the row says so.
template <Helper which, auto body>
constexpr auto kBody = [] {
    if constexpr (infoOf(which).kind == HelperKind::Fallback)
        return counted<which, body>;
    else
        return body;
}();

/// Makes values in the outgoing area the frame's scratch values, and gives the first one's slot.
ptrdiff_t useAsScratch(lua_State* L, Value* first, int count) {
    L->scratchSlot = static_cast<uint32_t>(first - L->base);
    L->top = first + count;
    return L->scratchSlot;
}

void growStack(lua_State* L, Value* needed) {
    noteFullStack(L, Engine::of(L).cache);
    // An error unwinds this frame, which has not counted itself yet.
    --L->callsLeft;
    vm::growStack(L, needed - L->stack);
    ++L->callsLeft;
}

void exitToInterpreter(lua_State* L) {
    Engine::of(L).deoptimizer.exit(L);
}

void enterFrame(lua_State* L, int arguments) {
    const vm::Proto* proto = vm::closureAt(L->base)->proto;
    if (L->callsLeft < 0)
        vm::raiseStackOverflow(L);
    // A vararg frame will move up past its arguments.
    const int shift = std::max<int>(arguments, proto->parameterCount) + vm::kFrameHeader;
    if (L->stackEnd - L->base < (proto->isVararg ? shift : 0) + ptrdiff_t{proto->frameExtent})
        noteFullStack(L, Engine::of(L).cache);
    const bool isTooDeep = L->callsLeft < fewestCallsLeft(proto);
    if (isTooDeep)
        Engine::of(L).boundary.linkToCaller(L->base);
    vm::prepareFrame(L, proto, arguments);
    if (isTooDeep) {
        L->pc = proto->code.data();
        Engine::of(L).boundary.leave(L, Transfer::Interpret);
    }
}

vm::Closure* enterAndPoll(lua_State* L, int arguments) {
    enterFrame(L, arguments);
    vm::Closure* closure = vm::closureAt(L->base);
    if (L->pc == nullptr && vm::isPollDue(L))
        Engine::of(L).polls.pollOnEntry(L);
    return closure;
}

template <bool collects>
void poll(lua_State* L) {
    Engine::of(L).polls.poll(L, collects);
}

vm::Object* refill(lua_State* L, size_t bytes) {
    return L->global->heap.refill(L, bytes);
}

vm::Table* newTable(lua_State* L, vm::TableSite* site, uint32_t fields, uint32_t items) {
    vm::Table* table = vm::newShapedTable(L, L->global->shapes.root(), *site, fields);
    vm::noteTable(L, *site, table, items);
    return table;
}

/// For code that has the site's sizes built in, and so makes its other tables unseen.
vm::Table* refillTable(lua_State* L, vm::TableSite* site, uint32_t fields, uint32_t items,
                       uint8_t revisions) {
    site->made = vm::kSampledTables + vm::kTablesPerLateSample - 1;
    vm::Table* table = newTable(L, site, fields, items);
    if (site->revisions == revisions)
        return table;
    // The code stays right, so it need not see that it has been discarded before its next poll.
    constexpr uint8_t kMostPerFunction = 2;
    CodeCache& cache = Engine::of(L).cache;
    NativeCode& code = cache.at(L->returnAddress);
    // More room only saves some time, which compiling much code again would take back.
    constexpr size_t kMostBytesToGrow = 6000;
    const bool pays = site->hasShrunk || code.installed.size() <= kMostBytesToGrow;
    if (uint8_t& count = dataOf(code.proto)->discardsForSizes;
        pays && !code.isDiscarded && count < kMostPerFunction) {
        ++count;
        cache.discard(code);
    }
    return table;
}

/// A null layout is the site's own.
vm::Table* makeTable(lua_State* L, vm::TableSite* site, vm::Shape* layout, const Value* parts,
                     size_t count) {
    return assembleTable(L, *site, layout != nullptr ? layout : site->shape, {parts, count});
}

vm::Closure* makeClosure(lua_State* L, vm::Proto* proto, const Value* parts, int isShared) {
    const uint8_t made = proto->closuresMade;
    vm::Closure* fresh = assembleClosure(L, proto, parts);
    vm::Closure* closure = isShared != 0 ? vm::shareClosure(L, fresh) : fresh;
    if (closure != fresh)
        proto->closuresMade = made;
    return closure;
}

Value getField(lua_State* L, Value object, vm::FieldSite* site) {
    if (const Value value = vm::tryLoadField(*L->global, object, *site); value != Value::absent())
        return value;
    vm::openScratch(L);
    return vm::getIndexed(L, object, Value::of(site->name));
}

Value getMethod(lua_State* L, Value object, vm::FieldSite* site, Value* openList, int count) {
    if (openList != nullptr)
        useAsScratch(L, openList, count);
    else
        vm::openScratch(L);
    return vm::getMethod(L, object, *site);
}

Value getImport(lua_State* L, vm::Table* environment, vm::ImportSite* cache) {
    vm::openScratch(L);
    return vm::loadImport(L, environment, *cache);
}

void setField(lua_State* L, Value object, vm::FieldSite* site, Value value) {
    const void* caller = L->returnAddress;
    if (!vm::tryStoreField(L, object, *site, value)) {
        vm::openScratch(L);
        vm::setIndexedInFrame(L, object, Value::of(site->name), value, true);
    }
    // A script that defines its globals makes their table grow.
    if (object == Value::of(vm::closureAt(L->base)->environment))
        Engine::of(L).cache.revalidateEarly(caller);
}

Value getIndex(lua_State* L, Value object, Value key) {
    if (object.isTable())
        if (const Value value = vm::tryLoadKey(*L->global, object.asTable(), key);
            value != Value::absent())
            return value;
    vm::openScratch(L);
    return vm::getIndexed(L, object, key);
}

void setIndex(lua_State* L, Value object, Value key, Value value) {
    if (object.isTable() && vm::tryStoreKey(L, object.asTable(), key, value))
        return;
    vm::openScratch(L);
    vm::setIndexedInFrame(L, object, key, value);
}

void setList(lua_State* L, vm::Table* table, uint32_t first, const Value* values, size_t count) {
    vm::setList(L, table, first, {values, count});
}

Value arithmetic(lua_State* L, Value a, Value b, vm::Metamethod method) {
    vm::openScratch(L);
    return vm::arithmetic(L, method, a, b);
}

Value length(lua_State* L, Value value) {
    vm::openScratch(L);
    return vm::length(L, value);
}

int compare(lua_State* L, Value a, Value b, vm::Metamethod method) {
    vm::openScratch(L);
    return static_cast<int>(vm::compare(L, method, a, b));
}

[[noreturn, gnu::noinline]] void rethrowInFrame(lua_State* L) {
    const std::exception_ptr thrown = vm::declarationsOf(*L->global).takeThrown();
    vm::openHostFrame(L, 0);
    std::rethrow_exception(thrown);
}

template <auto join>
Value joinValues(lua_State* L, Value* first, int count) {
    return join(L, useAsScratch(L, first, count), count);
}

/// Gives absent rather than pile up garbage or fail for it, since it cannot collect.
Value joinText(lua_State* L, const Value* first, int count) {
    const std::span parts(first, static_cast<size_t>(count));
    if (L->global->heap.isOverdue() && std::ranges::any_of(parts, [](Value part) {
            return part.isString() && part.asString()->size > vm::kMaxCellSize;
        }))
        return Value::absent();
    return vm::unlessRefused(Value::absent(), [&] { return Value::of(vm::joinStrings(L, parts)); });
}

template <auto prepare>
void prepareLoop(lua_State* L, Value* first) {
    prepare(L, useAsScratch(L, first, 3));
}

/// The arguments follow a slot that is free for the function.
Value tryBuiltin(lua_State* L, Value* function, int count, int builtin) {
    const Value result = vm::kFastBuiltins[builtin](L, function + 1, count);
    return result == vm::kNoResult ? Value::nil() : result;
}

Value callBuiltin(lua_State* L, Value* function, int count, int builtin) {
    if (const Value result = tryBuiltin(L, function, count, builtin); result != Value::absent())
        return result;
    *function = L->global->builtins[builtin];
    useAsScratch(L, function, count + 1);
    vm::callDirectly(L, count);
    return *--L->top;
}

vm::Closure* resolveCallable(lua_State* L, Value* calleeBase, int arguments) {
    const ptrdiff_t distance = calleeBase - L->base;
    vm::resolveCallable(L, distance, arguments);
    return vm::closureAt(L->base + distance);
}

void place(lua_State* L, Value* to, std::span<const Value> values) {
    const ptrdiff_t source = values.data() - L->stack;
    const ptrdiff_t target = to - L->stack;
    vm::growStack(L, target + values.size() + 1);
    if (!values.empty())
        std::memmove(L->stack + target, L->stack + source, values.size_bytes());
}

void placeResults(lua_State* L, Value* to) {
    place(L, to, {L->count != 0 ? L->results : to, static_cast<size_t>(L->count)});
}

void placeItems(lua_State* L, Value* to, vm::Table* table, int count) {
    const ptrdiff_t target = to - L->stack;
    vm::growStack(L, target + count + 1);
    if (count != 0)
        std::copy_n(table->array + 1, count, L->stack + target);
}

void placeVarargs(lua_State* L, Value* to) {
    place(L, to, vm::varargsAt(L->base, vm::closureAt(L->base)->proto));
}

[[gnu::always_inline]] inline ForeignResult returnToNative(lua_State* L) {
    L->pc = nullptr;
    L->returnAddress = reinterpret_cast<const void*>(L->base[vm::kReturnSlot].bits);
    return {L->count > 0 ? L->results->bits : Value::kNil, L};
}

[[gnu::noinline]] ForeignResult switchBackOrLeave(lua_State* L, Transfer next) {
    Boundary& boundary = Engine::of(L).boundary;
    if (next == Transfer::Suspend && boundary.hasSwitched())
        if (lua_State* resumer = vm::lib::switchBack(L))
            return returnToNative(resumer);
    boundary.leave(L, next);
    return {0, L};
}

[[gnu::always_inline]] inline ForeignResult afterForeign(lua_State* L, Transfer next) {
    return next == Transfer::Return ? returnToNative(L) : switchBackOrLeave(L, next);
}

[[gnu::always_inline]] inline Transfer callFlagged(lua_State* L, vm::Closure* closure,
                                                   int arguments) {
    using vm::Link;
    if (arguments >= kAsHandler)
        L->base[vm::kLinkSlot].bits = Link::to(Link::Caller::Native, 0, 0, Link::kMetamethod).bits;
    if ((arguments & kRethrows) != 0) [[unlikely]]
        rethrowInFrame(L);
    return vm::enterHost(L, closure, arguments - kAsHandler);
}

} // namespace

#define KALUA_ROW(name, function, ...) withHelperSlots<kBody<Helper::name, function>>,
constinit const decltype(kColdHelpers) kColdHelpers{KALUA_HELPERS(KALUA_ROW)};
#undef KALUA_ROW

#define KALUA_ROW(name, function, ...) withRegisters<kBody<Helper::name, function>>,
constinit const HotHelpers kHotHelpers{KALUA_HELPERS(KALUA_ROW)};
#undef KALUA_ROW

ForeignResult callForeign(lua_State* L, vm::Closure* closure, int arguments) {
    L->base[vm::kLinkSlot].bits = vm::Link::to(vm::Link::Caller::Native).bits;
    L->savedRegisters = nullptr;
    const auto call = [&]() -> ForeignResult {
        if ((arguments & (kAsHandler | kRethrows)) != 0)
            return afterForeign(L, callFlagged(L, closure, arguments));
        if (!closure->isHost())
            return Engine::of(L).boundary.interpret(L, arguments) ? returnToNative(L)
                                                                  : ForeignResult{0, L};
        if (closure->host().continuation != nullptr) [[unlikely]]
            if (lua_State* coroutine = vm::lib::switchInto(L, closure, arguments))
                return returnToNative(coroutine);
        return afterForeign(L, vm::enterHostFromLuau(L, closure, arguments));
    };
    const ForeignResult result = catching(call, [&](const std::exception* error) {
        Engine::of(L).boundary.leaveWithException(L, error);
    });
    return result.thread != nullptr ? result : ForeignResult{0, L};
}

const void* compilePending(lua_State* L, vm::Closure* closure, int arguments) noexcept {
    Engine::of(L).boundary.linkToCaller(L->base); // for a profiler, since the frame has no code yet
    Engine::of(L).compile(L, closure->proto);
    L->count = arguments;
    return closure->proto->entry;
}

// The caller is made the top frame, since it is there that an error happens.
const void* callOther(lua_State* L, Value /*callee*/, int arguments) {
    Engine& engine = Engine::of(L);
    const auto* caller = reinterpret_cast<const void*>(L->base[vm::kReturnSlot].bits);
    const void* stub = std::exchange(L->returnAddress, caller);
    const ptrdiff_t distance = engine.positionAt(caller).calleeOffset;
    L->base -= distance;
    const auto resolve = [&] {
        counted<Helper::ResolveCallable, resolveCallable>(
            L, reinterpret_cast<uintptr_t>(L->base + distance), arguments, 0, 0);
        L->base += distance;
        L->returnAddress = stub;
        L->count = arguments + 1;
        return vm::closureAt(L->base)->proto->entry;
    };
    return catching(resolve, [&](const std::exception* error) {
        engine.boundary.leaveWithException(L, error);
    });
}

} // namespace kalua::jit
