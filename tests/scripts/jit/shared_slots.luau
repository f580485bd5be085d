-- Sites whose shapes agree on a field's slot, and walks that step from part to part in line.

local Base = { kind = "inherited" }
Base.__index = Base

local function shapesWithKindFirst(count)
    local list = {}
    for index = 1, count do
        list[index] = loadstring(`return \{ kind = {index}, own{index} = true }`)()
    end
    return list
end

for _, count in { 2, 4, 9 } do
    local load, store = loadstring([[
        return function(t) return t.kind end, function(t, value) t.kind = value end
    ]])()
    local list = shapesWithKindFirst(count)
    setmetatable(list[1], Base)
    for round = 1, 600 do
        local target = list[round % count + 1]
        store(target, round)
        assert(load(target) == round)
    end
    store(list[1], nil)
    store(list[2], nil)
    assert(load(list[1]) == "inherited" and load(list[2]) == nil)

    local map = {}
    map["ki" .. "nd"] = "hashed"
    local elsewhere = { first = 1, kind = "second" }
    assert(load({}) == nil and load({ other = 1 }) == nil)
    assert(load(map) == "hashed" and load(elsewhere) == "second")
    store(elsewhere, "changed")
    assert(elsewhere.first == 1 and elsewhere.kind == "changed")
    assert(not pcall(store, table.freeze(list[count]), 0))
end

local function walk(subject)
    local seen = 0
    for key, value in subject do
        assert(subject[key] == value)
        seen += 1
    end
    return seen
end

local emptied = { a = 1, [true] = 1, [false] = 2 }
emptied.a, emptied[true] = nil, nil
local subjects = {
    { {}, 0 },
    { { 1, 2 }, 2 },
    { { 1, nil, 3, a = 1 }, 3 },
    { { [0] = 1 }, 1 },
    { { [0] = 1, 2, a = 3, [true] = 4 }, 4 },
    { { a = 1, b = 2 }, 2 },
    { { [walk] = 1, [0.5] = 2 }, 2 },
    { emptied, 1 },
}
for _ = 1, 200 do
    for _, case in subjects do
        assert(walk(case[1]) == case[2])
    end
end
