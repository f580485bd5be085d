// Errors and exceptions on their way through C++ frames. Each form has a state of its own, since
// upstream promises nothing of one that a host's exception has crossed, except that it closes.
#include "Call.h"

#include <stdexcept>

namespace {

/// Ways for a script to reach `f()`.
constexpr std::string_view kRoutes[] = {
    "f()",
    "local _ = setmetatable({}, { __index = function() f() end }).x",
    "local _ = setmetatable({}, { __add = function() f() end }) + 1",
    "for _ in function() f() end do end",
    "table.sort({ 1, 2 }, function() f() end)",
    "string.gsub('a', 'a', function() f() end)",
};
constexpr std::string_view kCatchingRoutes[] = {
    "pcall(f)",
    "pcall(function() f() end)",
    "xpcall(f, tostring)",
    "coroutine.resume(coroutine.create(f))",
    "pcall(coroutine.wrap(function() pcall(f) end))",
};

/// Pushes a function that takes `f`, and reaches it often enough to get hot.
void pushCaller(lua_State* L, std::string_view route, Report& report) {
    loadChunk(L, join("local f = ... for _ = 1, 60 do ", route, " end"), report);
}

struct HostException {};

int throwAtLast(lua_State* L) {
    if (--*static_cast<int*>(lua_callbacks(L)->userdata) == 0)
        throw HostException();
    return 0;
}

void throwThrough(Call& call) {
    const std::string_view route =
        call.random.oneIn(2) ? call.random.among(kRoutes) : call.random.among(kCatchingRoutes);
    int calls = call.random.between(1, 50);
    const bool resumes = call.random.oneIn(2);
    call.say("the host throws its own type in call ", calls, " of `", route, "`, under ",
             resumes ? "lua_resume" : "lua_pcall");
    Memory memory;
    lua_State* L = openState(call.stage.tier, memory);
    lua_callbacks(L)->userdata = &calls;
    lua_State* thread = lua_newthread(L);
    pushCaller(thread, route, call.stage.report);
    lua_pushcfunction(thread, throwAtLast, "throwAtLast");
    bool hasArrived = false;
    try {
        resumes ? lua_resume(thread, nullptr, 1) : lua_pcall(thread, 1, 0, 0);
    } catch (const HostException&) {
        hasArrived = true;
    }
    call.require(hasArrived, "a host's exception does not reach the host");
    closeState(L, memory, call.stage.report);
}

/// Statements that raise an error, and a part of what `describeError` makes of it.
struct Raise {
    std::string_view statement;
    std::string_view mark;
};
constexpr Raise kRaises[] = {
    {"error('plain')", "plain"},
    {"error(string.rep('long', 30), 0)", "longlong"},
    {"error({ 'in ' .. tostring(#{ ... }) })", "in 0"},
    {"local _ = (nil :: any).field", "attempt to index nil"},
    {"string.rep()", "missing argument"},
    {"error(12.5, 0)", "12.5"},
};

std::string describeError(lua_State* L) {
    if (lua_istable(L, -1))
        lua_rawgeti(L, -1, 1);
    return lua_isstring(L, -1) != 0 ? lua_tostring(L, -1) : luaL_typename(L, -1);
}

/// What a host's destructor does while an error unwinds it.
struct Cleanup {
    enum class Kind { ProtectedCall, Resume, Collection };

    Call& call;
    Kind kind;
    Raise inner;

    void run(lua_State* L) const {
        lua_checkstack(L, LUA_MINSTACK);
        const int top = lua_gettop(L);
        lua_State* thread = kind == Kind::Resume ? lua_newthread(L) : L;
        if (kind != Kind::Collection) {
            loadChunk(thread, inner.statement, call.stage.report);
            const int status = thread == L ? lua_pcall(L, 0, 0, 0) : lua_resume(thread, L, 0);
            const std::string error = describeError(thread);
            call.require(status == LUA_ERRRUN && error.find(inner.mark) != std::string::npos,
                         "an error raised during unwinding is lost", error);
        }
        lua_settop(L, top);
        lua_gc(L, LUA_GCCOLLECT, 0);
    }
};

int callWithCleanup(lua_State* L) {
    struct Guard {
        lua_State* L;
        ~Guard() { static_cast<Cleanup*>(lua_callbacks(L)->userdata)->run(L); }
    } const guard{L};
    lua_call(L, 1, 0);
    return 0;
}

void raiseWhileUnwinding(Call& call) {
    constexpr const char* kKinds[] = {"lua_pcall of `", "lua_resume of `", "lua_gc, and not `"};
    const Raise outer = call.random.among(kRaises);
    const std::string_view route = call.random.among(kRoutes);
    const int kind = call.random.below(std::size(kKinds));
    Cleanup cleanup{call, static_cast<Cleanup::Kind>(kind), call.random.among(kRaises)};
    call.say("`", outer.statement, "` under `", route, "` unwinds a destructor that makes a ",
             kKinds[kind], cleanup.inner.statement, "`");
    Memory memory;
    lua_State* L = openState(call.stage.tier, memory);
    lua_callbacks(L)->userdata = &cleanup;
    lua_pushcfunction(L, callWithCleanup, "callWithCleanup");
    pushCaller(L, route, call.stage.report);
    loadChunk(L,
              join("calls = (calls or 0) + 1 if calls == ", call.random.between(1, 50), " then ",
                   outer.statement, " end"),
              call.stage.report);
    const int status = lua_pcall(L, 2, 0, 0);
    const std::string error = describeError(L);
    call.require(status == LUA_ERRRUN && error.find(outer.mark) != std::string::npos,
                 "an error is changed by calls made while it unwinds", error);
    checkHeap(L, call.stage.report);
    closeState(L, memory, call.stage.report);
}

int throwStandard(lua_State*) {
    throw std::runtime_error("standard");
}

int raiseArgument(lua_State* L) {
    lua_error(L);
}

int wrapError(lua_State* L) {
    lua_createtable(L, 1, 0);
    lua_pushvalue(L, 1);
    lua_rawseti(L, -2, 1);
    return 1;
}

/// This one uses the sequence's state, whose loop must go on unharmed.
void catchError(Call& call) {
    lua_State* L = call.L;
    const bool isStandard = call.random.oneIn(3);
    const bool hasHandler = call.random.oneIn(2);
    lua_pushcfunction(L, wrapError, "wrapError");
    const int handler = lua_gettop(L);
    const std::string value = call.pushValue();
    call.say("lua_pcall", hasHandler ? " with a handler" : "", " of a function that raises ",
             isStandard ? "a std::exception" : value);
    lua_pushcfunction(L, isStandard ? throwStandard : raiseArgument, "raise");
    lua_pushvalue(L, -2);
    const int status = lua_pcall(L, 1, 0, hasHandler ? handler : 0);
    call.require(status == LUA_ERRRUN && lua_gettop(L) == handler + 2, "an error is not caught");
    if (hasHandler) {
        call.require(lua_istable(L, -1), "a handler is not called");
        lua_rawgeti(L, -1, 1);
    }
    call.require(isStandard ? call.show() == "\"standard\"" : lua_rawequal(L, -1, handler + 1) != 0,
                 "an error arrives as another value", call.show());
}

constexpr Form kForms[] = {
    {throwThrough, 2, Form::kNeedsIdleState},
    {raiseWhileUnwinding, 2, Form::kNeedsIdleState},
    {catchError, 2},
};

} // namespace

std::span<const Form> errorForms() {
    return kForms;
}
