-- `..` on a table whose `__concat` may be inlined.

local ROUNDS, LATE = 500, 450

local function describe(value)
    return if type(value) == "table" then value.name else `{type(value)}:{value}`
end
local Named = {}
function Named.__concat(a, b) return `{describe(a)}+{describe(b)}` end
local Other = { __concat = function() return "other" end }
local object = setmetatable({ name = "object" }, Named)
local other = setmetatable({ name = "other" }, Other)
local plain = { name = "plain" }

-- Each case has a `..` of its own, which has met only `a` and `b` before.
local function after(a, b, lateA, lateB, wanted)
    local join = loadstring("local a, b = ... return a .. b")
    local usual = Named.__concat(a, b)
    for _ = 1, LATE do
        assert(join(a, b) == usual)
    end
    for _ = 1, 12 do
        local succeeded, result = pcall(join, lateA, lateB)
        assert(if succeeded then result == wanted else result:sub(-#wanted) == wanted)
    end
    assert(join(a, b) == usual)
end
after(object, "x", object, 1.5, "object+number:1.5")
after(object, "x", object, nil, "object+nil:nil")
after(object, "x", object, other, "object+other")
after(object, "x", other, object, "other")
after(object, "x", plain, object, "plain+object")
after(object, "x", "a", 1, "a1")
after(object, "x", plain, "x", "attempt to concatenate table with string")
after("x", object, 7, object, "number:7+object")
after(7, object, true, object, "boolean:true+object")
after("x", object, other, object, "other")
after("x", object, "x", other, "other")
after("x", object, "x", "y", "xy")
after(7, object, 7, plain, "attempt to concatenate number with table")

-- Operands that are never allocated, a result that replaces one, and longer chains.
local Rope = {}
local function rope(size) return setmetatable({ size = size }, Rope) end
local function sizeOf(part) return if type(part) == "table" then part.size else #part end
function Rope.__concat(a, b) return rope(sizeOf(a) + sizeOf(b)), "dropped" end
local function build(size)
    local whole = rope(size) .. "ab"
    whole ..= rope(1)
    whole = "abc" .. whole
    return (whole .. "a" .. "b" .. whole).size
end
for round = 1, ROUNDS do
    local size = if round < LATE then round else round + 0.25
    assert(build(size) == 2 * (size + 6) + 2)
end

-- The handler does something new, and then is replaced and removed.
local Moody = {}
function Moody.__concat(_, mood)
    if mood == "fail" then
        error("failed", 2)
    elseif mood == "yield" then
        coroutine.yield()
    elseif mood == "caller" then
        return debug.info(2, "n")
    elseif mood == "none" then
        return
    end
    return mood
end
local moody = setmetatable({}, Moody)
local function ask(mood) return moody .. mood end
for _ = 1, LATE do
    assert(ask("calm") == "calm")
end
for _ = 1, 12 do
    assert(ask("none") == nil and ask("caller") == "ask")
    assert(select(2, pcall(ask, "fail")):find(`:{debug.info(ask, "l")}: failed$`))
    assert(select(2, coroutine.resume(coroutine.create(ask), "yield")):find("attempt to yield"))
end
Moody.__concat = rawequal
assert(ask(moody) == true and ask("calm") == false)
Moody.__concat = nil
assert(select(2, pcall(ask, "calm")):find("attempt to concatenate table with string"))

-- Inlined handlers count towards the limit on nested ones.
local depth = 0
local nested = setmetatable({}, {
    __concat = function(self, n)
        depth += 1
        return if n == 0 then depth else self .. n - 1
    end,
})
local function nest(n)
    depth = 0
    return nested .. n
end
assert(not pcall(nest, -1))
local limit = depth
for round = 1, ROUNDS do
    assert(nest(round % 3) == round % 3 + 1)
end
assert(select(2, pcall(nest, -1)):find("stack overflow") and depth == limit)
