-- Classes are called to make objects, and the objects are called like functions.

local S = tonumber((...)) or 1

local Scaler = setmetatable({}, {
    __call = function(class, ...)
        local self = setmetatable({}, class)
        self:init(...)
        return self
    end,
})
Scaler.__index = Scaler
function Scaler:init(factor, offset)
    self.factor, self.offset = factor, offset
end
function Scaler:__call(x)
    return x * self.factor + self.offset
end

local sum = 0
for i = 1, 300000 * S do
    local scale = Scaler(i % 5, 1)
    sum += scale(1) + scale(2) + select(2, pcall(scale, 3))
end
print(sum)
