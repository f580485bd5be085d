-- `table.sort`.
local check = require("./modules/check")
local expect, refuse = check.expect, check.refuse

local function sorted(items, comparator)
    table.sort(items, comparator)
    return items
end
local function descending(a, b)
    return a > b
end
expect(sorted({}), sorted({ 1 }), sorted({ 3, -math.huge, 2.5 }), sorted({ 1, 3, 2 }, descending))(
    {}, { 1 }, { -math.huge, 2.5, 3 }, { 3, 2, 1 }
)
expect(sorted({ "b", "", "a\0b", "a", "B", "\200" }))({ "", "B", "a", "a\x00b", "b", "\xC8" })
refuse(table.sort, {}, 1)("invalid argument #2 to 'sort' (function expected, got number)")
refuse(table.sort, table.freeze({}))("attempt to modify a readonly table")
assert(select(2, pcall(table.sort, { 1, "a" })):find("attempt to compare"))

local byRank = { __lt = function(a, b) return a.rank < b.rank end }
local patterns = {
    function(i) return i end,
    function(i) return -i end,
    function() return 0 end,
    function(i) return i % 3 end,
    function(i, count) return math.min(i, count - i) end,
    function() return math.random(1000) end,
}
for _, count in { 2, 3, 4, 5, 15, 16, 17, 100, 1000 } do
    for _, pattern in patterns do
        local numbers, objects, comparisons = {}, {}, 0
        for i = 1, count do
            numbers[i] = pattern(i, count)
            objects[i] = setmetatable({ rank = numbers[i] }, byRank)
        end
        local compared = sorted(table.clone(numbers), function(a, b)
            comparisons += 1
            return a < b
        end)
        assert(comparisons <= 4 * count * math.log(count, 2))
        table.sort(numbers)
        table.sort(objects)
        for i = 1, count do
            assert(i == 1 or numbers[i - 1] <= numbers[i])
            assert(compared[i] == numbers[i] and objects[i].rank == numbers[i])
        end
    end
end

-- Programs depend on where equal items end up.
local letters = sorted(("thequickbrownfoxjumpsoverlazydogs"):split(""), function(a, b)
    return a:byte() % 3 < b:byte() % 3
end)
expect(table.concat(letters))("rlxoorcuoiuofssdvyapjgmzhqekwbnet")

-- McIlroy's adversary decides the order as late as it can, so as to spoil every pivot.
do
    local count, ranks, decided, candidate, comparisons = 3000, {}, 0, nil, 0
    local items = {}
    for i = 1, count do
        items[i] = i
    end
    table.sort(items, function(a, b)
        comparisons += 1
        if not ranks[a] and not ranks[b] then
            decided += 1
            ranks[if a == candidate then a else b] = decided
        end
        candidate = if not ranks[a] then a elseif not ranks[b] then b else candidate
        return (ranks[a] or math.huge) < (ranks[b] or math.huge)
    end)
    assert(comparisons < 6 * count * math.log(count, 2))
    for i = 2, count do
        assert(ranks[items[i - 1]] < (ranks[items[i]] or math.huge))
    end
end

-- Whatever the comparisons answer, no item is lost.
local function upTo(count)
    local items = {}
    for i = 1, count do
        items[i] = i
    end
    return items
end
for count = 1, 60 do
    local items = upTo(count)
    pcall(table.sort, items, function() return math.random() < 0.5 end)
    pcall(table.sort, items, function(a, b)
        return if math.random(20) == 1 then error() else a > b
    end)
    expect(sorted(items))(upTo(count))
end
refuse(table.sort, upTo(5), function() return true end)("invalid order function for sorting")
expect(#sorted({ 2, 0 / 0, 1 }))(3)

local growing = { 3, 2, 1 }
local function grow(a, b)
    table.move(upTo(100), 1, 100, 1, growing)
    return a < b
end
refuse(table.sort, growing, grow)("table modified during sorting")

-- Items stay alive while comparisons allocate.
local boxes = {}
for i = 1, 500 do
    boxes[i] = { i * 7 % 500 }
end
table.sort(boxes, function(a, b) return table.create(100, a[1])[1] < b[1] end)
for i, box in boxes do
    expect(box)({ i - 1 })
end
