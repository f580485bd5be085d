-- Value objects are compared through `__eq`, directly and by `table.find`.

local S = tonumber((...)) or 1

local Point = {}
function Point.__eq(a, b)
    return a.x == b.x and a.y == b.y
end

local path, sum = {}, 0
for i = 1, 40 do
    path[i] = setmetatable({ x = i % 8, y = i // 8 }, Point)
end
for i = 1, 80000 * S do
    local point = setmetatable({ x = i % 8, y = i % 7 }, Point)
    sum += (table.find(path, point) or 0) + (if point ~= path[i % 40 + 1] then 1 else 0)
end
print(sum)
