-- Objects with a metatable are found in a list, and moved to its end.

local S = tonumber((...)) or 1

local Entity = {}
Entity.__index = Entity
local all, active, sum = {}, {}, 0
for i = 1, 200 do
    all[i] = setmetatable({ id = i }, Entity)
    active[i] = all[i]
end
for i = 1, 100000 * S do
    local entity = all[i * i % 199 + 1]
    local index = table.find(active, entity)
    table.insert(active, table.remove(active, index))
    sum += index
end
print(sum)
