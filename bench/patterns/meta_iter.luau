-- Containers are walked through `__iter`, with a closure or with `next`.

local S = tonumber((...)) or 1

local List, Map = {}, {}
function List:__iter()
    local index = 0
    return function()
        index += 1
        return if index <= self.size then index else nil, self.items[index]
    end
end
function Map:__iter()
    return next, self.entries
end

local list = setmetatable({ items = table.create(12, 2), size = 12 }, List)
local map, sum = setmetatable({ entries = { a = 1, b = 2, c = 3, d = 4 } }, Map), 0
for i = 1, 200000 * S do
    for _, value in if i % 2 == 0 then list else map do
        sum += value
    end
end
print(sum)
