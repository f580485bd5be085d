-- Names that come from data, in tables of many shapes.

local function check(count, step)
    local record, model = {}, {}
    for i = 1, count do
        local name = "field" .. i * step % 1009
        record[name] = i
        model[i] = name
    end
    for i = 1, count, 3 do
        record[model[i]] = nil
    end
    for i, name in model do
        assert(record[name] == (if i % 3 == 1 then nil else i))
        assert(record[name .. "?"] == nil)
        record[name] = -i
    end
    local found = 0
    for name, value in record do
        assert(model[-value] == name)
        found += 1
    end
    assert(found == count and record.missing == nil)
end

for round = 1, 120 do
    check(({ 1, 3, 9, 17, 40, 130, 300 })[round % 7 + 1], round)
end

-- A class whose parent is replaced, more often than anything is worth compiling for.
local Class = {}
local object = setmetatable({}, Class)
for i = 1, 600 do
    Class.__index = if i % 50 == 0 then function(_, key) return #key * 0 + i end else { version = i }
    assert(object.version == i)
end

-- The limit on a chain of `__index` is the same, cached or not.
local function chain(length)
    local link = { root = length }
    for _ = 1, length do
        link = setmetatable({}, { __index = link })
    end
    return link
end
for _, length in { 8, 95, 97, 99, 100 } do
    local last = chain(length)
    for _ = 1, 100 do
        local succeeded, root = pcall(function() return last.root end)
        assert(succeeded == (length < 100) and (not succeeded or root == length))
    end
end

-- One function in many environments.
local function scaled(n)
    return math.floor(n * factor)
end
local floors = { floor = math.ceil }
for i = 1, 600 do
    setfenv(scaled, { factor = i, math = if i % 100 == 0 then floors else math })
    assert(scaled(0.25) == (if i % 100 == 0 then math.ceil(i / 4) else i // 4))
end
