-- How deep calls may go, and what an error handler may still do at the limit.
local check = require("./modules/check")

local function onFreshThread(f)
    return coroutine.wrap(f)()
end

-- Of a thread's 20000 frames, one is its own, and here two are the outer function and pcall.
check.values("false 19997", onFreshThread(function()
    local depth = 0
    local function descend()
        depth += 1
        return 1 + descend()
    end
    return (pcall(descend)), depth
end))

local function endless()
    return 1 + endless()
end
check.fails("stack overflow", endless)
check.values("false handled", xpcall(endless, function()
    return ("HANDLED"):lower()
end))
check.values("false error in error handling", xpcall(endless, endless))

-- Calls through C have a much lower limit. Its handler gets a little more, and then fails for good.
local function throughC()
    return (string.gsub("a", "a", throughC))
end
check.fails("C stack overflow", throughC)
check.values("false a error in error handling C stack overflow", xpcall(throughC, function()
    local _, nested = pcall(throughC)
    local _, resumed = coroutine.resume(coroutine.create(print))
    return check.show((string.gsub("A", "A", string.lower)), nested, resumed)
end))
check.fails("C stack overflow", throughC)

-- Garbage that a collection has found no longer counts, though it is swept lazily.
local keep = {}
local peak, lowest = 0, math.huge
for i = 1, 100000 do
    keep[1] = {}
    if i % 64 == 0 then
        local size = gcinfo()
        peak = math.max(peak, size)
        lowest = if size < peak then math.min(lowest, size) else lowest
    end
end
assert(lowest < peak)
