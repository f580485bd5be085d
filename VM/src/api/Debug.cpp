// Looking at the functions on a call stack, and at their variables.
#include "api/Text.h"

#include <algorithm>
#include <utility>

using namespace kalua::vm;
using namespace kalua::vm::api;

namespace {

/// The debug level from which a function has the names of its variables.
constexpr uint8_t kVariableNamesLevel = 2;
/// A long `lua_debugtrace` keeps this many frames at each end.
constexpr int kTraceEnds = 10;

/// Where a variable's value is kept, or nowhere if `name` is null.
struct Variable {
    const char* name = nullptr;
    Object* owner = nullptr;
    Value* place = nullptr;

    /// Looks through the cell, if `slot` holds one.
    static Variable in(Object* owner, Value* slot, const char* name) {
        auto* cell = objectOf<Cell>(*slot);
        return cell != nullptr ? Variable{name, cell, &cell->value} : Variable{name, owner, slot};
    }

    const char* pushTo(lua_State* L) const {
        if (name != nullptr)
            push(L, *place);
        return name;
    }

    void assign(lua_State* L, Value value) const {
        noteChange(*L->global);
        if (owner->kind == Kind::Closure)
            return setCapture(L, static_cast<Closure*>(owner), place, value);
        *place = value;
        L->markedIn = 0; // the frame may lie below any stamp
        touch(L, owner);
    }
};

/// Only the interpreter keeps variables in their registers.
std::optional<Frame> interpretedFrame(lua_State* L, int level) {
    std::optional<Frame> frame = Frame::atLevel(L, level);
    if (frame && frame->isLuau() && frame->nativeAddress == nullptr && frame->instruction >= 0)
        return frame;
    return std::nullopt;
}

Variable findArgument(lua_State* L, int level, int n) {
    const std::optional<Frame> frame = interpretedFrame(L, level);
    if (!frame || n < 1)
        return {};
    const Proto* proto = frame->closure->proto;
    if (n <= proto->parameterCount)
        return Variable::in(L, frame->base + n - 1, "");
    if (!proto->isVararg)
        return {};
    const std::span<Value> extra = varargsAt(frame->base, proto);
    const auto position = static_cast<size_t>(n - proto->parameterCount - 1);
    return position < extra.size() ? Variable::in(L, &extra[position], "") : Variable{};
}

Variable findLocal(lua_State* L, int level, int n) {
    const std::optional<Frame> frame = interpretedFrame(L, level);
    if (!frame || frame->closure->proto->debugLevel < kVariableNamesLevel)
        return {};
    const auto instruction = static_cast<uint32_t>(frame->instruction);
    for (const LocalVariable& local : frame->closure->proto->locals)
        if (local.begin <= instruction && instruction < local.end && --n == 0)
            return Variable::in(L, frame->base + local.reg, local.name->bytes);
    return {};
}

Variable findUpvalue(lua_State* L, int function, int n) {
    const Value value = peek(L, function);
    if (!value.isFunction())
        return {};
    Closure* closure = value.asClosure();
    const auto position = static_cast<uint32_t>(n - 1);
    if (position >= closure->upvalueCount)
        return {};
    if (closure->isHost())
        return Variable::in(closure, closure->hostUpvalues() + position, "");
    const Proto* proto = closure->proto;
    const bool hasNames = proto->debugLevel >= kVariableNamesLevel;
    return Variable::in(closure, closure->upvalues() + position,
                        hasNames ? proto->upvalueNames[position]->bytes : "");
}

void fillSource(const Closure* closure, lua_Debug& info) {
    if (closure->isHost()) {
        info.what = "C";
        info.source = "=[C]";
        info.short_src = "[C]";
        info.linedefined = -1;
        return;
    }
    const Proto* proto = closure->proto;
    info.what = "Lua";
    info.source = proto->source->bytes;
    const std::string_view name = proto->source->view();
    // Nearly always it is all of the name but its first byte.
    if (name.size() <= LUA_IDSIZE && (name.starts_with('@') || name.starts_with('='))) {
        info.short_src = proto->source->bytes + 1;
    } else {
        info.ssbuf[shortSource(name).copy(info.ssbuf, LUA_IDSIZE - 1)] = '\0';
        info.short_src = info.ssbuf;
    }
    info.linedefined = proto->line;
}

void fillInfo(Closure* closure, int line, char letter, lua_Debug& info) {
    const Proto* proto = closure->proto;
    const bool isHost = closure->isHost();
    switch (letter) {
    case 'n': info.name = nameOf(closure); break;
    case 's': fillSource(closure, info); break;
    case 'l': info.currentline = line; break;
    case 'p':
        info.protoid = isHost ? 0 : proto->id;
        info.bytecodeid = isHost ? -1 : proto->indexInModule;
        break;
    case 'u': info.nupvals = static_cast<unsigned char>(closure->upvalueCount); break;
    case 'a':
        info.nparams = isHost ? 0 : proto->parameterCount;
        info.isvararg = static_cast<char>(isHost || proto->isVararg);
        break;
    default: break;
    }
}

/// While this lives, a suspended thread looks as if it had called out to the host.
class Wakening {
public:
    explicit Wakening(lua_State* thread)
        : L(thread), height_(thread->top - thread->stack),
          hiddenSlots_(std::exchange(thread->hiddenSlots, 0)),
          status_(std::exchange(thread->status, LUA_OK)) {
        L->base -= hiddenSlots_;
    }
    Wakening(const Wakening&) = delete;
    Wakening& operator=(const Wakening&) = delete;

