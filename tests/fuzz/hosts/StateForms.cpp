// Calls, threads and debug information.
#include "Call.h"

namespace {

void callFunction(Call& call) {
    lua_State* L = call.L;
    const int base = lua_gettop(L);
    const std::string function = call.pushValue(LUA_TFUNCTION);
    const std::string argument = call.pushValue(LUA_TNUMBER);
    const int results = call.random.between(LUA_MULTRET, 3);
    call.say("lua_pcall(", function, ", ", argument, ") for ", results, " results");
    const int status = lua_pcall(L, 1, results, 0);
    call.answer("status ", status);
    for (int index = base + 1; index <= lua_gettop(L); ++index)
        call.answer(call.show(index));
    call.require(results == LUA_MULTRET || lua_gettop(L) - base == (status == LUA_OK ? results : 1),
                 "a call leaves the wrong number of values");
}

constexpr std::string_view kCoroutine = R"(
    local f, total = ..., 0
    for round = 1, 6 do
        local box = { round }
        for i = 1, 20 do total += i end
        local _, given = pcall(coroutine.yield, total, pcall(f, round))
        total += box[1] + (tonumber(given) or 0)
    end
    return total)";

void driveThread(Call& call) {
    lua_State* L = call.L;
    lua_State* thread = lua_newthread(L);
    loadChunk(L, kCoroutine, call.stage.report);
    for (int life = call.random.between(1, 2); life > 0; --life) {
        lua_xpush(L, thread, -1);
        call.say("lua_resume of a thread that calls ", call.pushValue(LUA_TFUNCTION));
        lua_xmove(L, thread, 1);
        int status = lua_resume(thread, L, 1);
        for (int resumes = call.random.below(8); status == LUA_YIELD && resumes > 0; --resumes) {
            call.answer(call.stage.show(thread, 1), " ", call.stage.show(thread, -1));
            lua_settop(thread, 0);
            lua_pushinteger(thread, resumes);
            status = call.random.oneIn(4) ? lua_resumeerror(thread, L) : lua_resume(thread, L, 1);
        }
        call.answer("status ", status, " ", lua_costatus(L, thread));
        lua_resetthread(thread);
        call.require(lua_isthreadreset(thread) != 0 && lua_gettop(thread) == 0,
                     "a thread that was reset is not empty");
    }
}

void inspectFrames(Call& call) {
    lua_State* L = call.L;
    call.say("lua_getinfo, lua_getlocal and lua_getargument at each level");
    std::string frames;
    lua_Debug info;
    int level = 0;
    for (const int top = lua_gettop(L); lua_getinfo(L, level, "slnuaf", &info) != 0; ++level) {
        frames += join(call.show(), " ", info.what, ":", info.currentline, " ", +info.nparams, " ");
        // Native frames show no variables, so these cannot be compared.
        lua_getlocal(L, level, 1);
        lua_getargument(L, level, 1);
        lua_settop(L, top);
    }
    call.require(level == lua_stackdepth(L), "lua_stackdepth and lua_getinfo disagree");
    if (call.stage.isAtFixedPlace())
        call.answer(frames);
}

void traceBack(Call& call) {
    call.say("lua_debugtrace, luaL_traceback and luaL_where");
    lua_pushstring(call.L, lua_debugtrace(call.L));
    luaL_traceback(call.L, call.L, "here", 0);
    luaL_where(call.L, 1);
    if (call.stage.isAtFixedPlace())
        call.answer(call.show(-3), " ", call.show(-2), " ", call.show(-1));
}

/// With no callback to stop at, neither may change a result.
void debugFunction(Call& call) {
    const std::string function = call.pushFunction();
    const int isOn = call.random.below(2);
    if (call.random.oneIn(2)) {
        call.say("lua_breakpoint(", function, ", ", isOn, ")");
        lua_breakpoint(call.L, -1, 1, isOn);
    } else {
        call.say("lua_singlestep(the loop's thread, ", isOn, ")");
        call.stage.pushShared(call.L, "thread");
        lua_singlestep(lua_tothread(call.L, -1), isOn);
    }
}

int callThrough(lua_State* L) {
    lua_call(L, lua_gettop(L) - 1, 1);
    return 1;
}

/// Ways for `descend(n)` to call itself.
constexpr std::string_view kDescents[] = {
    "through(descend, n)",
    "assert(pcall(descend, n))",
    "assert(xpcall(descend, tostring, n))",
    "coroutine.wrap(descend)(n)",
    "local _ = object[n]",
    "local _ = setmetatable({ n = n }, byField).missing",
    "object[n] = true",
    "local _ = object + n",
    "local _ = object .. n",
    "object(n)",
    "local _ = -setmetatable({ n = n }, byField)",
    "local _ = #setmetatable({ n = n }, byField)",
    "local _ = setmetatable({ n = n }, byField) == setmetatable({}, byField)",
    "local _ = setmetatable({ n = n }, byField) < setmetatable({}, byField)",
    "tostring(setmetatable({ n = n }, byField))",
    "for _ in function() descend(n) end do end",
    "string.gsub('a', 'a', function() descend(n) end)",
    "table.sort({ 1, 2 }, function() descend(n) end)",
};

/// The depth at which calls overflow must not depend on the tier.
void overflow(Call& call) {
    lua_State* L = call.L;
    const std::string_view even = call.random.among(kDescents);
    const std::string_view odd = call.random.oneIn(2) ? even : call.random.among(kDescents);
    call.say("recursion through `", even, "` and `", odd, "`");
    // A state of its own, since the sequence may have changed the libraries.
    Memory memory;
    lua_State* other = openState(call.stage.tier, memory);
    loadChunk(other,
              join(R"(
        local through, depth, descend = ..., 0, nil
        local function viaKey(_, n) descend(n) return 0 end
        local function viaField(self) descend(self.n) return "" end
        local object = setmetatable({}, { __index = viaKey, __newindex = viaKey, __add = viaKey,
            __concat = viaKey, __call = viaKey })
        local byField = { __index = viaField, __unm = viaField, __eq = viaField, __lt = viaField,
            __tostring = viaField, __len = function(self) descend(self.n) return 0 end }
        function descend(n)
            depth += 1
            n -= 1
            if n == 0 then return elseif n % 2 == 0 then )",
                   even, " else ", odd, R"( end
        end
        for _ = 1, 30 do descend(4) end
        depth = 0
        return pcall(descend, 1000), depth)"),
              call.stage.report);
    lua_pushcfunction(other, callThrough, "through");
    call.require(lua_pcall(other, 1, 2, 0) == LUA_OK, "shallow recursion fails");
    lua_pushinteger(L, lua_tointeger(other, -1));
    call.answer(lua_toboolean(other, -2) != 0 ? "ends" : "overflows", " at depth ", call.show());
    checkHeap(other, call.stage.report);
    closeState(other, memory, call.stage.report);
}

constexpr Form kForms[] = {
    // In a frame of its own, an error does not name the line at which an interrupt came.
    {callFunction, 3, Form::kMayRaise},
    {debugFunction, 1},
    {driveThread, 1},
    {inspectFrames, 3, Form::kReadsOnly},
    {traceBack, 2, Form::kReadsOnly},
    {overflow, 3, Form::kNeedsIdleState},
};

} // namespace

std::span<const Form> stateForms() {
    return kForms;
}
