local makers = {
    function(n) return { x = n, y = 1, z = 2 } end,
    function(n) return { y = 1, x = n, z = 2 } end,
    function(n) return { z = 2, y = 1, x = n } end,
    function(n) return { x = n, z = 2, y = 1 } end,
    function(n) return { y = 1, z = 2, x = n } end,
    function(n) return { z = 2, x = n, y = 1 } end,
}
local points = {}
for i = 1, 600 do
    points[i] = makers[i % #makers + 1](i)
end

local function totalX(list)
    local sum = 0
    for _, p in list do
        sum += p.x -- expect polymorphic: differ only in field order
    end
    return sum
end

local result = 0
for _ = 1, 30000 do
    result += totalX(points)
end
print(result)