    ~Wakening() {
        L->base += hiddenSlots_;
        L->top = L->stack + height_;
        L->hiddenSlots = hiddenSlots_;
        L->status = status_;
    }

private:
    lua_State* L;
    ptrdiff_t height_;
    uint32_t hiddenSlots_;
    uint8_t status_;
};

} // namespace

int lua_stackdepth(lua_State* L) {
    KALUA_ENTER(lua_stackdepth, L);
    int depth = 0;
    for (Frame frame = Frame::top(L); !frame.isBottom(); frame.ascend(L))
        ++depth;
    return depth;
}

int lua_getinfo(lua_State* L, int level, const char* what, lua_Debug* info) {
    KALUA_ENTER(lua_getinfo, L, level, what, info);
    Closure* closure = nullptr;
    int line = -1;
    if (level < 0) {
        if (-level > lua_gettop(L) || !L->top[level].isFunction())
            return 0;
        closure = L->top[level].asClosure();
        line = closure->isHost() ? -1 : closure->proto->line;
    } else if (const std::optional<Frame> frame = Frame::atLevel(L, level)) {
        closure = frame->closure;
        line = frame->line();
    } else {
        return 0;
    }

    const std::string_view letters = what;
    for (const char letter : letters)
        fillInfo(closure, line, letter, *info);
    if (letters.find('f') != std::string_view::npos)
        push(L, Value::of(closure));
    return 1;
}

const char* lua_debugtrace(lua_State* L) {
    KALUA_ENTER(lua_debugtrace, L);
    const int omitted = lua_stackdepth(L) - 2 * kTraceEnds;
    std::string& text = apiOf(*L->global).debugTrace;
    text.clear();
    int level = 0;
    for (Frame frame = Frame::top(L); !frame.isBottom(); frame.ascend(L), ++level)
        if (level < kTraceEnds || level >= kTraceEnds + omitted)
            describe(text, frame);
        else if (level == kTraceEnds)
            text.append("... (+").append(std::to_string(omitted)).append(" frames)\n");
    return text.c_str();
}

int lua_getargument(lua_State* L, int level, int n) {
    KALUA_ENTER(lua_getargument, L, level, n);
    return findArgument(L, level, n).pushTo(L) != nullptr;
}

const char* lua_getlocal(lua_State* L, int level, int n) {
    KALUA_ENTER(lua_getlocal, L, level, n);
    return findLocal(L, level, n).pushTo(L);
}

const char* lua_setlocal(lua_State* L, int level, int n) {
    KALUA_ENTER(lua_setlocal, L, level, n);
    const Variable local = findLocal(L, level, n);
    const Value value = pop(L);
    if (local.name != nullptr)
        local.assign(L, value);
    return local.name;
}

const char* lua_getupvalue(lua_State* L, int function, int n) {
    KALUA_ENTER(lua_getupvalue, L, function, n);
    return findUpvalue(L, function, n).pushTo(L);
}

const char* lua_setupvalue(lua_State* L, int function, int n) {
    KALUA_ENTER(lua_setupvalue, L, function, n);
    const Variable upvalue = findUpvalue(L, function, n);
    if (upvalue.name != nullptr)
        upvalue.assign(L, pop(L));
    return upvalue.name;
}

int lua_hascustomexecution(lua_State* L, int level) {
    KALUA_ENTER(lua_hascustomexecution, L, level);
    const std::optional<Frame> frame = Frame::atLevel(L, level);
    return frame && frame->closure->proto->tier == Tier::Native;
}

int lua_incustomexecution(lua_State* L, int level) {
    KALUA_ENTER(lua_incustomexecution, L, level);
    const std::optional<Frame> frame = Frame::atLevel(L, level);
    return frame && frame->isLuau() && frame->nativeAddress != nullptr;
}

void lua_callhook(lua_State* L, lua_Hook hook, void* userdata) {
    KALUA_ENTER(lua_callhook, L, hook, userdata);
    const Frame top = Frame::top(L);
    lua_Debug info{};
    info.currentline = top.line();
    info.userdata = userdata;
    const Wakening wakening(L);
    callForeign(hook, L, &info);
}
