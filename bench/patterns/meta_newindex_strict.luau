-- A class checks each new field of its objects against a list, in `__newindex`.

local S = tonumber((...)) or 1

local ALLOWED = { name = true, health = true, speed = true, team = true }
local Strict = {
    __newindex = function(self, key, value)
        assert(ALLOWED[key], "unknown field")
        rawset(self, key, value)
    end,
}
local sum = 0
for i = 1, 350000 * S do
    local unit = setmetatable({}, Strict)
    unit.name = "unit"
    unit.health = 100
    unit.speed = i % 7
    unit.health -= unit.speed
    sum += unit.health
end
print(sum)
