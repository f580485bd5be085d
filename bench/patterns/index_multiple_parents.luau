-- A class searches a list of parents for each method that it lacks.

local S = tonumber((...)) or 1

local parents, sum = { { draw = math.abs }, { save = math.floor }, {} }, 0
parents[3].update = function(self, step)
    self.time += step
    return self.time
end

local Class = setmetatable({}, {
    __index = function(_, key)
        for _, parent in parents do
            if parent[key] ~= nil then
                return parent[key]
            end
        end
        return nil
    end,
})
local object = setmetatable({ time = 0 }, { __index = Class })
for _ = 1, 750000 * S do
    sum += object:update(1) % 7
end
print(sum)
