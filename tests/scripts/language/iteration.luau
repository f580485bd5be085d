local check = require("./modules/check")
local values = check.values
local note, notes = check.recorder()

local function walk(...)
    for k, v in ... do note(`{k}={v}`) end
    return notes()
end

values("1=a 2=b 3=c", walk({ "a", "b", "c" }))
values("1=a 2=b x=1", walk(pairs({ "a", "b", x = 1 })))
values("1=a 2=false", walk(ipairs({ "a", false, nil, "d", x = 1 })))
values("2=b 3=c", walk(next, { "a", "b", "c" }, 1))
values("3=c", walk(ipairs({}), { "a", "b", "c" }, 2))
values("1=a 3=c", walk({ "a", nil, "c" }))
values("", walk({}))
values("1=a 2=b", walk(string.gmatch("1a2b", "(%d)(%a)")))

for k in { "a" } do note(k) end
for k, v, extra, more in { "a" } do note(check.show(k, v, extra, more)) end
for k, v, extra in ipairs({ "a" }) do note(check.show(k, v, extra)) end
values("1 1 a nil nil 1 a nil", notes())

local function upTo(limit, i)
    if i < limit then return i + 1, i * i, "c", "d", "e", "f" end
    return nil
end
values("1=0 2=1 3=4", walk(upTo, 3, 0))
for a, b, c, d, e, f, g in upTo, 1, 0, note("extra") do note(check.show(a, b, c, d, e, f, g)) end
values("extra 1 0 c d e f nil", notes())

-- Only nil ends a loop, and assigning its variable does not steer it.
values("false=nil", walk(function(_, last) if last == nil then return false end end))
for i in upTo, 3, 0 do note(i) i = 100 end
for i in { 1, 2 } do note(i) i = nil end
values("1 2 3 1 2", notes())

values("1=0 2=1", walk(setmetatable({ 9 }, { __iter = function() return upTo, 2, 0 end })))
values("1=x", walk(setmetatable({}, { __iter = function() return next, { "x" } end })))
values("1=s", walk(setmetatable({}, { __call = function(_, state, i)
    if not i then return 1, state end
end }), "s"))
values("1=a", walk(setmetatable({ "a" }, { __index = function() return "inherited" end })))
values("1=a", walk(ipairs(setmetatable({ "a" }, { __index = { "x", "y" } }))))

do -- Entries may be changed and removed on the way.
    local t = { 1, 2, 3 }
    for i = 4, 60 do t[if i % 2 == 0 then "k" .. i else i + 0.5] = i end
    for k, v in t do t[k] = v * 2 end
    local sum = 0
    for k, v in pairs(t) do
        sum += v
        t[k] = nil
    end
    values("3660 nil", sum, (next(t)))
end

do
    local t, n = { 1, 2, x = 3 }, 0
    for _, a in t do for _, b in t do n += a * b end end
    local pairs = function() return upTo, 1, 0 end
    for i, square in pairs(t) do note(i .. square) end
    values("36 10", n, notes())
end

check.fails("attempt to iterate over a nil value", walk, nil)
check.fails("attempt to iterate over a string value", walk, "abc")
check.fails("attempt to call a nil value", walk, setmetatable({}, { __iter = function() end }))
