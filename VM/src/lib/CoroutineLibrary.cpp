// A coroutine that hits a breakpoint stops with LUA_BREAK, and so must the thread that resumed it.
// The host continues the coroutine itself and then that thread, whose continuation finds the
// coroutine as `resume` would have left it.
#include "lib/CoroutineLibrary.h"

#include "execution/Driver.h"
#include "execution/Entry.h"
#include "lib/Library.h"

namespace kalua::vm::lib {
namespace {

lua_State* threadArgument(lua_State* L) {
    return objectArgument<lua_State>(L, 1, "thread");
}

const char* statusName(lua_State* L, lua_State* coroutine) {
    switch (lua_costatus(L, coroutine)) {
    case LUA_CORUN: return "running";
    case LUA_COSUS: return "suspended";
    case LUA_CONOR: return "normal";
    default: return "dead";
    }
}

/// `resume` reports an outcome in its results, and a function from `wrap` raises errors.
enum class Style : uint8_t { Resume, Wrap };

template <Style style>
lua_State* coroutineOf(lua_State* L) {
    return style == Style::Wrap ? upvalueAt(L, 0).as<lua_State>() : threadArgument(L);
}

template <Style style>
int fail(lua_State* L, Value error) {
    if (style == Style::Resume)
        return results(L, Value::boolean(false), error);
    const bool isText = error.isString() || error.isNumber();
    return requestRaise(L, isText ? withPosition(L, 1, error) : error);
}

int passOnBreak(lua_State* L, lua_State* coroutine) {
    if (auto* notify = L->global->callbacks.debuginterrupt) {
        lua_Debug record{};
        record.currentline = -1;
        record.userdata = coroutine;
        callForeign(notify, L, &record);
    }
    return suspend(L, LUA_BREAK, 0);
}

/// Values are usually too few for `memmove` to pay.
void pushAll(lua_State* to, const Value* begin, const Value* end) {
    while (begin != end)
        push(to, *begin++);
}

template <Style style>
int takeOutcome(lua_State* L, lua_State* coroutine, int status) {
    if (status == LUA_BREAK)
        return passOnBreak(L, coroutine);
    // The error stays on the coroutine's stack, for `close` to report.
    if (status != LUA_OK && status != LUA_YIELD)
        return fail<style>(L, coroutine->top[-1]);
    const int count = argumentCount(coroutine) + int{style == Style::Resume};
    if (count > LUA_MINSTACK && !makeRoom(L, count))
        luaL_error(L, "too many results to resume");
    if (style == Style::Resume)
        push(L, Value::boolean(true));
    pushAll(L, coroutine->base, coroutine->top);
    coroutine->top = coroutine->base;
    return count;
}

template <Style style>
int enter(lua_State* L) {
    lua_State* coroutine = coroutineOf<style>(L);
    const bool isWaiting = coroutine->status == LUA_YIELD && !coroutine->isActive;
    if (!isWaiting && lua_costatus(L, coroutine) != LUA_COSUS) {
        lua_pushfstring(L, "cannot resume %s coroutine", statusName(L, coroutine));
        return fail<style>(L, L->top[-1]);
    }
    const int count = argumentCount(L) - int{style == Style::Resume};
    if (coroutine->stackEnd - coroutine->top < count && lua_checkstack(coroutine, count) == 0)
        luaL_error(L, "too many arguments to resume");
    touch(L, coroutine);
    pushAll(coroutine, L->top - count, L->top);
    L->top -= count;
    coroutine->singleStep = L->singleStep;
    return takeOutcome<style>(L, coroutine, resume(coroutine, L, count));
}

/// The continuation, after a breakpoint or from `finishSwitched`.
template <Style style>
int afterStop(lua_State* L, int) {
    lua_State* coroutine = coroutineOf<style>(L);
    return takeOutcome<style>(L, coroutine, coroutine->status);
}

/// Ends the C function at the top of `L`, with the values from `first` on and then those given.
lua_State* endFrameWith(lua_State* L, Value* first, Value* to, const Value* begin,
                        const Value* end) {
    while (begin != end)
        *to++ = *begin++;
    L->top = to;
    L->results = first;
    L->count = static_cast<int>(to - first);
    ++L->callsLeft;
    return L;
}

/// Whether all that `resume` would do with `coroutine` is to return to native code, from the C
/// function whose frame is at `frame`.
bool returnsToNative(const lua_State* coroutine, Value* frame) {
    if (coroutine->isActive || coroutine->pausedError != LUA_OK ||
        coroutine->waitingArguments >= 0 || frame == bottomBase(coroutine))
        return false;
    Closure* closure = closureAt(frame);
    return closure->proto == &coroutine->global->hostProto &&
           closure->host().continuation == nullptr &&
           Link::of(frame).caller() == Link::Caller::Native;
}

/// For a coroutine that has yielded. `kept` arguments come before those that are passed on.
[[gnu::noinline]] lua_State* switchTo(lua_State* L, lua_State* coroutine, int kept, int arguments) {
    Global& global = *L->global;
    Value* const frame = coroutine->base - coroutine->hiddenSlots;
    Value* const base = L->base;
    if (!returnsToNative(coroutine, frame) || global.running != L || L->singleStep ||
        global.callbacks.preresume != nullptr || L->hostCalls >= LUAI_MAXCCALLS ||
        L->callsLeft <= 0 || L->stackEnd - base < arguments + LUA_MINSTACK ||
        coroutine->stackEnd - coroutine->top < arguments)
        return nullptr;
    // The poll before a C function may be skipped as any in native code.
    if (isPollDue(L)) [[unlikely]] {
        if (global.heap.collectionDue != 0 || global.heap.pollCredit <= 0)
            return nullptr;
        --global.heap.pollCredit;
    }
    --L->callsLeft;
    L->top = base + kept;
    noteChange(global);
    startRunning(coroutine);
    coroutine->hostCalls = coroutine->yieldableCalls = static_cast<uint16_t>(L->hostCalls + 1);
    coroutine->singleStep = false;
    coroutine->status = LUA_OK;
    coroutine->base = frame;
    coroutine->hiddenSlots = 0;
    return endFrameWith(coroutine, coroutine->top, coroutine->top, base + kept, base + arguments);
}

int create(lua_State* L) {
    const Value body = functionArgument(L, 1);
    lua_State* coroutine = lua_newthread(L);
    touch(L, coroutine);
    push(coroutine, body);
    return 1;
}

int wrap(lua_State* L) {
    create(L);
    const Export resumer{nullptr, enter<Style::Wrap>, afterStop<Style::Wrap>};
    return results(L, Value::of(newFunction(L, resumer, {L->top[-1]})));
}

int yield(lua_State* L) {
    return suspend(L, LUA_YIELD, argumentCount(L));
}

int status(lua_State* L) {
    return results(L, Value::of(newString(L, statusName(L, threadArgument(L)))));
}

int running(lua_State* L) {
    return results(L, L == L->global->mainThread ? Value::nil() : Value::of(L));
}

int canYield(lua_State* L) {
    return results(L, Value::boolean(isYieldable(L)));
}

int close(lua_State* L) {
    lua_State* coroutine = threadArgument(L);
    const int state = lua_costatus(L, coroutine);
    if (state == LUA_CORUN || state == LUA_CONOR)
        luaL_error(L, "cannot close %s coroutine", statusName(L, coroutine));
    const Value error = argumentCount(coroutine) != 0 ? coroutine->top[-1] : Value::nil();
    const int count = state == LUA_COERR ? results(L, Value::boolean(false), error)
                                         : results(L, Value::boolean(true));
    lua_resetthread(coroutine);
    return count;
}

constexpr Export kExports[] = {
    {"close", close},
    {"create", create},
    {"isyieldable", canYield},
    {"resume", enter<Style::Resume>, afterStop<Style::Resume>},
    {"running", running},
    {"status", status},
    {"wrap", wrap},
    {"yield", yield},
};

} // namespace

// Only the library's own closures have these continuations.
lua_State* switchInto(lua_State* L, Closure* closure, int arguments) noexcept {
    const lua_Continuation continuation = closure->host().continuation;
    const bool isWrap = continuation == afterStop<Style::Wrap>;
    lua_State* coroutine = nullptr;
    if (isWrap)
        coroutine = closure->hostUpvalues()[0].as<lua_State>();
    else if (continuation == afterStop<Style::Resume> && arguments != 0)
        coroutine = objectOf<lua_State>(*L->base);
    if (coroutine == nullptr || coroutine->status != LUA_YIELD)
        return nullptr;
    return switchTo(L, coroutine, isWrap ? 0 : 1, arguments);
}

lua_State* switchBack(lua_State* L) noexcept {
    lua_State* const from = L->outer;
    Value* const first = from->top;
    const Value* const end = L->top;
    const ptrdiff_t count = end - L->base;
    if (L->status != LUA_YIELD || L->global->callbacks.postresume != nullptr ||
        count >= LUA_MINSTACK || from->stackEnd - first <= count)
        return nullptr;
    L->hostCalls = L->yieldableCalls = 0;
    stopRunning(L);
    L->top = L->base;
    Value* to = first;
    if (closureAt(from->base)->host().continuation == afterStop<Style::Resume>)
        *to++ = Value::boolean(true);
    return endFrameWith(from, first, to, L->base, end);
}

} // namespace kalua::vm::lib

int luaopen_coroutine(lua_State* L) {
    KALUA_ENTER(luaopen_coroutine, L);
    kalua::vm::lib::openLibrary(L, LUA_COLIBNAME, kalua::vm::lib::kExports);
    return 1;
}
