-- Tables make their missing entries on demand, through `__index` and `rawset`.

local S = tonumber((...)) or 1

local groups = {
    __index = function(self, key)
        local group = {}
        rawset(self, key, group)
        return group
    end,
}
local names, sum = string.split("red green blue cyan pink grey teal gold", " "), 0
for round = 1, 65000 * S do
    local byColour = setmetatable({}, groups)
    for i = 1, 20 do
        table.insert(byColour[names[(i * i + round) % 8 + 1]], i)
    end
    sum += #byColour.red + (if rawget(byColour, "teal") then rawlen(byColour.teal) else 0)
end
print(sum)
