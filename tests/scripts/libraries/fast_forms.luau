-- A builtin called by name may run without a frame. It must do what the function does.
local expect = require("./modules/check").expect

local function samples()
    local bytes = buffer.fromstring("\1\2\3\4\5\6\255\255\255\255")
    return table.pack(
        nil, false, 0, -0, 1, 2, -1, 2.5, -7.5, 9, 31, 32, 255, 256, 2 ^ 31, -2 ^ 53, 1 / 0, 0 / 0,
        "", "3", "text", 1i, -65i, integer.minsigned, vector.create(1, -2, 0.1),
        vector.create(0 / 0, 0), bytes, { 1, key = 2 }, table.freeze({}),
        setmetatable({}, { __metatable = "locked" })
    )
end

-- All of them, so that one is covered as soon as it becomes a builtin.
local function functionsOf(library)
    local names = {}
    for name, value in library do
        if type(value) == "function" and not string.find(name, "^random") then
            table.insert(names, name)
        end
    end
    return table.concat(names, " ")
end

local builtins = {
    [""] = "assert type typeof rawget rawset rawequal rawlen getmetatable setmetatable tonumber",
    ["math."] = functionsOf(math),
    ["bit32."] = functionsOf(bit32),
    ["string."] = "byte char len sub",
    ["table."] = "insert remove clone find",
    ["buffer."] = "len readi8 readu8 readi16 readu16 readi32 readu32 readf32 readf64 writei8 \z
        writeu8 writei16 writeu16 writei32 writeu32 writef32 writef64 readinteger writeinteger",
    ["vector."] = functionsOf(vector),
    ["integer."] = functionsOf(integer),
}

-- What a call gave, and what it left in its first argument.
local function outcome(subject, succeeded, ...)
    if not succeeded then
        return (string.gsub(..., "^caller:1: ", ""))
    end
    return table.pack(subject, ...)
end

-- Each side has first arguments of its own to change.
local mine, theirs, shared = samples(), samples(), samples()
local function compare(name, byName, real, i, j, k, count)
    local a = { mine[i], shared[j], shared[k] }
    local b = { theirs[i], shared[j], shared[k] }
    local wanted = outcome(b[1], pcall(real, table.unpack(b, 1, count)))
    local actual = outcome(a[1], pcall(byName, table.unpack(a, 1, count)))
    expect(name, i, j, k, count, actual)(name, i, j, k, count, wanted)
    if type(a[1]) == "table" then
        mine, theirs = samples(), samples()
    end
end

math.randomseed(1)
for prefix, names in builtins do
    for name in names:gmatch("%w+") do
        name = prefix .. name
        local real = loadstring(`return {name}`)()
        for count, list in { [0] = "", "a", "a, b", "a, b, c" } do
            local byName = loadstring(`local a, b, c = ... return {name}({list})`, "=caller")
            for i = 1, if count == 0 then 1 else mine.n do
                -- After a first argument that is refused, a few tries are enough.
                local _, complaint = pcall(real, samples()[i], 1, 1)
                local isRefused = type(complaint) == "string" and complaint:find("argument #1")
                for j = 1, if count < 2 or isRefused then 1 else mine.n do
                    compare(name, byName, real, i, j, math.random(mine.n), count)
                end
            end
        end
    end
end

-- `find` compares bits only where nothing else could be equal, and stops at the first hole.
local Alike = { __eq = function() return true end }
local object, long = {}, string.rep("x", 300)
local appended = string.rep("x", 299)
appended ..= "x"
local backwards = {}
for place = 4, 1, -1 do
    backwards[place] = place * 10
end
local huge = table.create(5000, 1)
huge[5000] = 2
local searches = {
    { { 5, 6, 7, 6 }, 6, 2 }, { { 5, 6 }, 7 }, { {}, 1 }, { { [0] = 1 }, 1 }, { { 1, nil, 3 }, 3 },
    { { 1, 2, [4] = 4, key = 4 }, 4 }, { backwards, 40, 4 }, { huge, 2, 5000 }, { { 1, -0 }, 0, 2 },
    { { 0 / 0 }, 0 / 0 }, { { "1", 1 }, 1, 2 }, { { {}, object }, object, 2 },
    { { "x", appended }, long, 2 }, { { long }, appended, 1 }, { { true, false }, false, 2 },
    { { setmetatable({}, Alike) }, setmetatable({}, Alike), 1 }, { { print, type }, type, 2 },
    { { vector.zero, vector.create(1, 2, 3) }, vector.create(1, 2, 3), 2 },
    { setmetatable({ 1 }, { __index = { 1, 2 } }), 2 },
}
for _, search in searches do
    local find = loadstring("local list, item = ... return (table.find(list, item))")
    for _ = 1, 5 do
        assert(find({ 1, 2 }, 2) == 2)
    end
    expect(find(search[1], search[2]))(search[3])
end

-- A clone has what was stored just before, and nothing that is stored after.
local function copyBetween(source, n)
    source.field, source[1] = n, n
    local copy = table.clone(source)
    source.field, source[1] = -n, -n
    return copy
end
local sources = {
    { 0, field = 0 }, { 0, nil, 3, [0] = 1, [0.5] = 2, [object] = 3 }, setmetatable({}, Alike),
    table.create(33, "item"), table.create(2, "item"),
}
for n = 1, 500 do
    local source = if n % 100 == 0 then huge else sources[n % #sources + 1]
    local copy = copyBetween(source, n)
    assert(copy.field == n and copy[1] == n and source.field == -n and source[1] == -n)
    assert(getmetatable(copy) == getmetatable(source) and #copy == #source)
    copy.field, copy[1] = -n, -n
    expect(copy)(source)
end
assert(not table.isfrozen(table.clone(table.freeze({ 1 }))))
Alike.__metatable = "locked"
assert(select(2, pcall(copyBetween, sources[3], 1)):find("protected metatable"))
