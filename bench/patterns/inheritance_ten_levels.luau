-- Objects of ten classes in one chain call a method of the root and one that calls its parent's.

local S = tonumber((...)) or 1

local Root = {}
Root.__index = Root
function Root:id()
    return self.number
end
function Root:cost()
    return 1
end

local objects, class, sum = {}, Root, 0
for level = 1, 10 do
    local parent = class
    class = setmetatable({}, parent)
    class.__index = class
    function class:cost()
        return parent.cost(self) + 1
    end
    objects[level] = setmetatable({ number = level }, class)
end
for i = 1, 400000 * S do
    local object = objects[i % 10 + 1]
    sum += object:id() + object:cost()
end
print(sum)
