-- Arguments are checked with `typeof`, `assert` and a walk up the metatables.

local S = tonumber((...)) or 1

local function isA(value, class)
    local meta = typeof(value) == "table" and getmetatable(value)
    while meta and not rawequal(meta, class) do
        meta = getmetatable(meta)
    end
    return meta ~= nil and meta ~= false
end

local Shape = {}
local Square = setmetatable({}, setmetatable({}, Shape))
local values = { setmetatable({}, Square), {}, "text", 5, setmetatable({}, Shape), newproxy() }
local sum = 0
for i = 1, 3000000 * S do
    local value = assert(values[i % 6 + 1], "a value is missing")
    sum += if isA(value, Shape) then 1 else #typeof(value)
end
print(sum)
