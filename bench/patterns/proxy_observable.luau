-- An empty proxy forwards reads to its data, and counts the writes in `__newindex`.

local S = tonumber((...)) or 1

local changes = 0
local function observe(data)
    return setmetatable({}, {
        __index = data,
        __newindex = function(_, key, value)
            changes += if data[key] ~= value then 1 else 0
            data[key] = value
        end,
    })
end

local models = {}
for i = 1, 100 do
    models[i] = observe({ score = 0, level = i })
end
for i = 1, 600000 * S do
    local model = models[i % 100 + 1]
    model.score += model.level % 3
end
print(changes, models[2].score)
