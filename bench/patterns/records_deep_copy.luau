-- A nested configuration is copied recursively, and the copy compared with it.

local S = tonumber((...)) or 1

local function copy(value)
    if type(value) ~= "table" then
        return value
    end
    local result = {}
    for key, item in value do
        result[key] = copy(item)
    end
    return result
end

local template = {
    stats = { health = 100, speed = 16 },
    inventory = { { id = 1, count = 5 }, { id = 2, count = 1, rare = true } },
    settings = { audio = { music = 0.5, effects = 1 }, keys = { "w", "a", "s", "d" } },
}
local sum = 0
for _ = 1, 60000 * S do
    local profile = copy(template)
    sum += if profile.inventory[1].count == template.inventory[1].count then 1 else 0
end
print(sum)
