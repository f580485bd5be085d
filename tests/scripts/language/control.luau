local check = require("./modules/check")
local values, opaque = check.values, check.opaque
local note, notes = check.recorder()

local function classify(n)
    if n < 0 then return "negative" elseif n == 0 then return "zero" elseif n < 10 then
    else return "large" end
    return "small"
end
values("negative zero small large", classify(-1), classify(0), classify(5), classify(50))
if nil then note("nil") elseif 0 then note("zero") else note("else") end
if opaque("") then note("empty") end
values("zero empty", notes())

local function range(...)
    local from, to, step = ...
    for i = from, to, step or 1 do note(i) end
    return notes()
end
values("1 2 3", range(1, 3))
values("", range(1, 0))
values("3 1", range(3, 0, -2))
values("0 0.25 0.5", range(0, 0.6, 0.25))
values("1 2", range("1", "2"))
values("", range(1, 0 / 0))
values("2147483647 2147483648", range(2 ^ 31 - 1, 2 ^ 31))

do -- The range is evaluated once, and the body has its own copy of the index.
    local limit = 3
    for i = note("from", 1), note("to", limit), note("step", 1) do
        limit, i = 100, i * 10
        note(i)
    end
    values("from to step 10 20 30", notes())
end

for i = 1, 4 do
    if i == 2 then continue end
    for j = 1, 4 do
        if j > i then break elseif j % 2 == 0 then continue end
        note(i .. j)
    end
    if i == 3 then break end
end
values("11 31 33", notes())

do
    local n = 0
    while true do
        n += 1
        if n % 2 == 0 then note("even") continue end
        if n > 4 then do break end end
        note(n)
    end
    while n < 0 do note("never") end
    while false do note("never") end
    values("1 even 3 even", notes())
end

do -- The condition sees the body's variables, after a `continue` too.
    local n = 0
    repeat
        n += 1
        local done = n == 4
        if n % 2 == 0 then continue end
        local skipped = { n }
        note(skipped[1])
    until (function() return done end)()
    repeat note("once") until true
    repeat if n > 5 then break end n += 1 until false
    values("1 3 once 6", notes(), n)
end

local function firstOf(t)
    for _, value in t do return value end
    for i = 1, #t + 1 do return -i end
    return "unreachable"
end
values("a -1", firstOf({ "a", "b" }), firstOf({}))
values("", (function() do return end end)())

local x = 1
do local x = 2; do local x = x + 1; note(x) end; note(x) end
values("3 2 1", notes(), x)
