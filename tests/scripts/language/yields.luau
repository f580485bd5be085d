local check = require("./modules/check")
local values = check.values
local yield = coroutine.yield

-- Resumes with 1, 2, 3... and gives all that was yielded and returned.
local function drive(f)
    local thread, texts = coroutine.create(f), {}
    repeat
        table.insert(texts, check.show(select(2, coroutine.resume(thread, #texts))))
    until coroutine.status(thread) == "dead"
    return table.concat(texts, "|")
end

values("a|b|c|1 5", drive(function() return yield("a"), yield("b") + yield("c") end))
values("a|b|1-2", drive(function() return `{yield("a")}-{yield("b")}` end))
values("||1 2 0", drive(function(...)
    local t = { yield(), key = yield(), ... }
    return t[1], t.key, t[2]
end))

values("in|true 1", drive(function() return pcall(yield, "in") end))
values("a|b|true false 2", drive(function()
    return pcall(function()
        yield("a")
        return pcall(function() error(`{yield("b")}`, 0) end)
    end)
end))
values("a|false handled 1", drive(function()
    return xpcall(function() error(`{yield("a")}`, 0) end, function(e) return "handled " .. e end)
end))

values("x|y|x|y|3", drive(function()
    local sum = 0
    for _, name in { "x", "y" } do
        yield(name)
    end
    for i, name in ipairs({ "x", "y" }) do
        yield(name)
        sum += i
    end
    return sum
end))
values("after nil|after 1|after 2|3", drive(function()
    local sum = 0
    for n in function(_, last)
        local answer = yield(`after {last}`)
        return if answer < 3 then answer else nil
    end do
        sum += n
    end
    return sum
end))

local function descend(n) return if n == 0 then yield("bottom") else 1 + descend(n - 1) end
values("bottom|301", drive(function() return descend(300) end))

local function leaves(tree)
    return coroutine.wrap(function()
        for _, child in tree do
            if type(child) ~= "table" then yield(child) continue end
            for leaf in leaves(child) do yield(leaf) end
        end
    end)
end
values("1|2|3|4|", drive(function()
    for leaf in leaves({ 1, { { 2 }, 3 }, 4 }) do yield(leaf) end
end))

local boundary = "attempt to yield across metamethod/C-call boundary"
local yielding = setmetatable({}, {
    __index = function() yield() end,
    __call = function() return yield("call") end,
})
values("call|1", drive(function() return yielding() end))
values(boundary, drive(function() return yielding.x end))
values(boundary, drive(function() table.sort({ 1, 2 }, function() yield() end) end))
