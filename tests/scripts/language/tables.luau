local check = require("./modules/check")
local values, opaque = check.values, check.opaque
local note, notes = check.recorder()

local function count(t)
    local n = 0
    for _ in t do n += 1 end
    return n
end

do
    local t = { "a", x = 1; "b", ["y z"] = 2, [10] = 3, [true] = 4, opaque("c", "d"), }
    values("a b c d 1 2 3 4 8", t[1], t[2], t[3], t[4], t.x, t["y z"], t[10], t[true], count(t))
    t = { a = note("1"), note("2"), [note("3", 5)] = note("4"), b = note("5"), note("6") }
    values("1 2 3 4 5 6 0", notes(), count(t))
end

-- The later entry wins.
values("2 2 nil", ({ a = 1, a = 2 }).a, ({ a = 1, [opaque("a")] = 2 }).a, ({ a = 1, a = nil }).a)
values("key item", ({ "item", [1] = "key" })[1], ({ [1] = "key", "item" })[1])
values("1", count({ a = nil, b = false }))

for _, size in { 31, 32, 33, 64, 65, 300 } do
    local items, fields = {}, {}
    for i = 1, size do
        items[i], fields[i] = `n + {i}`, `k{i} = n + {i}`
    end
    local source = string.format("local n = ... return { %s, ... }, { %s }",
        table.concat(items, ","), table.concat(fields, ","))
    local array, record = loadstring(source)(100, "last")
    for i = 1, size do
        assert(array[i] == 100 + i and record["k" .. i] == 100 + i)
    end
    assert(#array == size + 2 and array[#array] == "last" and count(record) == size)
end

do
    local t, key = {}, {}
    t[0], t[-1], t[1.5], t[2 ^ 24], t[2 ^ 53], t["1"], t[1] = 1, 2, 3, 4, 5, 6, 7
    t[key], t[print], t[vector.create(1, 2, 3)], t[1i], t[false] = 8, 9, 10, 11, 12
    values("1 2 3 4", t[opaque(-0)], t[-1], t[3 / 2], t[16777216])
    values("5 6 7", t[2 ^ 53], t["" .. 1], t[1.0])
    values("8 9 10 11 12", t[key], t[print], t[vector.create(1, 2, opaque(3))], t[1i], t[false])
    values("nil nil nil 12", t[{}], t[nil], t[0 / 0], count(t))
end

do
    local t = {}
    for i = 100, 1, -1 do t[i] = i end
    values("100", #t)
    for _ = 1, 60 do t[#t] = nil end
    t[#t + 1] = "end"
    values("41 end", #t, t[41])
end

do -- One site meets many layouts.
    local function get(t) return t.x end
    local function set(t, x) t.x = x end
    for i = 1, 40 do
        local t = { ["k" .. i] = i }
        assert(get(t) == nil)
        set(t, i)
        assert(get(t) == i)
        set(t, nil)
        assert(get(t) == nil and count(t) == 1)
    end
end

do
    local t = { 1, x = 1 }
    local writes = {
        function() t.x = 2 end, function() t.y = 2 end, function() t[1] = 2 end,
        function() t[opaque(2)] = 2 end, function() t.x += 1 end, function() rawset(t, "x", 2) end,
        function() setmetatable(t, nil) end, function() table.insert(t, 1) end,
    }
    for _, write in writes do write() end
    table.freeze(t)
    for _, write in writes do check.fails("attempt to modify a readonly table", write) end
    values("2 2 3", t.x, t.y, #t)
end
