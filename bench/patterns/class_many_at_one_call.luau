-- One loop calls the same method on objects of fifty classes.

local S = tonumber((...)) or 1

local objects, sum = {}, 0
for kind = 1, 50 do
    local Class = {}
    Class.__index = Class
    function Class:update(step)
        self.age += step
        return kind
    end
    for i = 0, 19 do
        objects[i * 50 + kind] = setmetatable({ age = 0 }, Class)
    end
end
for _ = 1, 3000 * S do
    for _, object in objects do
        sum += object:update(1)
    end
end
print(sum)
