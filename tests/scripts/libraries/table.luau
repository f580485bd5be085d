-- The table library, but for `sort`.
local check = require("./modules/check")
local expect, refuse = check.expect, check.refuse

local t = {}
table.insert(t, "b")
table.insert(t, 1, "a")
table.insert(t, 3, "d")
table.insert(t, 3, "c")
expect(t)({ "a", "b", "c", "d" })
expect(table.remove(t, 2), table.remove(t), #t)("b", "d", 2)
expect(table.remove(t, 3))()
expect(table.remove(t, 0))()
expect(table.remove({}))()
table.insert(t, 10, "far")
table.insert(t, 0, "zero")
expect(t)({ "a", "c", [0] = "zero", [10] = "far" })
refuse(table.insert, t)("wrong number of arguments to 'insert'")
refuse(table.insert, t, 1, 2, 3)("wrong number of arguments to 'insert'")
refuse(table.insert, table.freeze({}), 1)("attempt to modify a readonly table")
refuse(table.remove, table.freeze({ 1 }))("attempt to modify a readonly table")

-- An append joins up with the keys after it.
t = { "a", [3] = "c" }
table.insert(t, "b")
table.insert(t, "d")
expect(t, #t)({ "a", "b", "c", "d" }, 4)

expect(table.concat({}), table.concat({ "a" }, ","), table.concat({ "a", "b", "c" }, ", "))(
    "", "a", "a, b, c"
)
expect(table.concat({ 1, "b", 2.5 }, 0), table.concat({ "a", "b", "c" }, "", 2))("10b02.5", "bc")
expect(table.concat({}, "", 3, 2))("")
expect(table.concat({ [-1] = "a", [0] = "b", "c" }, "", -1))("abc")
for size = 0, 45 do
    local piece = ("0123456789"):rep(5):sub(1, size)
    expect(table.concat({ piece, piece }, "-"))(piece .. "-" .. piece)
    expect(table.concat({ piece, 1, piece }))(piece .. 1 .. piece)
end
expect(table.concat(table.create(5000, 12), "ab") == ("12ab"):rep(4999) .. "12")(true)
refuse(table.concat, { "a", {} })("invalid value (table) at index 2 in table for 'concat'")
refuse(table.concat, { "a" }, "", 1, 2)("invalid value (nil) at index 2 in table for 'concat'")

expect(table.pack())({ n = 0 })
expect(table.pack(nil, "b", nil))({ [2] = "b", n = 3 })
expect(table.unpack({ "a", "b", "c" }, 2))("b", "c")
expect(table.unpack({ "a", [0] = "z" }, -1, 2))(nil, "z", "a", nil)
expect(unpack({ "a" }, 2, 1))()
expect(select("#", table.unpack({}, 1, 7997)))(7997)
refuse(table.unpack, {}, 1, 7998)("too many results to unpack")
refuse(table.unpack, {}, -2 ^ 31, 2 ^ 31 - 1)("too many results to unpack")

expect(table.create(3, "x"), table.create(3), table.create(0, "x"), #table.create(1000, false))(
    { "x", "x", "x" }, {}, {}, 1000
)
refuse(table.create, -1)("invalid argument #1 to 'create' (size out of range)")
refuse(table.create, 1e9)("table overflow")

local equalToAll = { __eq = function() return true end }
expect(table.find({ "a", "b", "a" }, "a", 2), table.find({ 1, nil, 2 }, 2), table.find({ 0 }, -0))(
    3, nil, 1
)
expect(table.find({ 0 / 0 }, 0 / 0), table.find({ vector.one }, vector.create(1, 1, 1, 1)))(nil, 1)
expect(table.find({ 1, {}, setmetatable({}, equalToAll) }, setmetatable({}, equalToAll)))(3)
expect(table.find({ ("long"):rep(20) }, ("longlong"):rep(10)))(1)
refuse(table.find, {}, 1, 0)("invalid argument #3 to 'find' (index out of range)")
refuse(table.find, {})("missing argument #2")

-- Each way of moving, against the definition.
local function sample()
    return { 1, 2, 3, nil, 5, 6, [0] = "zero", [-2] = "minus", [40] = "far", [1.5] = "half" }
end
for _, first in { -200, -2, 0, 1, 3, 7 } do
    for _, last in { 0, 3, 6, 9, 200 } do
        for _, to in { -3, 0, 1, 2, 7, 8, 39 } do
            for _, isInPlace in { true, false } do
                local source, wanted = sample(), sample()
                for key = first, last do
                    wanted[key - first + to] = source[key]
                end
                local target = if isInPlace then source else sample()
                expect(table.move(source, first, last, to, target))(wanted)
            end
        end
    end
end
expect(table.move({ "a", [1e8] = "z" }, 1, 2e9, 2, {}))({ [100000001] = "z", [2] = "a" })
refuse(table.move, {}, 0, 2 ^ 31 - 1, 1)(
    "invalid argument #3 to 'move' (too many elements to move)"
)
refuse(table.move, {}, 1, 2, 2 ^ 31 - 1)("invalid argument #4 to 'move' (destination wrap around)")
refuse(table.move, { 1 }, 1, 1, 1, table.freeze({}))("attempt to modify a readonly table")

-- An old table is given young values in each way, and must keep them alive.
local old = table.create(4, false)
for round = 1, 300 do
    table.move({ { round } }, 1, 1, 1, old)
    table.insert(old, 2, { round })
    table.insert(old, { round })
    for _ = 1, 100 do
        t = table.create(50, t[1])
    end
    expect(old[1], table.remove(old, 2), table.remove(old))({ round }, { round }, { round })
end

local metatable = {}
local original = table.freeze(setmetatable({ 1, 2, name = "x", [true] = 3 }, metatable))
local copy = table.clone(original)
expect(copy, getmetatable(copy) == metatable, table.isfrozen(copy), table.isfrozen(original))(
    { 1, 2, [true] = 3, name = "x" }, true, false, true
)
table.clear(copy)
expect(copy, #copy, original.name)({}, 0, "x")
copy = table.create(8, true)
table.clear(copy)
copy[8] = true
expect(#copy)(8)

refuse(table.clear, original)("attempt to modify a readonly table")
refuse(table.freeze, original)("invalid argument #1 to 'freeze' (table is already frozen)")
refuse(table.freeze, setmetatable({}, { __metatable = false }))(
    "invalid argument #1 to 'freeze' (table has a protected metatable)"
)
refuse(table.clone, setmetatable({}, { __metatable = 1 }))(
    "invalid argument #1 to 'clone' (table has a protected metatable)"
)

-- One site reads a name from maps that keep it in different places, or no longer have it.
local function nameOf(map)
    return map.name
end
for size = 1, 20 do
    local map, key = setmetatable({}, { __index = { name = "inherited" } }), ("NAME"):lower()
    for i = 1, size do
        map["key" .. i] = i
    end
    map[key] = size
    expect(nameOf(map), nameOf(table.clone(map)))(size, size)
    table.clear(map)
    map[key:upper()] = 0
    expect(nameOf(map))("inherited")
end

expect(table.maxn({}), table.maxn({ 1, [7.5] = 1, [-9] = 1, x = 1 }), table.getn({ 1, 2 }))(
    0, 7.5, 2
)
expect(table.foreach({ key = "value" }, function(key, value) return key .. value end))("keyvalue")
expect(table.foreachi({ "a", "b" }, function(index, item) return ({ b = index })[item] end))(2)
expect(table.foreachi({ "a" }, function() end))()
