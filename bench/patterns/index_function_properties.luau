-- An `__index` function serves computed properties first, and methods otherwise.

local S = tonumber((...)) or 1

local getters, methods, sum = {}, {}, 0
function getters.area(self)
    return self.width * self.height
end
function methods:grow()
    self.width = self.width % 50 + 1
end

local box = setmetatable({ width = 1, height = 3 }, {
    __index = function(self, key)
        local getter = getters[key]
        return if getter then getter(self) else methods[key]
    end,
})
for _ = 1, 700000 * S do
    box:grow()
    sum += box.area
end
print(sum)
