-- Inherited methods have names of over 40 bytes, as generated bindings do.

local S = tonumber((...)) or 1

local Service = {}
Service.__index = Service
function Service:GetLocalizedDescriptionForCurrentPlayerAsync(id)
    return self.base + id % 3
end

local services, sum = {}, 0
for i = 1, 10 do
    services[i] = setmetatable({ base = i }, Service)
end
for i = 1, 2500000 * S do
    sum += services[i % 10 + 1]:GetLocalizedDescriptionForCurrentPlayerAsync(i)
end
print(sum)
