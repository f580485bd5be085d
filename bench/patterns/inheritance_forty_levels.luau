-- A method and a default are found forty classes up the chain.

local S = tonumber((...)) or 1

local class = { scale = 2 }
class.__index = class
function class:size()
    return self.width * self.scale
end
for _ = 1, 40 do
    class = setmetatable({}, class)
    class.__index = class
end

local object, sum = setmetatable({ width = 3 }, class), 0
for _ = 1, 150000 * S do
    sum += object:size()
end
print(sum)
