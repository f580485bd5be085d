-- Calls that have met several functions, each of which may be inlined behind a test.

-- The first call of a driver meets all its usual callees, so that any tier knows them.
local ROUNDS, LATE = 150, 120

local function adding(amount)
    return function(n) return n + amount end
end

-- After four callees comes one that no code has seen, of each kind that can be called or not.
local strangers = {
    { function(n) return n * n end, 9 },
    { adding(100), 103 },
    { math.sign, 1 },
    { setmetatable({}, { __call = function(_, n) return n + 7 end }), 10 },
    { function(...) return select("#", ...), "more" end, 1 },
    { function() end, 0 },
    { function() error("refused", 0) end, "refused" },
    { 5, "attempt to call a number value" },
}
for _, stranger in strangers do
    local total = loadstring([[
        local callees, sum = ..., 0
        for _, callee in callees do
            sum += callee(3) or 0
        end
        return sum
    ]])
    local callees = { adding(1), function(n) return -n end, function(n) return n / 2 end }
    table.insert(callees, function(n, m) return m or n end)
    for round = 1, ROUNDS do
        callees[5] = if round > LATE then stranger[1] else adding(-3)
        local succeeded, result = pcall(total, callees)
        if round <= LATE or type(stranger[2]) == "number" then
            assert(result == 5.5 + (if round > LATE then stranger[2] else 0))
        else
            assert(not succeeded and result:find(stranger[2], 1, true))
        end
    end
end

-- Methods, of which one is replaced, and one object gets its own.
local function class(area)
    local Class = { area = area }
    Class.__index = Class
    return Class
end
local Square = class(function(self) return self.size ^ 2 end)
local Line = class(function() return 0 end)
local Strip = class(function(self, width) return self.size * width end)
local figures = {}
for size, Class in { Square, Line, Strip, Square } do
    figures[size] = setmetatable({ size = size }, Class)
end
local function areaOfAll()
    local sum = 0
    for _, figure in figures do
        sum += figure:area(2)
    end
    return sum
end
local area = 23
for round = 1, ROUNDS do
    if round == LATE then
        Line.area, area = function(self) return self.size end, area + 2
    elseif round == LATE + 10 then
        figures[1].area, area = function() return 0.5 end, area - 0.5
    end
    assert(areaOfAll() == area)
end

-- One path lets the argument escape, and the others must not see a copy of it.
local kept
local uses = {
    function(point) point.x += 1 end,
    function(point) kept = point end,
    function(point) point.y = point.x end,
}
local function useAll(x)
    for place, use in uses do
        local point = { x = x }
        use(point)
        assert(point.x == (if place == 1 then x + 1 else x))
        assert(point.y == (if place == 3 then x else nil) and (kept == point) == (place == 2))
    end
end
for round = 1, ROUNDS do
    useAll(if round < LATE then round else round + 0.5)
end

-- Loops that start at the same instruction, with other things in the same registers.
local loops = {
    function(list)
        local sum = 0
        for _, item in list do
            sum += item
        end
        return sum
    end,
    function(list)
        local sum = 0
        for step = 0.5, list[2], 0.5 do
            sum += step
        end
        return sum
    end,
    function(list)
        local sum, place, scale, last, isOdd = 0, 1, 2, vector.one, true
        while list[place] do
            sum, place, last, isOdd = sum + last.x, place + 1, last * scale, not isOdd
        end
        return if isOdd then sum else -sum
    end,
}
local function runLoops(list)
    local sum = 0
    for _, loop in loops do
        sum += loop(list)
    end
    return sum
end
for round = 1, ROUNDS do
    assert(if round < LATE then runLoops({ 1, 2 }) == 11 else runLoops({ 0.5, 1, 3 }) == -1)
end

-- Each callee has a frame of its own name, and may yield from it.
local function first(pauses) return debug.info(1, "n") end
local function second(pauses)
    return if pauses then coroutine.yield(debug.traceback()) else debug.info(1, "n")
end
local function third(pauses) return debug.info(2, "n") end
local named = { first, second, third }
local function names(pauses)
    local text = ""
    for _, callee in named do
        text ..= callee(pauses)
    end
    return text
end
for round = 1, ROUNDS do
    local resume = coroutine.wrap(names)
    if round < LATE then
        assert(resume(false) == "firstsecondnames")
    else
        assert(resume(true):find("function second\n.*function names\n"))
        assert(resume("-") == "first-names")
    end
end

-- Callees die while the call that has met them lives on.
local function applyAll(callees, n)
    for _, callee in callees do
        n = callee(n)
    end
    return n
end
local alive = setmetatable({}, { __mode = "k" })
local function generation(step)
    local callees = { loadstring(`return ... + {step}`), loadstring("return ... * 2") }
    alive[callees[1]] = true
    for n = 1, 250 do
        assert(applyAll(callees, n) == (n + step) * 2)
    end
end
for step = 1, 4 do
    generation(step)
    collectgarbage()
    assert(next(alive) == nil)
end

-- More such calls than a state has records for.
local chain = loadstring("local f, n = ...\n" .. string.rep("n = f(n)\n", 300) .. "return n")
local up, down = adding(1), function(n) return n - 2 end
for round = 1, 12 do
    assert(chain(up, round) == round + 300 and chain(down, round) == round - 600)
end
