-- A metatable's `__index` is pointed elsewhere once, as a reload does, and later put back.

local S = tonumber((...)) or 1

local Class = {}
Class.__index = Class
function Class:area()
    return self.width * self.height
end

local boxes, sum = {}, 0
for i = 1, 100 do
    boxes[i] = setmetatable({ width = i, height = 2 }, Class)
end
Class.__index = table.clone(Class)
sum += boxes[1]:area()
Class.__index = Class
for _ = 1, 35000 * S do
    for _, box in boxes do
        sum += box:area()
    end
end
print(sum)
