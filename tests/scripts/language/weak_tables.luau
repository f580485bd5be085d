local check = require("./modules/check")
local values = check.values

local function count(t)
    local n = 0
    for _ in t do n += 1 end
    return n
end

-- Allocates until an unreachable table has been collected twice over.
local function collect()
    for _ = 1, 2 do
        local witness = setmetatable({}, { __mode = "v" })
        ;(function() witness[1] = {} end)()
        while witness[1] do
            sink = buffer.create(100_000)
        end
    end
end

-- The entries may have grown old, so this waits for as many collections as it takes.
local function settle(t, expected)
    local ballast = {}
    for _ = 1, 200 do
        collect()
        if count(t) <= expected then break end
        table.insert(ballast, buffer.create(500_000))
    end
    return count(t)
end

local kept = {}
local function filled(mode)
    local t = setmetatable({}, { __mode = mode })
    t[1], t[2], t.field, t.text, t.number = {}, kept, function() return t end, "a" .. mode, 1
    t[{}], t[kept], t[{}] = 1, 2, kept
    t[vector.create(1, 2, 3)] = vector.create(4, 5, 6)
    return t
end

local weakValues, weakKeys, weakBoth = filled("v"), filled("k"), filled("kv")
values("7 7 5", settle(weakValues, 7), settle(weakKeys, 7), settle(weakBoth, 5))
values("nil nil av true", weakValues[1], weakValues.field, weakValues.text, weakValues[2] == kept)
values("table 2", type(weakKeys[1]), weakKeys[kept])
values("4, 5, 6", weakBoth[vector.create(1, 2, 3)])

do -- A variable in scope keeps its object, though nothing reads it again.
    local weak = setmetatable({}, { __mode = "v" })
    local held = {}
    weak[1] = held
    collect()
    assert(weak[1])
end
