#include "Script.h"

#include "Report.h"

namespace {

// No function here has an effect, since an interrupt can make a call happen once more or less.
constexpr std::string_view kPrelude = R"(local proxy = ...
local Base = { y = 20 }
Base.__index = Base
function Base:inherited() return self.x + 1 end
local Class = setmetatable({ z = 30 }, Base)
Class.__index = Class
function Class:method() return self.x * 2 end
local A = setmetatable({ x = 1, count = 0 }, Class)
local B = { x = 2, y = 3.5 }
local list, sparse = { 10, 20, 30, 40, 50, 60, 70, 80 }, table.create(16)
sparse[1], sparse[2], sparse[5], sparse[100] = 1, 2, 5, 100
local map = { [true] = 1, [2.5] = 2, [B] = 3, [vector.one] = 4 }
local stack, ring, bytes = {}, table.create(8, 0), buffer.create(16)
local fixed, varying, text, vec, wide, flag, nothing = #list, 0, "te" .. #list, vector.one, 0, true
varying, wide, flag, nothing = 7, integer.lshift(integer.create(3), integer.create(55)), false, nil
local function helper(x) return if type(x) == "number" then x + fixed else fixed end
local function getVarying() return varying end
local function getGlobal() return global end
local function absolute(x) return math.abs(x) end
local function outer(x) return helper(x) end
local function constant() return 42 end
local function second(_, x) return x end
local Meta = { __index = Base, __call = constant, __add = constant, __len = constant,
    __unm = constant, __concat = constant, __lt = constant, __eq = constant, __newindex = second }
local wrapped = setmetatable({}, Meta)
global = 5
function globalFunction() return 6 end
local shared = { A = A, B = B, Base = Base, Class = Class, Meta = Meta, wrapped = wrapped,
    list = list, sparse = sparse, map = map, stack = stack, bytes = bytes, proxy = proxy,
    helper = helper, getVarying = getVarying, getGlobal = getGlobal, absolute = absolute,
    outer = outer, constant = constant, second = second, math = math, string = string, _G = _G,
    stringMeta = getmetatable(""), ring = ring }
local loops = {}
)";

constexpr auto kPrivate = Probe::Effect::Private;
constexpr auto kShared = Probe::Effect::Shared;

constexpr Probe kProbes[] = {
    {"value = A.x"},
    {"value = A.x + B.y"},
    {"value = A.y -- Class Base __index"},
    {"value = A.z -- Class __index"},
    {"value = B.z -- __index"},
    {"value = A:method() -- Class x __index"},
    {"value = A:inherited() -- Class Base x __index"},
    {"value = Class.method(B) -- x"},
    {"B.x = 9 value = B.x -- __newindex"},
    {"A.z = 9 value = rawget(A, 'z') -- Class __newindex"},
    {"B.y = nil value = B.y"},
    {"list[3] = 9 value = list[3]"},
    {"value = list[2] + list[8]"},
    {"value = #list -- __len"},
    {"value = list[#list]"},
    {"value = rawlen(sparse) + (sparse[5] or 0)"},
    {"value = sparse[3] or sparse[100]"},
    {"value = map[true] or map[2.5] or map[B]"},
    {"value = select('#', table.unpack(list, 1, 8)) + list[1]"},
    // Once globals are cleared and nil can be called, this would never end by itself.
    {"value = 0 for _, item in ipairs(list) do value += 1 if value > 999 then break end end"},
    {"value = 0 for index = 1, 8 do value += list[index] or 0 end"},
    {"value = 0 for key in B do value += 1 if value > 9 then break end end -- __iter __call x z"},
    {"value = next(B) -- x y"},
    {"value = table.isfrozen(B)"},
    {"value = getmetatable(A) == Class -- __metatable"},
    {"value = getmetatable(B) -- __metatable"},
    {"value = A == B -- Class Meta __eq"},
    {"value = wrapped + 1 -- Meta __add constant"},
    {"value = -wrapped + #wrapped -- Meta __unm __len constant"},
    {"value = wrapped(1) -- Meta __call constant"},
    {"value = wrapped < wrapped -- Meta __lt"},
    {"value = wrapped .. 'a' -- Meta __concat"},
    {"wrapped.x = 1 value = wrapped.x -- Meta Base __newindex __index"},
    {"value = setmetatable({ x = 4 }, Class):method() -- __index"},
    {"value = setmetatable({}, Meta).y -- Base __index"},
    {"value = setmetatable({}, { __index = B }).x"},
    {"value = fixed -- loop"},
    {"value = varying + 1 -- loop getVarying"},
    {"value = helper(1) -- loop"},
    {"value = outer(1) -- helper"},
    {"value = getVarying()"},
    {"value = (function() return fixed + varying end)() -- loop"},
    {"value = select(2, pcall(helper, 1))"},
    {"value = global -- _G loop"},
    {"value = getGlobal() -- _G global"},
    {"value = globalFunction() -- _G loop"},
    {"value = (function() return global end)() -- _G loop"},
    {"value = math.abs(-3) -- _G loop"},
    {"value = absolute(-3) -- _G math abs"},
    {"value = math.pi -- _G loop"},
    {"value = type(B.x) -- _G loop"},
    {"value = text:len() -- string stringMeta __index __namecall"},
    {"value = ('abc'):byte(2) -- string stringMeta __index __namecall"},
    {"value = text.y -- string stringMeta __index"},
    {"value = string.len(text) -- _G loop"},
    {"value = getmetatable(text) -- string stringMeta __metatable"},
    {"value = vec.x + vec.y -- vector Meta __index"},
    {"value = vec:inherited() -- vector Meta Base __index __namecall"},
    {"value = vec * 2 + vec -- vector loop __add"},
    {"value = integer.add(wide, wide) -- loop"},
    {"value = wide.y -- integer Meta Base __index"},
    {"value = fixed.y -- number Meta Base __index"},
    {"value = #varying -- number Meta __len"},
    {"value = getmetatable(fixed) -- number Meta __metatable"},
    {"value = tostring(fixed) -- number Meta __tostring"},
    {"value = `{flag}{text}` -- boolean string stringMeta Meta __tostring"},
    {"value = getmetatable(vec) or getmetatable(nothing) -- vector nil Meta __metatable"},
    {"value = text + 1 -- string stringMeta __add"},
    {"value = #text .. text:upper() -- string stringMeta __len __index __namecall"},
    {"value = flag + 1 -- boolean Meta __add"},
    {"value = nothing.y -- nil Meta Base __index"},
    {"value = nothing() -- nil Meta __call"},
    {"value = helper.y -- function Meta Base __index"},
    {"value = bytes.y -- buffer Meta Base __index"},
    {"value = buffer.readu8(bytes, 3)"},
    {"value = proxy.y -- Meta Base __index"},
    {"value = proxy:method() -- Meta Base __index __namecall"},
    {"value = proxy + #proxy -- Meta __add __len"},
    {"value = typeof(proxy) -- Meta __type"},
    {"proxy.x = 1 value = -proxy -- Meta __newindex __unm"},
    {"value = A[text] or A['x' .. ''] or B[text] -- Class Base x __index"},
    {"value = select('#', table.unpack(ring)) + math.max(0, unpack(list)) -- _G loop"},
    {"value = typeof(fixed) .. typeof(vec) -- number vector Meta __type"},

    {"stack[#stack + 1] = i value = #stack", kPrivate},
    {"table.insert(stack, i) if i % 3 == 0 then value = table.remove(stack) end", kPrivate},
    {"if i % 7 < 4 then stack[#stack + 1] = i elseif #stack > 0 then stack[#stack] = nil end "
     "value = #stack",
     kPrivate},
    {"for index = 1, 6 do stack[index] = i end for index = #stack, 3, -1 do stack[index] = nil end "
     "value = (value or 0) + #stack",
     kPrivate},
    {"for index = #stack, 1, -1 do stack[index] = nil end for index = 1, i % 9 do "
     "stack[index] = index end value = (value or 0) + #stack",
     kPrivate},
    {"if i % 20 == 0 then table.clear(stack) end table.insert(stack, { i }) value = #stack",
     kPrivate},
    {"stack.count = (stack.count or 0) + 1 stack[-(i % 5)] = i value = stack.count", kPrivate},
    {"value = 0 for key, item in stack do stack[key] = item value += 1 if value > 9 then break end "
     "end",
     kPrivate},

    {"ring[8] = if i % 2 == 0 then i else nil value = (value or 0) + (ring[8] or 0)", kPrivate},
    {"local slot = i % 8 + 1 value = (value or 0) + (ring[slot] or 0) "
     "ring[slot] = if i % 16 < 8 then i else nil",
     kPrivate},
    {"for slot = 1, 8 do ring[slot] = nil end for slot = 8, 1, -1 do ring[slot] = i end "
     "value = (value or 0) + ring[i % 8 + 1]",
     kPrivate},
    {"for slot = 1, 8 do ring[slot] = i end value = (value or 0) + #ring "
     "for slot = 8, i % 8 + 1, -1 do ring[slot] = nil end",
     kPrivate},

    {"A.count += 1 value = A.count", kShared},
    {"varying += 1 value = getVarying() -- loop", kShared},
    {"global += 1 value = getGlobal() -- _G loop", kShared},
    {"list[#list + 1] = i value = table.remove(list, 1)", kShared},
    {"sparse[i % 12] = if i % 5 == 0 then nil else i value = #sparse", kShared},
    {"B.z = if i % 2 == 0 then i else nil value = next(B, 'y') -- x", kShared},
    {"value = (value or 0) + (tonumber(A.x) or 0) + helper(i)", kShared},
    {"B.x = { i } value = B.x[1]", kShared},
};

} // namespace

std::span<const Probe> allProbes() {
    return kProbes;
}

std::string sourceOf(const Loop& loop) {
    const std::string_view body = loop.probe->body.substr(0, loop.probe->body.find(" --"));
    switch (loop.kind) {
    case Loop::Kind::For: return join("for i = 1, n do ", body, " end");
    case Loop::Kind::While: return join("local i = 0 while i < n do i += 1 ", body, " end");
    case Loop::Kind::Waits:
        return join("repeat n -= 1 local seen = signal.done ", body, " until seen and n <= 0");
    case Loop::Kind::Calls: return join("for i = 1, n do host(i) ", body, " end");
    case Loop::Kind::CallsOnce:
        return join("for i = 1, n do if i == n - 3 then host(i) end ", body, " end");
    }
    return "";
}

std::string scriptFor(std::span<const Loop> loops) {
    std::string script(kPrelude);
    for (const Loop& loop : loops) {
        script += "loops[#loops + 1] = function(n, host, signal";
        if (loop.takesObjects)
            for (const char* name : kLoopObjects)
                script += join(", ", name);
        script += join(") local value ", sourceOf(loop), " return value end\n");
    }
    return script + "return shared, loops";
}
